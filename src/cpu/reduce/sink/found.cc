#include "cpu/reduce/sink/found.h"

#include <cstring>

#include "core/filler.h"
#include "cpu/convert.h"
#include "cpu/copy.h"

namespace tenfold::cpu {

void find_values(const Plan& plan, const Recipe& recipe, Isa isa, Stretch outputs, int64_t count,
                 const int64_t* indices, std::byte* to) {
  constexpr int64_t kBatch = 256;
  const AxisSpan reduced = plan.reduced.span();
  const int64_t stride = reduced[0].stride[kInput];
  const DType dtype = recipe.results()[0].dtype;
  const Converter cast(dtype, recipe.input, isa);
  const auto nothing = not_found_bytes(recipe);
  // An index is -1 if everything was skipped, or if its group is empty.
  const bool is_simple = reduced.size() == 1 && !recipe.skips() && plan.groups == nullptr;

  std::array<const std::byte*, kBatch> found;
  std::array<std::byte, kBatch * sizeof(nothing)> elements;
  for (int64_t done = 0; done < count; done += kBatch, indices += kBatch) {
    const int64_t batch = std::min(kBatch, count - done);
    for (int64_t i = 0, listed = 0; i < batch; i += listed) {
      const int64_t skipped = (done + i) % outputs.length;
      listed = std::min(batch - i, outputs.length - skipped);
      list_offsets(plan.kept_as_read(), kInput, outputs.begin + skipped, listed, plan.input,
                   &found[i], 1);
    }
    for (int64_t i = 0; i < batch && !is_simple; ++i) {
      found[i] =
          indices[i] < 0 ? nothing.data() : found[i] + offset_of(reduced, kInput, indices[i]);
    }
    with_element_size(size_of(recipe.input), [&, step = is_simple ? stride : 0](auto size) {
      for (int64_t i = 0; i < batch; ++i) {
        std::memcpy(&elements[i * size], found[i] + indices[i] * step, size);
      }
    });
    cast(to + done * size_of(dtype), elements.data(), batch);
  }
}

}  // namespace tenfold::cpu
