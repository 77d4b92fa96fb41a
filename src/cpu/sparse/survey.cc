// One pass over an operand's indices checks their range, makes their offsets and finds their order.
#include "cpu/sparse/backend.h"
#include "reducers/scalar_lanes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sparse/survey.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/lanes-inl.h"

namespace tenfold::sparse {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<uint64_t, 8>;
using Vector = hn::Vec<Words>;

constexpr int kLanes = static_cast<int>(hn::MaxLanes(Words()));
constexpr int kStep = 8;  // entries: a cache line of each row, since rows may evict each other
constexpr int64_t kPrefetchBytes = 512;

template <class Index>
HWY_INLINE Vector load_indices(const Index* from) {
  const hn::RebindToSigned<Words> wide;
  if constexpr (sizeof(Index) == 8) {
    return hn::BitCast(Words(), hn::LoadU(wide, from));
  } else {
    return hn::BitCast(Words(), hn::PromoteTo(wide, hn::LoadU(hn::Rebind<Index, Words>(), from)));
  }
}

template <bool kNarrow>
HWY_INLINE Vector product(Vector a, Vector b) {
  return kNarrow ? tenfold::HWY_NAMESPACE::multiply_low_halves(Words(), a, b)
                 : tenfold::HWY_NAMESPACE::multiply_lanes(Words(), a, b);
}

// For whole steps, in rows that are arrays. Returns whether all indices are in range.
template <class Index, bool kNarrow>
bool write_steps(const Coordinates& coordinates, int64_t begin, int64_t count, int64_t* keys) {
  const int rank = coordinates.rank;
  Vector faults = hn::Zero(Words());  // in the sign bits
  for (int64_t i = 0; i < count; i += kStep) {
    Vector offsets[kStep / kLanes];
    for (Vector& offset : offsets) offset = hn::Zero(Words());
    for (int dim = 0; dim < rank; ++dim) {
      const IndexRow& row = coordinates.rows[dim];
      const Index* from = reinterpret_cast<const Index*>(row.data) + begin + i;
      __builtin_prefetch(
          reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(from) + kPrefetchBytes));
      const Vector size = hn::Set(Words(), row.size);
      for (int k = 0; k < kStep / kLanes; ++k) {
        const Vector index = load_indices(from + k * kLanes);
        faults = hn::Or(faults, hn::Or(index, hn::Not(hn::Sub(index, size))));
        offsets[k] = hn::Add(product<kNarrow>(offsets[k], size), index);
      }
    }
    for (int k = 0; k < kStep / kLanes; ++k) {
      hn::StoreU(offsets[k], Words(), reinterpret_cast<uint64_t*>(keys) + i + k * kLanes);
    }
  }
  return hn::AllTrue(Words(), hn::Eq(hn::ShiftRight<63>(faults), hn::Zero(Words())));
}

using WriteSteps = bool (*)(const Coordinates&, int64_t, int64_t, int64_t*);

// Null unless every row is an array.
WriteSteps choose_loop(const Coordinates& coordinates) {
  double cells = 1;
  for (int dim = 0; dim < coordinates.rank; ++dim) {
    if (!coordinates.rows[dim].is_array()) return nullptr;
    cells *= static_cast<double>(coordinates.rows[dim].size);
  }
  const bool narrow = cells <= UINT32_MAX;
  if (coordinates.rows[0].bytes == 4) {
    return narrow ? write_steps<int32_t, true> : write_steps<int32_t, false>;
  }
  return narrow ? write_steps<int64_t, true> : write_steps<int64_t, false>;
}

Order order_of(int64_t before, const int64_t* keys, int64_t count) {
  // The sign bits of these collect the answers. The very first key may lie 2^63 above `before`, so
  // it is compared rather than subtracted.
  int64_t falls = keys[0] < before ? -1 : 0;
  int64_t stalls = keys[0] <= before ? -1 : 0;
  for (int64_t i = 1; i < count; ++i) {
    falls |= keys[i] - keys[i - 1];
    stalls |= keys[i] - keys[i - 1] - 1;
  }
  return falls < 0 ? Order::kAny : stalls < 0 ? Order::kAscending : Order::kDistinct;
}

Survey survey_range(const Coordinates& coordinates, int64_t begin, int64_t end, int64_t* keys) {
  const WriteSteps write = choose_loop(coordinates);
  Order order = Order::kDistinct;
  int64_t before = begin > 0 ? coordinates.offset(begin - 1) : -1;
  cpu::Block<int64_t> unkept;
  for (; begin < end; begin += cpu::kBlock) {
    const int64_t count = std::min(cpu::kBlock, end - begin);
    int64_t* block = keys != nullptr ? keys + begin : unkept.data();
    int64_t done = count / kStep * kStep;
    if (write == nullptr || !write(coordinates, begin, done, block)) done = 0;
    for (; done < count; ++done) {
      block[done] = coordinates.offset(begin + done);
      if (block[done] == Coordinates::kOutOfRange) return {begin + done, Order::kAny};
    }
    if (order != Order::kAny) order = std::min(order, order_of(before, block, count));
    before = block[count - 1];
  }
  return {coordinates.count, order};
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace tenfold::sparse
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace tenfold::sparse {

Survey CpuBackend::survey(const Coordinates& coordinates, int64_t* keys) const {
  const auto survey_part = TENFOLD_FOR_ISA(team.isa, survey_range);
  std::atomic<int64_t> fault{coordinates.count};
  std::atomic<Order> order{Order::kDistinct};
  team.share(coordinates.count, [&](int64_t begin, int64_t end) {
    const Survey part = survey_part(coordinates, begin, end, keys);
    lower(fault, part.fault);
    lower(order, part.order);
  });
  return {fault, order};
}

}  // namespace tenfold::sparse
#endif
