#include "cpu/reduce/early.h"

#include <cstring>

#include "cpu/copy.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/tensor.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kLeastBytes = 16 * kKiB;  // less is read as soon as it is tried
constexpr int64_t kFirstTry = 64;           // elements of each output
constexpr int64_t kGrowth = 32;
constexpr int64_t kLeastSaving = 8;

// `flags` is room for a result for each of the part's outputs.
bool decides(Plan part, Recipe recipe, const Context& context, std::byte* flags) {
  part.make_outputs_dense();
  part.targets[0] = {flags, 1};
  recipe.length = part.length;
  return !reduce(part, recipe, context).refused &&
         std::memchr(flags, recipe.op == Op::kAny ? 0 : 1, part.outputs) == nullptr;
}

}  // namespace

bool may_decide_early(const Plan& plan, const Recipe& recipe) {
  return recipe.results()[0].dtype == DType::kBool && recipe.nan_policy != NanPolicy::kRaise &&
         plan.outputs * plan.length >= kLeastBytes / size_of(recipe.input) &&
         plan.length / kLeastSaving >= kFirstTry;
}

bool try_decide_early(const Plan& plan, const Recipe& recipe, const Context& context) {
  if (!may_decide_early(plan, recipe)) return false;
  for (int64_t length = kFirstTry; length <= plan.length / kLeastSaving; length *= kGrowth) {
    // One output shows cheaply whether the others are worth trying.
    std::byte answer{};
    if (!decides(plan.corner(1, length), recipe, context, &answer)) continue;
    if (plan.outputs > 1) {
      const Buffer flags(plan.outputs, context.allocator);
      if (!decides(plan.corner(plan.outputs, length), recipe, context, flags.data())) continue;
    }
    Box box;
    for (const Axis& axis : plan.kept.span()) {
      box.add({axis.size, axis.stride[kOutput] * plan.targets[0].scale, 0});
    }
    box.copy(1, choose_isa(context), plan.targets[0].data, &answer);
    return true;
  }
  return false;
}

}  // namespace tenfold::cpu
