#include "cpu/reduce/kernels.h"

#include <bit>

#include "cpu/convert.h"
#include "cpu/copy.h"
#include "reducers/prelude.h"

namespace tenfold::cpu {

void feed_rows_to(const Kernels& kernels, const Recipe& recipe, const Rows& rows, Stack& stack) {
  if (reads_along(kernels, recipe, rows.count, rows.length)) {
    kernels.along_rows(recipe, rows, stack);
    stack.advance(1, rows.length);
  } else if (kernels.scan_rows != nullptr && rows.length >= kLeaf && rows.length <= kMaxScan) {
    kernels.scan_rows(recipe, rows, stack);
    stack.advance(1, rows.length);
  } else {
    kernels.across_rows(recipe, rows, stack);
    stack.advance(divide_up(rows.length, kLeaf), rows.length);
  }
}

States collapse(const Kernels& kernels, const Recipe& recipe, const Stack& stack, int64_t lanes) {
  auto held = static_cast<uint64_t>(stack.leaves);
  States states = stack.level(std::countr_zero(held));
  for (held &= held - 1; held != 0; held &= held - 1) {
    const States left = stack.level(std::countr_zero(held));
    kernels.merge(recipe, left, states, lanes);
    states = left;
  }
  return states;
}

void finish_as(const Kernels& kernels, const Recipe& recipe, size_t result, Isa isa,
               const States& states, const Tallies& tallies, int64_t lanes, std::byte* values,
               std::byte* to) {
  const auto [field, value, dtype] = recipe.result_list[result];
  const bool as_is =
      keeps_bits(dtype, value) && reinterpret_cast<uintptr_t>(to) % sizeof(int64_t) == 0;
  kernels.finish[static_cast<size_t>(field)](recipe, states, tallies, lanes, as_is ? to : values);
  if (!as_is) Converter(dtype, value, isa)(to, values, lanes);
}

}  // namespace tenfold::cpu
