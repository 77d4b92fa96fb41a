#include "ops/call.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/rehearsal.h"
#include "cpu/reduce/early.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/unproved.h"
#include "gpu/reduce.h"
#include "gpu/unproved.h"
#include "ops/fit.h"
#include "ops/groups.h"
#include "ops/long_integers.h"
#include "ops/repeats.h"
#include "ops/results.h"

namespace tenfold {
namespace {

// With fewer elements, reading them all is quicker than looking for repeats.
constexpr int64_t kWorthPruning = 1024;

// Those that differ from their defaults.
OptionSet given_in(const Options& options) {
  const auto only_if = [](bool given, OptionSet option) { return given ? option : OptionSet(); };
  return only_if(options.dtype.has_value(), Option::kDtype) |
         only_if(options.where.has_value(), Option::kWhere) |
         only_if(options.nan_policy != NanPolicy::kPropagate, Option::kNanPolicy) |
         only_if(options.correction != 0, Option::kCorrection) |
         only_if(options.exact, Option::kExact) |
         only_if(options.weights.has_value(), Option::kWeights);
}

[[noreturn]] void refuse_option(const OpInfo& op, OptionSet given) {
  const OptionInfo& extra = *std::ranges::find_if(options(), [&](const OptionInfo& entry) {
    return given.contains(entry.option) && !op.takes(entry.option);
  });
  throw Error(ErrorCode::kInvalidValue,
              std::string(extra.name) + ": " + std::string(op.name) + " does not take this option");
}

void check_options(const OpInfo& op, const Options& options) {
  check_nan_policy(options.nan_policy);
  if (std::isnan(options.correction))
    throw Error(ErrorCode::kInvalidValue, "correction: expected a number, got NaN");
  if (const OptionSet given = given_in(options); !op.options.contains(given))
    refuse_option(op, given);
}

// Calls `use` with the count_nonzero of the mask, broadcast to x.
template <class Use>
auto with_mask_as_input(const Operand& where, const Operand& x, Options options,
                        const Context& context, const Use& use) {
  Dims strides;
  for (size_t i = 0; i < x.shape.size(); ++i) strides.push_back(where.stride_along(i, x));
  options.where.reset();
  return use(Call(Op::kCountNonzero, {where.data, where.dtype, x.shape, strides, x.device}, options,
                  context));
}

}  // namespace

void check_mask(const Operand& where, const Operand& x) {
  if (is_inexact(where.dtype)) {
    throw Error(ErrorCode::kInvalidType, "where: expected a bool or integer dtype, got " +
                                             std::string(info(where.dtype).name));
  }
  check_beside(where, x, "where");
}

void check_nan_policy(NanPolicy policy) {
  if (policy > NanPolicy::kRaise)
    throw Error(ErrorCode::kInvalidValue, "nan_policy: expected propagate, omit or raise");
}

void refuse_nan() {
  throw Error(ErrorCode::kInvalidValue, "x: expected no NaN, as nan_policy is 'raise'");
}

Call::Call(Op op, const View& x, const Options& options, const Context& context,
           const cpu::Tuning& tuning)
    : op_(info(op)),
      options_(options),
      context_(context),
      tuning_(tuning),
      x_(x, "x"),
      reduced_(reduced_axes(x.shape, options)),
      groups_(options.is_grouped() ? read_groups() : 0),
      shape_(shape_after(x.shape, reduced_, options, groups_)) {
  check_options(op_, options);
  if (options.exact && addend_of(op) != Addend::kItself && kind_of(x_.dtype) == Kind::kComplex) {
    throw Error(ErrorCode::kInvalidType, "x: expected a real dtype for an exact " +
                                             std::string(op_.name) + ", got " +
                                             std::string(info(x_.dtype).name));
  }
  if (options.where) check_mask(where_.emplace(*options.where, "where"), x_);
  if (options.weights) read_weights();
  if (!grouping_ && (options.groups || options.fill_value))
    check_grouping(x.shape, reduced_, options);
  for (size_t i = 0; i < x.shape.size(); ++i) length_ *= reduced_[i] ? x.shape[i] : 1;
  if (length_ == 0 && op_.needs_elements() && !grouping_) {
    throw Error(ErrorCode::kInvalidValue,
                "x: " + std::string(op_.name) +
                    " needs at least one element along the reduced axes, got shape " +
                    describe(x.shape));
  }
}

void Call::refuse_results(size_t count, const char* name) const {
  throw Error(ErrorCode::kInvalidValue, std::string(name) + ": " + std::string(op_.name) + " has " +
                                            std::to_string(op_.results.size()) + " results, not " +
                                            std::to_string(count));
}

void Call::run_on_cpu(const Plan& plan, const Recipe& recipe) const {
  if (cpu::may_decide_early(plan, recipe) && cpu::try_decide_early(plan, recipe, context_)) return;
  const cpu::Outcome outcome = cpu::reduce(plan, recipe, context_, tuning_);
  if (outcome.refused) refuse_nan();
  if (outcome.in_doubt) cpu::settle_unproved(plan, recipe, context_);
}

void Call::run_back_end(const Recipe& recipe, std::span<const MutableView> outs) const {
  if (grouping_) return run_in_groups(recipe, outs);
  const Plan planned = plan(recipe, outs);
  x_.device.type == DeviceType::kCpu ? run_on_cpu(planned, recipe) : run_on_device(planned, recipe);
}

void Call::run_into(std::span<const MutableView> outs) const {
  expect_results(outs.size(), "out");
  // A call that may yet be refused must not have written anything.
  bool in_place = options_.nan_policy != NanPolicy::kRaise;
  for (size_t i = 0; i < outs.size(); ++i) {
    const Operand out(outs[i], "out");
    out.expect_beside(x_, "out");
    check_out(out, dtype(i), shape_);
    for (const MutableView& earlier : outs.first(i)) check_apart(out, Operand(earlier, "out"));
    const auto overlaps = [&](const std::optional<Operand>& other) {
      return other && out.overlaps(*other);
    };
    in_place &=
        !out.overlaps(x_) && !overlaps(where_) && !overlaps(weights_) && !overlaps(grouping_);
    // Several results share their strides. And scratch_size() has planned for plain ones only.
    if (outs.size() > 1 || context_.allocator != nullptr) in_place &= is_row_major(out);
    if (context_.allocator != nullptr && x_.device.type != DeviceType::kCpu)
      in_place &= reinterpret_cast<uintptr_t>(out.data) % size_of(out.dtype) == 0;
  }
  in_place ? run(outs) : run_and_copy(outs);
}

void Call::rehearse_into() const {
  Dims strides;  // with which no two axes fold into one
  for (size_t i = 0; i < shape_.size(); ++i) strides.push_back(1);
  std::array<MutableView, kMaxResults> outs;
  for (size_t i = 0; i < op_.results.size(); ++i)
    outs[i] = {Rehearsal::nowhere(), dtype(i), shape_, strides, x_.device};
  run_and_copy(std::span(outs).first(op_.results.size()));
}

Tensors Call::run_for(std::span<const Wanted> wanted, int part) const {
  const size_t own = op_.results.size();
  std::array<MutableView, kMaxResults> views;
  for (size_t i = 0; i < own; ++i) views[i].dtype = dtype(i);
  Recipe recipe = recipe_for(std::span(views).first(own));
  recipe.result_count = wanted.size();
  recipe.part = part;
  bool is_ordinary = wanted.size() == own && !rounds_integers();
  for (size_t i = 0; i < wanted.size(); ++i) {
    const auto [field, type] = wanted[i];
    Recipe::Result& result = recipe.result_list[i];
    const bool is_own = i < own && field == op_.results[i].field;
    is_ordinary &= is_own && type == result.dtype;
    if (!is_own) result = {.field = field, .value = type, .dtype = type};
    result.dtype = type;
  }
  return run_to_host(recipe, is_ordinary);
}

Tensors Call::run_for_own(std::span<const Wanted> more) const {
  std::array<Wanted, kMaxResults> wanted;
  size_t count = 0;
  for (; count < op_.results.size(); ++count) {
    wanted[count] = {op_.results[count].field, result_dtype(op_.op, x_.dtype, {}, count)};
  }
  for (const Wanted& field : more) wanted.at(count++) = field;
  return run_for(std::span(wanted).first(count));
}

Tensors Call::run_for_integer_totals() const {
  return run_to_host(make_integer_totals_recipe(x_.dtype, length_, options_), false);
}

// Only an ordinary recipe may take a shortcut, since those give just the operation's own results.
Tensors Call::run_to_host(const Recipe& recipe, bool is_ordinary) const {
  Tensors results(host_memory(x_.device, context_));
  results.reserve(recipe.result_count);  // the views point into them
  Rehearsal* rehearsal = Rehearsal::of(context_);
  if (rehearsal != nullptr)
    rehearsal->add(static_cast<int64_t>(results.capacity() * sizeof(Tensor)));
  std::array<MutableView, kMaxResults> views;
  for (size_t i = 0; i < recipe.result_count; ++i) {
    views[i] = results.emplace_back(recipe.result_list[i].dtype, shape_, x_.device, context_);
  }
  const std::span outs = std::span(views).first(recipe.result_count);
  is_ordinary ? run(outs) : run_back_end(recipe, outs);
  if (x_.device.type == DeviceType::kCpu || rehearsal != nullptr) return results;
  for (Tensor& result : results) result = result.to_host();
  return results;
}

// The ways to the results that are quicker than reducing all of x.
enum class Call::Shortcut : uint8_t {
  kNone,
  kNoElements,
  kDropRepeats,
  kCountShape,  // `count` keeps every element
  kCountMask,   // or those that the mask keeps
};

inline Call::Shortcut Call::shortcut() const {
  if (x_.count == 0) return grouping_ ? Shortcut::kNone : Shortcut::kNoElements;
  const bool looks_for_nans = options_.nan_policy != NanPolicy::kPropagate && is_inexact(x_.dtype);
  if (op_.op == Op::kCount && !looks_for_nans) {
    if (!where_ && !grouping_) return Shortcut::kCountShape;
    if (where_ && !options_.invert_where && !options_.fill_value) return Shortcut::kCountMask;
  }
  const bool may_repeat =
      x_.count >= kWorthPruning && std::ranges::count(x_.strides, 0) > 0 && !grouping_ && !weights_;
  return may_repeat && repeats().any() ? Shortcut::kDropRepeats : Shortcut::kNone;
}

AxisSet Call::repeats() const { return repeating_axes(op_.op, x_, mask(), reduced_); }

template <class Use>
auto Call::without_repeats(const Use& use) const {
  const AxisSet dropped = repeats();
  const size_t rank = x_.shape.size();
  const Dims shape = without(dropped, rank, x_.shape);
  const Dims mask_shape = where_ ? without(dropped, rank, where_->shape) : Dims();
  Options options = options_;
  if (where_) options.where = {where_->data, where_->dtype, mask_shape, where_->strides, x_.device};
  options.axes = list_of(reduced_, rank);
  options.keepdims = shape_.size() == rank;
  options.out_shape.reset();
  return use(Call(op_.op, {x_.data, x_.dtype, shape, x_.strides, x_.device}, options, context_));
}

Recipe Call::recipe_for(std::span<const MutableView> outs) const {
  return make_recipe(op_.op, x_.dtype, outs,
                     grouping_ ? std::min(length_, kLongestIntegerMean) : length_, options_);
}

bool Call::may_not_fit(size_t result) const {
  const bool skips = where_ || grouping_ || options_.nan_policy == NanPolicy::kOmit;
  return tenfold::may_not_fit(op_, x_.dtype, dtype(result), length_, skips, result);
}

inline bool Call::checks_fit() const {
  return (options_.dtype || options_.index_dtype) &&
         (may_not_fit(0) || may_not_fit(op_.results.size() - 1));
}

inline bool Call::rounds_integers() const {
  const Family family = operation(op_.op).family;
  return is_long_integer(x_.dtype) && (family == Family::kMoments || family == Family::kStats);
}

void Call::run(std::span<const MutableView> outs) const {
  if (options_.fill_value && (checks_fit() || rounds_integers())) return run_and_fill(outs);
  if (checks_fit()) return run_and_fit(outs);
  if (outs.size() == 2 && gives_indices(op_) && narrows_indices(options_))
    return run_and_narrow(outs);
  if (const Shortcut way = shortcut(); way != Shortcut::kNone) return run_shortcut(way, outs);
  if (weights_ && kind_of(x_.dtype) == Kind::kComplex) return run_by_parts(outs[0]);
  rounds_integers() ? run_on_long_integers(outs) : run_back_end(recipe_for(outs), outs);
}

[[gnu::noinline]] void Call::run_and_fit(std::span<const MutableView> outs) const {
  Options plain = inner_options();
  plain.dtype = plain.index_dtype = std::nullopt;
  const View x = x_.view();
  std::optional<Tensors> counts;
  const auto count = [&] { counts.emplace(Call(Op::kCount, x, plain, context_).run_for_own()); };
  const auto is_empty = [&](int64_t output) {
    if (!counts) count();
    return counts->front().values<int64_t>()[output] == 0;
  };
  if (is_rehearsal(context_)) count();
  Tensors results = Call(op_.op, x, plain, context_).run_for_own();
  for (size_t i = 0; i < outs.size(); ++i) {
    if (!may_not_fit(i)) continue;
    results[i] =
        fitted(op_, results[i], dtype(i), std::cref(is_empty), on_host(x_.device, context_));
  }
  for (size_t i = 0; i < outs.size(); ++i) deliver(Operand(outs[i], "out"), results[i], context_);
}

// The back ends find values through indices of int64.
[[gnu::noinline]] void Call::run_and_narrow(std::span<const MutableView> outs) const {
  Options options = inner_options();
  options.index_dtype.reset();
  const Call wide(op_.op, x_.view(), options, context_);
  Tensor indices = wide.allocate(1);
  wide.run(std::array<MutableView, 2>{outs[0], indices});
  const Operand out(outs[1], "out");
  x_.device.type == DeviceType::kCpu ? deliver(out, indices, context_)
                                     : copy_result(out, Operand(indices, "out"), context_);
}

[[gnu::noinline]] void Call::run_on_long_integers(std::span<const MutableView> outs) const {
  const Tensors results = moments_of_long_integers(*this);
  for (size_t i = 0; i < outs.size(); ++i) deliver(Operand(outs[i], "out"), results[i], context_);
}

// This and the other functions with large locals stay out of line, to keep a tiny call cheap.
[[gnu::noinline]] void Call::run_shortcut(Shortcut way, std::span<const MutableView> outs) const {
  switch (way) {
    case Shortcut::kNone:
      return;
    case Shortcut::kNoElements:
      for (size_t i = 0; i < outs.size(); ++i) {
        fill_result(Operand(outs[i], "out"), op_.results[i].of_nothing, recipe_for(outs), i,
                    context_);
      }
      return;
    case Shortcut::kDropRepeats:
      return without_repeats([&](const Call& once) {
        once.shape_ == shape_ ? once.run(outs) : once.run_and_copy(outs);
      });
    case Shortcut::kCountShape:
      return fill_with_integer(Operand(outs[0], "out"), length_, context_);
    case Shortcut::kCountMask:
      return with_mask_as_input(*where_, x_, inner_options(), context_,
                                [&](const Call& flags) { flags.run(outs); });
  }
}

// The results are broadcast to the shape of `outs`.
[[gnu::noinline]] void Call::run_and_copy(std::span<const MutableView> outs) const {
  std::array<std::optional<Tensor>, kMaxResults> results;
  std::array<MutableView, kMaxResults> views;
  for (size_t i = 0; i < outs.size(); ++i) views[i] = results[i].emplace(allocate(i));
  run(std::span(views).first(outs.size()));
  for (size_t i = 0; i < outs.size(); ++i) {
    Operand from(views[i], "out");
    for (size_t axis = 0; axis < shape_.size(); ++axis)
      from.strides[axis] *= shape_[axis] > 1 ? 1 : 0;
    copy_result(Operand(outs[i], "out"), from, context_);
  }
}

[[gnu::noinline]] void Call::run_on_device(const Plan& plan, const Recipe& recipe) const {
  gpu::Session session(x_.device, context_);
  if (!gpu::reduce(session, plan, recipe)) refuse_nan();
  if (recipe.family == Family::kExact) gpu::settle_unproved(session, plan, recipe);
}

std::string Call::explain() const {
  for (size_t i = 0; i < op_.results.size(); ++i) dtype(i);  // throws if `dtype` does not suit
  switch (shortcut()) {
    case Shortcut::kNoElements:
      return "route: no elements, " + explain_fill(shape_, x_.device, context_);
    case Shortcut::kDropRepeats:
      return without_repeats(std::mem_fn(&Call::explain)) +
             "; reads one slice along the broadcast axes " +
             describe(list_of(repeats(), x_.shape.size()));
    case Shortcut::kCountShape:
      return "route: from the shape, " + explain_fill(shape_, x_.device, context_);
    case Shortcut::kCountMask:
      return with_mask_as_input(*where_, x_, options_, context_, std::mem_fn(&Call::explain)) +
             "; reads the mask alone";
    case Shortcut::kNone:
      break;
  }
  return explain_back_end();
}

std::string Call::explain_back_end() const {
  // A plan needs addresses for the results, though nothing is written to them.
  alignas(std::max_align_t) std::byte nowhere{};
  std::array<MutableView, kMaxResults> views;
  const std::span outs = std::span(views).first(op_.results.size());
  for (size_t i = 0; i < outs.size(); ++i) outs[i] = {&nowhere, dtype(i), shape_, {}, x_.device};
  const Recipe recipe = recipe_for(outs);
  if (grouping_) return explain_groups(recipe, outs);
  const Plan planned = plan(recipe, outs);
  const bool on_cpu = x_.device.type == DeviceType::kCpu;
  std::string line = on_cpu ? cpu::explain(planned, recipe, context_)
                            : gpu::explain(gpu::Session(x_.device, context_), planned, recipe);
  if (on_cpu && cpu::may_decide_early(planned, recipe)) {
    line += "; stops early if the first elements decide every result";
  }
  if (recipe.family == Family::kExact) line += "; reads again any sum whose rounding is in doubt";
  if (rounds_integers()) line += "; reads again if the integers lie close together beyond 2^53";
  return line;
}

}  // namespace tenfold
