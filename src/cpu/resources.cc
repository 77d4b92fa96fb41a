#include "cpu/resources.h"

#include "cpu/convert.h"
#include "cpu/page_cache.h"
#include "cpu/parallel.h"
#include "os/memory.h"

namespace tenfold::cpu {

void convert_array(std::byte* to, DType dtype, const Operand& from, const Context& context) {
  if (from.count == 0) return;
  const Isa isa = choose_isa(context);
  const int size = size_of(from.dtype);
  const Dims strides = row_major_strides(from.shape, size);
  Scratch<std::byte> gathered;
  if (strides != from.strides) {
    gathered = Scratch<std::byte>(from.count * size, context);
    Box box;
    for (size_t i = 0; i < strides.size(); ++i)
      box.add({from.shape[i], strides[i], from.strides[i]});
    box.copy(size, isa, gathered.data(), from.data);
  }
  const DefaultFloatMode mode;
  const Converter convert(dtype, from.dtype, isa);
  convert(to, gathered.data() != nullptr ? gathered.data() : from.data, from.count);
}

int threads_for(double cycles, const Context& context) {
  constexpr double kCyclesPerThread = 12000;
  if (cycles < 2 * kCyclesPerThread) return 1;
  return static_cast<int>(std::min<double>(cycles / kCyclesPerThread, thread_limit(context)));
}

Scratch<std::byte> scratch_for(int threads, int64_t bytes, const Context& context) {
  if (bytes == 0) return {};
  const int64_t all = std::min(bytes, INT64_MAX / 2 / threads) * threads;  // too much either way
  const bool is_kept = all >= int64_t{kLargeResultBytes} && os::uses_the_heap(context.allocator);
  return {all, {.allocator = is_kept ? page_cache() : context.allocator}};
}

}  // namespace tenfold::cpu
