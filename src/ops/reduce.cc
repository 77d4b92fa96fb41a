// The public reductions: check the arguments, plan, and call the back end.
#include "tenfold/reduce.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/early.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/unproved.h"
#include "gpu/reduce.h"
#include "gpu/unproved.h"
#include "ops/fields.h"
#include "ops/repeats.h"
#include "ops/results.h"
#include "ops/skipping.h"

namespace tenfold {
namespace {

constexpr int64_t kWorthPruning = 1024;  // elements

// Those that differ from their defaults.
OptionSet given_in(const Options& options) {
  const auto only_if = [](bool given, OptionSet option) { return given ? option : OptionSet(); };
  return only_if(options.dtype.has_value(), Option::kDtype) |
         only_if(options.where.has_value(), Option::kWhere) |
         only_if(options.nan_policy != NanPolicy::kPropagate, Option::kNanPolicy) |
         only_if(options.correction != 0, Option::kCorrection) |
         only_if(options.exact, Option::kExact);
}

[[noreturn]] void refuse_option(const OpInfo& op, OptionSet given) {
  const OptionInfo& extra = *std::ranges::find_if(options(), [&](const OptionInfo& entry) {
    return given.contains(entry.option) && !op.takes(entry.option);
  });
  throw Error(ErrorCode::kInvalidValue,
              std::string(extra.name) + ": " + std::string(op.name) + " does not take this option");
}

void check_options(const OpInfo& op, const Options& options) {
  const auto refuse = [](const char* message) { throw Error(ErrorCode::kInvalidValue, message); };
  if (options.nan_policy > NanPolicy::kRaise)
    refuse("nan_policy: expected propagate, omit or raise");
  if (std::isnan(options.correction)) refuse("correction: expected a number, got NaN");
  if (const OptionSet given = given_in(options); !op.options.contains(given))
    refuse_option(op, given);
}

// A call whose input and options have been checked.
class Call {
 public:
  Call(Op op, const View& x, const Options& options, const Context& context)
      : op_(info(op)),
        options_(options),
        context_(context),
        x_(x, "x"),
        reduced_(reduced_axes(x.shape, options)),
        shape_(shape_after(x.shape, reduced_, options)) {
    check_options(op_, options);
    if (options.where) check_mask(where_.emplace(*options.where, "where"), x_);
    for (size_t i = 0; i < x.shape.size(); ++i) length_ *= reduced_[i] ? x.shape[i] : 1;
    if (length_ == 0 && op_.needs_elements()) {
      throw Error(ErrorCode::kInvalidValue,
                  "x: " + std::string(op_.name) +
                      " needs at least one element along the reduced axes, got shape " +
                      describe(x.shape));
    }
  }

  void run_into(std::span<const MutableView> outs) const {
    expect_results(outs.size(), "out");
    // A call that may yet be refused must not have written anything.
    bool in_place = options_.nan_policy != NanPolicy::kRaise;
    for (size_t i = 0; i < outs.size(); ++i) {
      const Operand out(outs[i], "out");
      out.expect_beside(x_, "out");
      check_out(out, dtype(i), shape_);
      for (const MutableView& earlier : outs.first(i)) check_apart(out, Operand(earlier, "out"));
      in_place &= !out.overlaps(x_) && !(where_ && out.overlaps(*where_)) &&
                  (outs.size() == 1 || is_row_major(out));
    }
    in_place ? run(outs) : run_and_copy(outs);
  }

  // The results as the members of an aggregate.
  template <class Results, size_t... kIndex>
  Results run_as(std::index_sequence<kIndex...> /*results*/) const {
    expect_results(sizeof...(kIndex), "op");
    std::array results{allocate(kIndex)...};
    run(std::array<MutableView, sizeof...(kIndex)>{results[kIndex]...});
    return Results{std::move(results[kIndex])...};
  }

  std::vector<Tensor> run_for(std::span<const Wanted> wanted) const {
    const size_t own = op_.results.size();
    std::array<MutableView, kMaxResults> views;
    for (size_t i = 0; i < own; ++i) views[i].dtype = dtype(i);
    Recipe recipe = make_recipe(op_.op, x_.dtype, std::span(views).first(own), length_, options_);
    recipe.result_count = wanted.size();
    std::vector<Tensor> results;
    results.reserve(wanted.size());  // the views point into them
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto [field, type] = wanted[i];
      Recipe::Result& result = recipe.result_list[i];
      if (i >= own || field != op_.results[i].field) result = {field, type, type};
      result.dtype = type;
      views[i] = results.emplace_back(type, shape_, x_.device, context_);
    }
    run(recipe, std::span(views).first(wanted.size()));
    return results;
  }

 private:
  DType dtype(size_t result) const { return result_dtype(op_.op, x_.dtype, options_, result); }
  Tensor allocate(size_t result) const { return {dtype(result), shape_, x_.device, context_}; }

