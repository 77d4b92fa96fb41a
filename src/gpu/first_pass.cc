#include "gpu/first_pass.h"

#include <bit>
#include <cstdlib>

#include "core/filler.h"
#include "core/order.h"
#include "gpu/session.h"

namespace tenfold::gpu {
namespace {

Direction direction_of(const Plan& plan) {
  const int64_t along = std::abs(plan.reduced.span().back().stride[kInput]);
  const int64_t across = plan.kept.span().back().stride[kInput];
  return across == 0 || (along > 0 && along <= across) ? Direction::kRows : Direction::kColumns;
}

// Whether each bundle of columns lies side by side, and each leaf's rows along one axis.
bool is_bundled(const Plan& plan, const Recipe& recipe, int bundle, const Tuning& tuning) {
  const AxisSpan kept = plan.kept.span();
  const AxisSpan reduced = plan.reduced.span();
  const Axis& columns = kept.back();
  const bool leaves_fit = plan.groups == nullptr && reduced.back().size % kLeaf == 0;
  return columns.stride[kInput] == size_of(recipe.input) &&
         columns.size >= tuning.least_bundles * bundle &&
         ((kept.size() == 1 && plan.groups == nullptr) || columns.size % bundle == 0) &&
         reduced.back().stride[kInput] > columns.stride[kInput] &&
         (reduced.size() == 1 || leaves_fit);
}

const ReduceKernel& kernel_for(const Plan& plan, const Recipe& recipe, bool is_scattered,
                               const ReduceKernels& kernels, const Tuning& tuning) {
  if (plan.mask_bytes > 1 || !is_input_aligned(plan, recipe.input)) return kernels.general;
  const auto exists = [](const ReduceKernel& kernel) { return kernel.launch != nullptr; };
  if (exists(kernels.leaf) && plan.groups == nullptr && plan.length <= tuning.leaf_length &&
      plan.reduced.span().size() == 1) {
    return kernels.leaf;
  }
  if (exists(kernels.bundled) && is_bundled(plan, recipe, kernels.bundled.outputs, tuning))
    return kernels.bundled;
  return exists(kernels.direct) && !is_scattered ? kernels.direct : kernels.general;
}

// The longest subtrees that lines of this length are made of, when they follow one another.
int64_t longest_subtree(int64_t line) { return line & -line; }

std::optional<Plan> lines_of(const Plan& plan, const Recipe& recipe, const Tuning& tuning) {
  const AxisSpan reduced = plan.reduced.span();
  // The states of the other ordered families hold positions, which each line would count anew.
  const bool can_move = recipe.family == Family::kSum || recipe.family == Family::kProduct ||
                        recipe.family == Family::kMoments || recipe.family == Family::kLogSumExp;
  if (!can_move || plan.groups != nullptr || reduced.size() < 2) return std::nullopt;
  const Axis& across = reduced[reduced.size() - 2];
  if (across.stride[kInput] != size_of(recipe.input) || across.size < tuning.least_lines ||
      reduced.back().stride[kInput] <= across.stride[kInput]) {
    return std::nullopt;
  }
  Plan lines = plan;
  lines.length = reduced.back().size;
  lines.outputs *= plan.length / lines.length;
  lines.reduced.clear();
  for (const Axis& axis : reduced) {
    (&axis == &reduced.back() ? lines.reduced : lines.kept)
        .add(axis.size, axis.stride[kInput], axis.stride[kMask], 0);
  }
  lines.kept.fold();
  return lines;
}

}  // namespace

// A GPU compares float32 sooner than it ranks 16 bits, and finds the same index. A value that comes
// from the state would change its type, though.
Recipe for_device(Recipe recipe) {
  const bool gives_only_an_index = recipe.result_count == 1 || recipe.finds_values();
  if (recipe.family == Family::kSearch && gives_only_an_index && is_inexact(recipe.source) &&
      size_of(recipe.source) == 2) {
    recipe.source = DType::kFloat32;
    recipe.conversion = Conversion::kCast;
  }
  return recipe;
}

bool is_paged(const Plan& plan, const Recipe& recipe, const Tuning& tuning) {
  const AxisSpan reduced = plan.reduced.span();
  const int bytes = size_of(recipe.input);
  return recipe.keyed() && plan.groups == nullptr && reduced.size() == 1 &&
         reduced[0].stride[kInput] == bytes && plan.length * bytes >= tuning.paged_run_bytes;
}

FirstPass::FirstPass(const Plan& plan, const Recipe& recipe, bool is_scattered,
                     const ReduceKernels& kernels, const Tuning& tuning)
    : lines(lines_of(plan, recipe, tuning)) {
  const auto choose = [&](const Plan& read) {
    const ReduceKernel& chosen = kernel_for(read, recipe, is_scattered, kernels, tuning);
    kernel = chosen;
    direction = direction_of(read);
    // The general kernel skips elements after it has converted them, and the others before.
    Recipe skipping = recipe;
    if (&chosen != &kernels.general) skipping.source = recipe.input;
    filler = std::bit_cast<Bits>(skipped_bytes(skipping));
  };
  if (lines) {
    choose(*lines);
    const Work wanted = work(plan.outputs, plan.length);
    if (wanted.longest_split >= tuning.least_split &&
        choose_shape(wanted, tuning).split_length() <= wanted.longest_split) {
      return;
    }
    lines.reset();
  }
  choose(plan);
}

Work FirstPass::work(int64_t outputs, int64_t length) const {
  return {.direction = direction,
          .outputs = divide_up(lines ? lines->outputs : outputs, kernel.outputs),
          .length = lines ? lines->length : length,
          .piece = kernel.piece,
          .split_to_fill = true,
          .longest_split = lines ? longest_subtree(lines->length) : Work::kAnyLength};
}

}  // namespace tenfold::gpu
