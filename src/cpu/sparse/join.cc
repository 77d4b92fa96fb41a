// Finds the keys that two lists share: by merging, by galloping, or by hashing first.
#include "cpu/sparse/merge.h"
#include "cpu/sparse/sieve.h"

namespace tenfold::sparse {
namespace {

using detail::Strategy;

constexpr int64_t kGallopRatio = 16;   // of the longer list's length to the shorter's
constexpr int64_t kSortRatio = 16;     // of an ordered list's length to one that is quicker sorted
constexpr int64_t kLeastHashed = 128;  // keys in both lists

// A cut before each part, and one at the end.
cpu::Scratch<Cut> cut_up(cpu::Split split, const KeyList& a, const KeyList& b,
                         const Context& context) {
  cpu::Scratch<Cut> cuts(split.parts + 1, context);
  cuts[0] = {0, 0};
  for (int64_t k = 1; k <= split.parts; ++k) {
    cuts[k] =
        no_earlier(cut_after(split.begin(k), a.keys, b.keys, {a.count, b.count}), cuts[k - 1]);
  }
  return cuts;
}

Columns merge(const KeyList& a, const KeyList& b, const CpuBackend& backend) {
  const cpu::Split parts = backend.team.split(a.count + b.count);
  const cpu::Split split{parts.count, parts.parts * kLanes};
  const Pieces pieces(std::min(a.count, b.count), split.parts, backend);
  const auto room_at = [&](Cut cut) { return pieces.room(std::min(cut.first, cut.second)); };
  const cpu::Scratch<Cut> all_cuts = cut_up(split, a, b, backend.team.context);
  backend.team.run(parts, [&](int64_t part, int64_t /*begin*/, int64_t /*end*/) {
    const Cut* cuts = &all_cuts[part * kLanes];
    std::array<Lane, kLanes> lanes;
    for (int k = 0; k < kLanes; ++k) lanes[k] = {cuts[k], cuts[k + 1], room_at(cuts[k])};
    merge_lanes(a.keys, b.keys, lanes);
    for (int k = 0; k < kLanes; ++k)
      pieces.close(part * kLanes + k, room_at(cuts[k]), lanes[k].out);
  });
  return pieces.collect();
}

Columns gallop(const KeyList& few, const KeyList& many, const CpuBackend& backend) {
  return select_pairs(few.count, backend, [&](int64_t begin, int64_t end, Pair* out) {
    const int64_t gap = many.count / std::max<int64_t>(few.count, 1) + 1;
    for (int64_t i = begin, j = 0; i < end; ++i) {
      const int64_t key = few.keys[i];
      int64_t leap = gap;
      for (; leap < many.count - j && many.keys[j + leap - 1] < key; leap *= 2) j += leap;
      j +=
          bisect(std::min(leap, many.count - j), [&](int64_t k) { return many.keys[j + k] < key; });
      if (j < many.count && many.keys[j] == key) *out++ = {i, j};
    }
    return out;
  });
}

// Hashing pays by leaving less to sort.
bool is_worth_hashing(const KeyList& a, const KeyList& b, bool keeps_b) {
  const auto is_costly = [](const KeyList& list, const KeyList& other) {
    return list.order == Order::kAny && list.count * kSortRatio > other.count;
  };
  return a.count + b.count >= kLeastHashed && (is_costly(a, b) || (!keeps_b && is_costly(b, a)));
}

}  // namespace

Columns CpuBackend::join(KeyList& a, KeyList& b, bool keeps_b) const {
  if (strategy == Strategy::kAutomatic && is_worth_hashing(a, b, keeps_b))
    strategy = Strategy::kHash;
  if (strategy == Strategy::kHash) {
    // The shorter list makes the first table, and what is left of the longer makes the second.
    const bool a_first = keeps_b || a.count > b.count;
    sieve(a_first ? a : b, a_first ? b : a, *this);
    if (!keeps_b) sieve(a_first ? b : a, a_first ? a : b, *this);
  }
  group(a, 1);
  group(b, 1);
  const bool is_lopsided = std::min(a.count, b.count) * kGallopRatio < std::max(a.count, b.count);
  if (strategy == Strategy::kAutomatic)
    strategy = is_lopsided ? Strategy::kGallop : Strategy::kMerge;
  if (strategy == Strategy::kMerge || (strategy == Strategy::kHash && !is_lopsided)) {
    return merge(a, b, *this);
  }
  if (a.count <= b.count) return gallop(a, b, *this);
  Columns found = gallop(b, a, *this);
  std::swap(found.first, found.second);
  return found;
}

}  // namespace tenfold::sparse