  void expect_results(size_t count, const char* name) const {
    if (count == op_.results.size()) return;
    throw Error(ErrorCode::kInvalidValue, std::string(name) + ": " + std::string(op_.name) +
                                              " has " + std::to_string(op_.results.size()) +
                                              " results, not " + std::to_string(count));
  }

  // The results are broadcast to the shape of `outs`.
  [[gnu::noinline]] void run_and_copy(std::span<const MutableView> outs) const {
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

  // Reduces one of each repeated slice, and copies the results out along the kept axes.
  [[gnu::noinline]] bool try_without_repeats(std::span<const MutableView> outs) const {
    const AxisSet repeats = repeating_axes(op_.op, x_, where_ ? &*where_ : nullptr, reduced_);
    if (repeats.none()) return false;
    const size_t rank = x_.shape.size();
    const Dims shape = without(repeats, rank, x_.shape);
    const Dims mask_shape = where_ ? without(repeats, rank, where_->shape) : Dims();
    Options options = options_;
    if (where_)
      options.where = {where_->data, DType::kBool, mask_shape, where_->strides, x_.device};
    Dims axes;
    for (size_t i = 0; i < rank; ++i) {
      if (reduced_[i]) axes.push_back(static_cast<int64_t>(i));
    }
    options.axes = axes;
    options.keepdims = shape_.size() == rank;
    options.out_shape.reset();
    const Call once(op_.op, {x_.data, x_.dtype, shape, x_.strides, x_.device}, options, context_);
    once.shape_ == shape_ ? once.run(outs) : once.run_and_copy(outs);
    return true;
  }

  void run(std::span<const MutableView> outs) const {
    if (x_.count >= kWorthPruning && std::ranges::count(x_.strides, 0) > 0 &&
        try_without_repeats(outs)) {
      return;
    }
    run(make_recipe(op_.op, x_.dtype, outs, length_, options_), outs);
  }

  void run(const Recipe& recipe, std::span<const MutableView> outs) const {
    if (x_.count == 0) {
      for (size_t i = 0; i < outs.size(); ++i) {
        fill_result(Operand(outs[i], "out"), op_.results[i].of_nothing, recipe, i, context_);
      }
      return;
    }
    const Plan plan(x_, where_ ? &*where_ : nullptr, reduced_, outs, recipe.ordered());
    if (x_.device.type != DeviceType::kCpu) return run_on_device(plan, recipe);
    const bool may_stop = recipe.op == Op::kAny || recipe.op == Op::kAll;
    if (may_stop && cpu::try_decide_early(plan, recipe, context_)) return;
    if (!cpu::reduce(plan, recipe, context_)) refuse_nan();
    if (recipe.family == Family::kExact) cpu::settle_unproved(plan, recipe, context_);
  }

  [[gnu::noinline]] void run_on_device(const Plan& plan, const Recipe& recipe) const {
    gpu::Session session(x_.device, context_);
    if (!gpu::reduce(session, plan, recipe)) refuse_nan();
    if (recipe.family == Family::kExact) gpu::settle_unproved(session, plan, recipe);
  }

  const OpInfo& op_;
  const Options& options_;
  const Context& context_;
  Operand x_;
  std::optional<Operand> where_;
  AxisSet reduced_;
  Dims shape_;
  int64_t length_ = 1;
};

}  // namespace

void reduce_into(Op op, const View& x, std::span<const MutableView> outs, const Options& options,
                 const Context& context) {
  Call(op, x, options, context).run_into(outs);
}

Tensor reduce(Op op, const View& x, const Options& options, const Context& context) {
  return Call(op, x, options, context).run_as<Tensor>(std::make_index_sequence<1>());
}

void check_reduction(Op op, const View& x, const Options& options) {
  [[maybe_unused]] const Call checked(op, x, options, {});
}

std::vector<Tensor> reduce_to_fields(Op op, const View& x, std::span<const Wanted> wanted,
                                     const Options& options, const Context& context) {
  return Call(op, x, options, context).run_for(wanted);
}

MinMax minmax(const View& x, const Options& options, const Context& context) {
  return Call(Op::kMinMax, x, options, context).run_as<MinMax>(std::make_index_sequence<2>());
}

Found min_with_index(const View& x, const Options& options, const Context& context) {
  return Call(Op::kMinWithIndex, x, options, context).run_as<Found>(std::make_index_sequence<2>());
}

Found max_with_index(const View& x, const Options& options, const Context& context) {
  return Call(Op::kMaxWithIndex, x, options, context).run_as<Found>(std::make_index_sequence<2>());
}

Stats stats(const View& x, const Options& options, const Context& context) {
  return Call(Op::kStats, x, options, context)
      .run_as<Stats>(std::make_index_sequence<kMaxResults>());
}

}  // namespace tenfold
