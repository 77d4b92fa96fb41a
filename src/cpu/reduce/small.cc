#include "cpu/reduce/small.h"

#include <algorithm>
#include <bit>

#include "cpu/copy.h"
#include "cpu/reduce/found.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kMaxOutputs = 64;
constexpr int64_t kMaxLength = 248;
constexpr int64_t kLevels = std::bit_width(static_cast<uint64_t>(divide_up(kMaxLength, kLeaf)));
constexpr int64_t kMaxPlanes = 10;
constexpr int64_t kPlaneBytes = kMaxOutputs * sizeof(double);

void run_columns(const Plan& plan, const Recipe& recipe, const Kernels& kernels, Stack& stack) {
  const int64_t stride = plan.reduced.span()[0].stride[kInput];
  const int64_t whole = plan.length - plan.length % kLeaf;
  for (const int64_t rows : {whole, plan.length - whole}) {
    if (rows == 0) continue;
    Columns columns{&plan.input,    1,    plan.outputs, {},    0,
                    kLeaf * stride, rows, false,        false, plan.input_end};
    for (int64_t k = 0; k < kLeaf; ++k) {
      columns.row_offsets[k] = (stack.position + std::min(k, rows - 1)) * stride;
    }
    columns.furthest = std::max(columns.row_offsets.front(), columns.row_offsets.back());
    kernels.columns(recipe, columns, stack);
    stack.advance(divide_up(rows, kLeaf), rows);
  }
}

void run_rows(const Plan& plan, const Recipe& recipe, const Kernels& kernels, Stack& stack) {
  std::array<const std::byte*, kMaxOutputs> rows;
  const int64_t stride = plan.kept.span()[0].stride[kInput];
  const int64_t listed = ((plan.outputs - 1) | (kernels.row_lanes - 1)) + 1;
  for (int64_t i = 0; i < listed; ++i) rows[i] = plan.input + (i < plan.outputs ? i * stride : 0);
  feed_rows_to(kernels, recipe,
               {rows.data(), plan.outputs, 1, 0, 0, plan.length, 0, plan.input_end}, stack);
}

}  // namespace

bool try_reduce_small(const Plan& plan, const Recipe& recipe, const Kernels& kernels, Isa isa,
                      int64_t most_bytes) {
  if (plan.outputs > kMaxOutputs || kernels.planes > kMaxPlanes || plan.kept.span().size() > 1 ||
      plan.reduced.span().size() > 1 || recipe.prepares()) {
    return false;
  }
  const Axis& kept = plan.kept.span()[0];
  const int element = size_of(recipe.input);
  const bool by_rows = plan.reduced.span()[0].stride[kInput] == element;
  // A row that is read along its length takes one level of the stack, however long it is.
  const bool fits = plan.length <= kMaxLength ||
                    (by_rows && reads_along(kernels, recipe, plan.outputs, plan.length));
  if (!fits || plan.outputs * plan.length * element > most_bytes ||
      (!by_rows && kept.stride[kInput] != element)) {
    return false;
  }

  alignas(kCacheLine) std::array<std::byte, kLevels * kMaxPlanes * kPlaneBytes> levels;
  Stack stack{{levels.data(), kPlaneBytes}, kernels.planes * kPlaneBytes};
  by_rows ? run_rows(plan, recipe, kernels, stack) : run_columns(plan, recipe, kernels, stack);
  const States states = collapse(kernels, recipe, stack, plan.outputs);

  alignas(kCacheLine) std::array<std::byte, Tallies::kPlanes * kPlaneBytes> tally_planes;
  const Tallies tallies{{tally_planes.data(), kPlaneBytes}};
  tallies.set(plan.outputs, plan.length, 0);
  alignas(kCacheLine) std::array<std::byte, kMaxOutputs * size_of(DType::kComplex128)> values;
  std::array<std::byte, sizeof(values)> results;
  std::array<int64_t, kMaxOutputs> indices;
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const int bytes = size_of(recipe.result_list[i].dtype);
    const int64_t stride = kept.stride[kOutput] * plan.targets[i].scale;
    const bool dense = stride == bytes || plan.outputs == 1;
    std::byte* to = dense ? plan.targets[i].data : results.data();
    if (i == 0 && recipe.finds_values()) {
      finish_as(kernels, recipe, 1, isa, states, tallies, plan.outputs, values.data(),
                reinterpret_cast<std::byte*>(indices.data()));
      find_values(plan, recipe, isa, 0, plan.outputs, indices.data(), to);
    } else {
      finish_as(kernels, recipe, i, isa, states, tallies, plan.outputs, values.data(), to);
    }
    if (!dense) {
      matrix_copier(bytes, isa)(plan.targets[i].data, results.data(), {1, 0, 0},
                                {plan.outputs, stride, bytes});
    }
  }
  return true;
}

}  // namespace tenfold::cpu
