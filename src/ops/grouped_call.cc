// The parts of Call that serve groups and weights.
#include <cstring>

#include "cpu/page_cache.h"
#include "cpu/reduce/domain/members.h"
#include "cpu/reduce/domain/piles.h"
#include "cpu/reduce/reduce.h"
#include "gpu/groups.h"
#include "gpu/reduce.h"
#include "ops/blanks.h"
#include "ops/call.h"
#include "ops/device_groups.h"
#include "ops/groups.h"
#include "ops/results.h"

namespace tenfold {
namespace {

// The plain mean of more integers than this takes another reducer. All groups share one, so such a
// group would either lose the plain call's bits or change those of the others.
void check_lengths(const Recipe& recipe, int64_t length, const Groups& groups) {
  const bool is_integer_mean =
      recipe.op == Op::kMean && recipe.family == Family::kInteger && size_of(recipe.input) > 2;
  for (int64_t i = 0; is_integer_mean && length > kLongestIntegerMean && i < groups.count; ++i) {
    if (groups.length_of(i) <= kLongestIntegerMean) continue;
    throw Error(ErrorCode::kInvalidValue,
                "x: expected groups of up to 2^31 elements for a mean of " +
                    std::string(info(recipe.input).name) + ", got one of " +
                    std::to_string(groups.length_of(i)));
  }
}

}  // namespace

void Call::read_weights() {
  const Operand& weights = weights_.emplace(*options_.weights, "weights");
  if (x_.device.type != DeviceType::kCpu) {
    throw Error(ErrorCode::kUnsupportedDevice,
                "weights: expected data on the CPU, got data on " + describe(x_.device));
  }
  check_beside(weights, x_, "weights");
  if (options_.exact) throw Error(ErrorCode::kInvalidValue, "exact: expected no weights with it");
}

int64_t Call::read_groups() {
  check_grouping(x_.shape, reduced_, options_);
  const char* name = grouping_name(options_);
  grouping_.emplace(options_.by ? *options_.by : *options_.offsets, name).expect_beside(x_, name);
  if (options_.by && x_.device.type == DeviceType::kSycl) {
    throw Error(ErrorCode::kUnsupportedDevice,
                "by: expected data on the CPU or a CUDA device, got data on " +
                    describe(x_.device) + ", which takes offsets");
  }
  if (options_.by && x_.device.type == DeviceType::kCuda && grouping_->count > INT32_MAX) {
    throw Error(ErrorCode::kInvalidValue, "by: expected up to 2^31 - 1 ids on a device, got " +
                                              std::to_string(grouping_->count));
  }
  for (size_t i = 0; i < op_.results.size() && options_.fill_value; ++i) {
    if (op_.takes_fill(i)) fill_as(dtype(i), *options_.fill_value);
  }
  return group_count(options_, context_);
}

Options Call::inner_options() const {
  Options options = options_;
  if (options.by) options.groups = groups_;
  return options;
}

template <class Use>
auto Call::with_groups(const Recipe& recipe, std::span<const MutableView> outs,
                       const Use& use) const {
  Groups groups{.count = groups_, .fills = options_.fill_value.has_value()};
  if (recipe.result_list[0].field == info(recipe.op).results[0].field) {
    groups.blanks = blanks_of(op_, x_.dtype, weights_ ? dtype(0) : recipe.result_list[0].dtype,
                              options_.fill_value, on_host(x_.device, context_));
    const int bytes = size_of(recipe.result_list[0].dtype);
    if (recipe.part > 0) std::memmove(groups.blanks[0].data(), &groups.blanks[0][bytes], bytes);
  }
  std::optional<Plan> planned;
  if (x_.count > 0 && groups_ > 0) planned.emplace(plan(recipe, outs, &groups));

  if (x_.device.type != DeviceType::kCpu) {
    const DeviceGroups found = options_.by
                                   ? DeviceGroups::of_ids(*grouping_, groups_, context_)
                                   : DeviceGroups::of_offsets(*grouping_, length_, context_);
    groups.starts = found.starts.data();
    check_lengths(recipe, length_, groups);
    return use(planned, groups,
               found.order ? static_cast<const int32_t*>(found.order->data()) : nullptr);
  }
  cpu::Scratch<int64_t> offsets;
  std::optional<cpu::Members> members;
  std::optional<cpu::Piles> piles;
  if (options_.by && planned && cpu::Piles::suit(*grouping_, *planned, recipe, context_, tuning_)) {
    piles.emplace(*grouping_, *planned, recipe, groups, context_, tuning_);
  } else if (options_.by) {
    groups.starts = members.emplace(*grouping_, groups_, context_, tuning_).starts();
    if (planned) members->arrange(*planned, recipe, groups);
  } else {
    offsets = cpu::checked_offsets(*grouping_, length_, context_, tuning_);
    groups.starts = offsets.data();
  }
  if (!is_rehearsal(context_)) check_lengths(recipe, length_, groups);
  return use(planned, groups, nullptr);
}

void Call::run_in_groups(const Recipe& recipe, std::span<const MutableView> outs) const {
  const auto run = [&](const std::optional<Plan>& planned, const Groups& groups,
                       const int32_t* order) {
    if (!planned) {
      for (size_t i = 0; i < outs.size(); ++i)
        fill_with_element(Operand(outs[i], "out"), groups.blanks[i].data(), context_);
    } else if (x_.device.type == DeviceType::kCpu) {
      run_on_cpu(*planned, recipe);
    } else {
      gpu::Session session(x_.device, context_);
      if (!gpu::reduce_groups(session, *planned, recipe, order, cpu::page_cache())) refuse_nan();
    }
  };
  with_groups(recipe, outs, run);
}

void Call::with_plan(const Recipe& recipe, std::span<const MutableView> outs,
                     const std::function<void(const Plan&)>& use) const {
  if (!grouping_) return use(plan(recipe, outs));
  with_groups(recipe, outs, [&](const std::optional<Plan>& planned, const Groups&, const int32_t*) {
    if (planned) use(*planned);
  });
}

std::string Call::explain_groups(const Recipe& recipe, std::span<const MutableView> outs) const {
  const auto explain_plan = [&](const std::optional<Plan>& planned, const Groups& groups,
                                const int32_t* order) -> std::string {
    if (!planned) return "route: no elements, " + explain_fill(shape_, x_.device, context_);
    if (x_.device.type != DeviceType::kCpu)
      return gpu::explain(gpu::Session(x_.device, context_), planned->with_axis_of_groups(), recipe,
                          order != nullptr);
    const char* sorted = groups.order != nullptr  ? "; sorts the positions by their ids"
                         : !groups.pieces.empty() ? "; deals the elements onto a pile for each id"
                         : planned->input != plan(recipe, outs, &groups).input
                             ? "; sorts a copy by the ids"
                             : "";
    return cpu::explain(*planned, recipe, context_) + sorted;
  };
  return with_groups(recipe, outs, explain_plan);
}

// A weighted sum of complex numbers is a real one for each part.
void Call::run_by_parts(const MutableView& out) const {
  const Operand whole(out, "out");
  MutableView part{out.data, real_of(out.dtype), out.shape, whole.strides, out.device};
  Recipe recipe = recipe_for({&part, 1});
  for (; recipe.part < 2; ++recipe.part) {
    part.data = whole.count > 0
                    ? static_cast<std::byte*>(out.data) + recipe.part * size_of(part.dtype)
                    : out.data;
    run_back_end(recipe, {&part, 1});
  }
}

// For the calls that are finished on the host.
void Call::run_and_fill(std::span<const MutableView> outs) const {
  Options options = inner_options();
  options.fill_value.reset();
  const Call unfilled(op_.op, x_.view(), options, context_);
  Tensors results = unfilled.run_to_host(unfilled.recipe_for(outs), true);

  options.dtype.reset();
  options.correction = 0;
  const Tensors counts = Call(Op::kCount, x_.view(), options, context_).run_for_own();
  const auto kept = counts[0].values<int64_t>();
  for (size_t i = 0; i < outs.size(); ++i) {
    Tensor& result = results[i];
    if (op_.takes_fill(i) && !is_rehearsal(context_)) {
      const Element fill = fill_as(result.dtype(), *options_.fill_value);
      const size_t bytes = size_of(result.dtype());
      for (size_t k = 0; k < kept.size(); ++k) {
        if (kept[k] == 0)
          std::memcpy(static_cast<std::byte*>(result.data()) + k * bytes, fill.data(), bytes);
      }
    }
    deliver(Operand(outs[i], "out"), result, context_);
  }
}

}  // namespace tenfold
