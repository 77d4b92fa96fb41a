#include "cpu/reduce/found.h"

#include <cstring>

#include "core/filler.h"
#include "cpu/convert.h"
#include "cpu/copy.h"

namespace tenfold::cpu {

void write_found(const Plan& plan, const Recipe& recipe, Isa isa, int64_t first, int64_t count) {
  constexpr int64_t kBatch = 128;
  const AxisSpan kept = plan.kept.span();
  const AxisSpan reduced = plan.reduced.span();
  const Axis& inner = kept.back();
  const int bytes = size_of(recipe.input);
  const int result_bytes = size_of(recipe.results()[0].dtype);
  const Converter cast(recipe.results()[0].dtype, recipe.input, isa);
  const auto nothing = not_found_bytes(recipe);

  std::array<std::byte, kBatch * sizeof(nothing)> elements;
  std::array<std::byte, kBatch * sizeof(nothing)> results;
  for (int64_t run = 0; count > 0; first += run, count -= run) {
    run = std::min({kBatch, count, rest_of_run(kept, first)});
    const std::byte* row = plan.input + offset_of(kept, kInput, first);
    const std::byte* indices = plan.address(1, first);
    with_element_size(bytes, [&](auto size) {
      for (int64_t i = 0; i < run; ++i, row += inner.stride[kInput]) {
        int64_t index = 0;
        std::memcpy(&index, indices + i * inner.stride[kOutput] * plan.targets[1].scale,
                    sizeof(index));
        const std::byte* found =
            index < 0 ? nothing.data() : row + offset_of(reduced, kInput, index);
        std::memcpy(&elements[i * size], found, size);
      }
    });
    cast(results.data(), elements.data(), run);
    matrix_copier(result_bytes, isa)(plan.address(0, first), results.data(), {1, 0, 0},
                                     {run, inner.stride[kOutput] * result_bytes, result_bytes});
  }
}

}  // namespace tenfold::cpu
