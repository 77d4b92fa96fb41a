#include "cpu/reduce/early.h"

#include <cstring>

#include "core/operations.h"
#include "core/rehearsal.h"
#include "cpu/copy.h"
#include "cpu/reduce/tuning.h"
#include "reducers/prelude.h"
#include "tenfold/tensor.h"

namespace tenfold::cpu {
namespace {

// Reading less than this whole is as quick as trying to stop early.
constexpr int64_t kLeastBytes = 16 * kKiB;
constexpr int64_t kFirstTry = 64;  // elements of each output
constexpr int64_t kGrowth = 32;
constexpr int64_t kLeastSaving = 8;
// NaNs are rare, so the look for one must cost next to nothing.
constexpr int64_t kNanTry = 1024;
constexpr int64_t kNanStep = 128;
constexpr int64_t kNanSaving = 128;

// `flags` is room for a result for each of the part's outputs.
bool decides(Plan part, Recipe recipe, const Context& context, std::byte* flags) {
  part.make_outputs_dense();
  part.targets[0] = {flags, 1};
  recipe.length = part.length;
  return !reduce(part, recipe, context).refused && look_or_guess(context, [&] {
    return std::memchr(flags, recipe.op == Op::kAny ? 0 : 1, part.outputs) == nullptr;
  });
}

bool asks_for_truth(const Recipe& recipe) { return recipe.op == Op::kAny || recipe.op == Op::kAll; }

bool try_decide_truth(const Plan& plan, const Recipe& recipe, const Context& context) {
  for (int64_t length = kFirstTry; length <= plan.length / kLeastSaving; length *= kGrowth) {
    // One output shows cheaply whether the others are worth trying.
    std::byte answer{};
    if (!decides(plan.corner(1, length), recipe, context, &answer)) continue;
    if (plan.outputs > 1) {
      const Buffer flags(plan.outputs, context.allocator);
      if (!decides(plan.corner(plan.outputs, length), recipe, context, flags.data())) continue;
    }
    if (is_rehearsal(context)) return true;
    Box box;
    for (const Axis& axis : plan.kept.span()) {
      box.add({axis.size, axis.stride[kOutput] * plan.targets[0].scale, 0});
    }
    box.copy(1, choose_isa(context), plan.targets[0].data, &answer);
    return true;
  }
  return false;
}

// Whether there is a NaN among the first `count` elements of a run.
bool has_nan(const std::byte* from, int64_t stride, int64_t count, DType dtype) {
  const FloatFormat format(dtype);
  return with_width(size_of(dtype), [&]<class T>(T /*width*/) {
    // Only a NaN makes the difference negative. Not every processor compares lanes of 64 bits.
    const auto signs_at = [&](auto step) {
      T signs = 0;
      for (int64_t i = 0; i < count; ++i) {
        T bits;
        std::memcpy(&bits, from + i * step, sizeof(T));
        signs |= static_cast<T>(format.top) - (bits & static_cast<T>(format.magnitude_mask));
      }
      return signs;
    };
    // With a constant stride, the compiler vectorises it.
    const std::integral_constant<int64_t, sizeof(T)> dense;
    return (stride == dense ? signs_at(dense) : signs_at(stride)) < 0;
  });
}

// Whether nothing after an output's first NaN changes its results.
bool ends_at_a_nan(const Recipe& recipe) {
  using enum Family;
  if (kind_of(recipe.input) != Kind::kFloat || recipe.masked || recipe.weighs() ||
      recipe.nan_policy != NanPolicy::kPropagate) {
    return false;
  }
  if (recipe.family == kExtreme || recipe.family == kSearch)
    return std::ranges::count(recipe.results(), Field::kKept, &Recipe::Result::field) == 0;
  const bool is_arithmetic = recipe.family == kSum || recipe.family == kProduct ||
                             recipe.family == kMoments || recipe.family == kLogSumExp;
  return is_arithmetic && recipe.result_count == 1 &&
         recipe.result_list[0].field == operation(recipe.op).results[0].field;
}

// If every output has a NaN among its first elements, reducing just those gives the results.
bool try_decide_by_nans(const Plan& plan, const Recipe& recipe, const Context& context) {
  const Axis& run = plan.reduced.span().back();
  const int64_t stride = run.stride[kInput];
  const int64_t share = std::min(run.size, plan.length / kLeastSaving);
  const int64_t first_try = std::min({share, kNanTry, plan.outputs * plan.length / kNanSaving});
  const int64_t step = std::min(first_try, kNanStep);
  int64_t count = step;  // it doubles, so that a rehearsal has few lengths to try
  if (Rehearsal* rehearsal = Rehearsal::of(context)) {
    if (rehearsal->guess()) return false;
    while (count < share && rehearsal->guess()) count *= 2;
  }
  for (int64_t output = 0; output < plan.outputs && !is_rehearsal(context); ++output) {
    // Once one output has shown that there are NaNs, dense ones are worth a longer look.
    const int64_t most = output > 0 && stride == size_of(recipe.input) ? share : first_try;
    const std::byte* from = plan.input + offset_of(plan.kept_as_read(), kInput, output);
    int64_t seen = step;
    for (; !has_nan(from + (seen - step) * stride, stride, step, recipe.input); seen += step) {
      if (seen + step > most) return false;
    }
    while (count < seen) count *= 2;
  }
  count = std::min(count, share);
  Recipe shorter = recipe;
  shorter.length = count;
  return !reduce(plan.corner(plan.outputs, count), shorter, context).refused;
}

}  // namespace

bool may_decide_early(const Plan& plan, const Recipe& recipe) {
  if (plan.groups != nullptr) return false;
  if (asks_for_truth(recipe)) {
    return recipe.results()[0].dtype == DType::kBool && recipe.nan_policy != NanPolicy::kRaise &&
           plan.outputs * plan.length >= kLeastBytes / size_of(recipe.input) &&
           plan.length / kLeastSaving >= kFirstTry;
  }
  return plan.length >= kLeastSaving * kNanTry &&
         plan.outputs * plan.length >= kNanSaving * kNanTry / 4 && ends_at_a_nan(recipe);
}

bool try_decide_early(const Plan& plan, const Recipe& recipe, const Context& context) {
  return (asks_for_truth(recipe) ? try_decide_truth : try_decide_by_nans)(plan, recipe, context);
}

}  // namespace tenfold::cpu
