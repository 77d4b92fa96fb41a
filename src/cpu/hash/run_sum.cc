#include "cpu/hash/run_sum.h"

#include <algorithm>
#include <cstring>

#include "cpu/copy.h"
#include "reducers/prelude.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/hash/run_sum.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#define TENFOLD_TARGET HWY_NAMESPACE
#include "cpu/lanes-inl.h"
#include "reducers/modular-inl.h"

namespace tenfold::HWY_NAMESPACE {
namespace {

using V = Along<uint64_t>;  // two words to a lane
using Residue = Scalar<uint64_t>;

constexpr int64_t kBytesPerPage = kPageWords * kWordBytes;
constexpr int64_t kBytesPerCarry = kProductsPerSum / 2 * kVectorBytes;
constexpr int64_t kPrefetchBytes = 1024;
// Pages from distant places take turns, and share their keys. More would not fit in registers.
// With AVX-512, two come from memory faster than four.
constexpr int kPages = kVectorBytes == 64 ? 2 : 4;

// Adds the vector at `from` and at each further `spacing`. Their first word is in this column.
template <int kCount>
TENFOLD_INLINE void add_vectors(Array<KeyedSum<V>, kCount>& sums, const cpu::KeyTable& table,
                                int64_t column, const std::byte* from, int64_t spacing) {
  const auto* low = reinterpret_cast<const std::byte*>(&table.low[column]);
  const auto* high = reinterpret_cast<const std::byte*>(&table.high[column]);
  V even_low = V::load(low);
  V even_high = V::load(high);
  V odd_low = V::load(low + kWordBytes);
  V odd_high = V::load(high + kWordBytes);
  TENFOLD_UNROLL
  for (int i = 0; i < kCount; ++i) {
    V words = V::load(from + i * spacing);
    sums[i].add(words, even_low, even_high);
    sums[i].add(shift_right<32>(words), odd_low, odd_high);
    settle(sums[i].low, sums[i].high);
  }
}

TENFOLD_INLINE Residue page_term(const KeyedSum<V>& sum, uint64_t page_key) {
  const V::Tag d;
  const Residue top{hn::GetLane(hn::SumOfLanes(d, sum.top.raw))};
  const Residue rest{hn::GetLane(hn::SumOfLanes(d, sum.rest().raw))};
  return times_key(add_modulo(shift_modulo<2 * kLimbBits>(top), rest), page_key);
}

// kPages whole pages, `gap` pages apart.
Residue sum_pages(const cpu::KeyTable& table, const std::byte* from, int64_t page, int64_t gap) {
  const int64_t spacing = gap * kBytesPerPage;
  Array<KeyedSum<V>, kPages> sums{};
  for (int64_t begin = 0; begin < kBytesPerPage; begin += kBytesPerCarry) {
    TENFOLD_UNROLL
    for (int64_t step = 0; step < kBytesPerCarry; step += kVectorBytes) {
      const int64_t at = begin + step;
      for (int i = 0; i < kPages && step % cpu::kCacheLine == 0; ++i) {
        __builtin_prefetch(from + i * spacing + at + kPrefetchBytes);
      }
      add_vectors(sums, table, at / kWordBytes, from + at, spacing);
    }
    TENFOLD_UNROLL
    for (int i = 0; i < kPages; ++i) sums[i].carry();
  }
  Residue total{0};
  TENFOLD_UNROLL
  for (int i = 0; i < kPages; ++i) {
    total = add_modulo(total, page_term(sums[i], table.keys.page(page + i * gap)));
  }
  return total;
}

// Bytes within one page. Zeros stand for the rest of a word or a vector.
Residue sum_part(const cpu::KeyTable& table, const std::byte* from, int64_t position,
                 int64_t bytes) {
  Array<KeyedSum<V>, 1> sum{};
  int64_t skew = position % kWordBytes;
  int64_t column = position % kBytesPerPage / kWordBytes;
  for (int64_t pending = 0; bytes > 0; column += kVectorBytes / kWordBytes, skew = 0) {
    const int64_t taken = std::min(bytes, kVectorBytes - skew);
    if (taken == kVectorBytes) [[likely]] {
      __builtin_prefetch(from + kPrefetchBytes);
      add_vectors(sum, table, column, from, 0);
    } else {
      std::byte padded[kVectorBytes] = {};
      std::memcpy(padded + skew, from, static_cast<size_t>(taken));
      add_vectors(sum, table, column, padded, 0);
    }
    from += taken;
    bytes -= taken;
    if (++pending % (kProductsPerSum / 2) == 0 || bytes == 0) sum[0].carry();
  }
  return page_term(sum[0], table.keys.page(position / kBytesPerPage));
}

uint64_t sum_run(const cpu::KeyTable& table, const std::byte* from, int64_t position,
                 int64_t bytes) {
  Residue total{0};
  for (int64_t done = 0; bytes > 0; from += done, position += done, bytes -= done) {
    const int64_t gap = position % kBytesPerPage == 0 ? bytes / kBytesPerPage / kPages : 0;
    for (int64_t i = 0; i < gap; ++i) {
      total = add_modulo(
          total, sum_pages(table, from + i * kBytesPerPage, position / kBytesPerPage + i, gap));
    }
    done = gap * kPages * kBytesPerPage;
    if (done > 0) continue;
    done = std::min(bytes, kBytesPerPage - position % kBytesPerPage);
    total = add_modulo(total, sum_part(table, from, position, done));
  }
  return total.value;
}

}  // namespace
}  // namespace tenfold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold {

const cpu::KeyTable& cpu::KeyTable::unseeded() {
  static constexpr KeyTable kTable(0);
  return kTable;
}

cpu::RunSum cpu::run_summer(Isa isa) { return TENFOLD_FOR_ISA(isa, sum_run); }

}  // namespace tenfold
#endif
