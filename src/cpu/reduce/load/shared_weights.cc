#include "cpu/reduce/load/shared_weights.h"

#include "core/rehearsal.h"
#include "cpu/convert.h"
#include "cpu/reduce/load/stager.h"

namespace tenfold::cpu {
namespace {

bool are_a_list(const Plan& plan, const Recipe& recipe) {
  const AxisSpan reduced = plan.reduced.span();
  return recipe.weights == real_of(recipe.source) && reduced.size() == 1 &&
         reduced[0].stride[kWeights] == size_of(recipe.weights) &&
         (plan.groups == nullptr || plan.groups->order == nullptr);
}

}  // namespace

bool SharedWeights::suit(const Plan& plan, const Recipe& recipe, const Tuning& tuning) {
  if (recipe.masked || recipe.tallies || recipe.nan_policy == NanPolicy::kRaise ||
      parts_of(recipe.input) == 2)
    return false;
  const auto differs = [](const Axis& axis) { return axis.stride[kWeights] != 0; };
  const bool has_ids = plan.groups != nullptr && plan.groups->order != nullptr;
  // Fewer outputs would leave lanes empty. A list may be as long as the ids are.
  return plan.outputs >= kStreams && std::ranges::none_of(plan.kept.span(), differs) &&
         (plan.length <= tuning.slab_bytes / 4 || has_ids || are_a_list(plan, recipe));
}

SharedWeights::SharedWeights(const Plan& weighted, const Recipe& pairing, const Context& context)
    : plan(weighted.without_weights()), recipe(pairing) {
  using enum DType;
  const DType real = real_of(pairing.source);
  const bool is_half = recipe.input == kFloat16 || recipe.input == kBFloat16;
  recipe.source = recipe.input == kFloat32 || (is_half && real == kFloat32) ? recipe.input : real;
  recipe.conversion = recipe.source == recipe.input ? Conversion::kNone : Conversion::kCast;
  recipe.weighs_no_nans = recipe.nan_policy == NanPolicy::kOmit;
  recipe.nan_policy = NanPolicy::kPropagate;
  recipe.weights = real;
  recipe.shared_weights = weighted.weights;
  if (are_a_list(weighted, pairing)) return;

  list_ = Buffer(plan.length * size_of(real), context.allocator);
  recipe.shared_weights = list_.data();
  if (is_rehearsal(context)) return;
  const AxisSpan reduced = weighted.reduced.span();
  const int64_t* order = plan.groups != nullptr ? plan.groups->order : nullptr;
  const Converter convert(real, pairing.weights, choose_isa(context));
  constexpr int64_t kAtOnce = 1024;
  std::array<std::byte, kAtOnce * sizeof(double)> some;
  for (int64_t done = 0; done < plan.length; done += kAtOnce) {
    const int64_t count = std::min(kAtOnce, plan.length - done);
    with_element_size(size_of(pairing.weights), [&](auto size) {
      if (order == nullptr)
        copy_elements<size>(some.data(), weighted.weights, reduced, kWeights, {done, count});
      for (int64_t i = 0; i < count && order != nullptr; ++i) {
        std::memcpy(&some[i * size],
                    weighted.weights + offset_of(reduced, kWeights, order[done + i]), size);
      }
    });
    convert(list_.data() + done * size_of(real), some.data(), count);
  }
}

}  // namespace tenfold::cpu
