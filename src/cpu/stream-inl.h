// Prefetching for a kernel that reads memory in one stream. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// For the only stream of a Zen 5; see is_zen5.
template <int64_t kBytes>
TENFOLD_INLINE void prefetch_twice(uintptr_t position, int64_t distance) {
  TENFOLD_UNROLL
  for (uintptr_t line = 0; line < kBytes; line += cpu::kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(position + distance + line));
    __builtin_prefetch(reinterpret_cast<const void*>(position + distance + cpu::kPageBytes + line));
  }
}

// For rows that lie back to back, of which kBytes from `position` are about to be read. They make a
// single stream, which cannot keep most processors' memory busy. So while a kernel passes through
// one window of memory, it fetches the next window as four streams.
template <int64_t kBytes>
TENFOLD_INLINE void prefetch_stream(uintptr_t position) {
  if (cpu::is_zen5) return prefetch_twice<kBytes>(position, 4 * cpu::kPageBytes);
  constexpr uintptr_t kWindow = 64 * 1024;
  constexpr uintptr_t kQuarter = kWindow / 4;
  const uintptr_t next = (position | (kWindow - 1)) + 1 + position % kWindow / 4;
  for (uintptr_t line = 0; line < (kBytes + 3) / 4; line += cpu::kCacheLine) {
    for (uintptr_t quarter = 0; quarter < kWindow; quarter += kQuarter) {
      __builtin_prefetch(reinterpret_cast<const void*>(next + quarter + line), 0, 2);
    }
  }
}

}  // namespace tenfold::HWY_NAMESPACE
