// Finds the keys that two lists share: by merging, by galloping, or by hashing first.
#include "cpu/sparse/pieces.h"
#include "cpu/sparse/sieve.h"

namespace tenfold::sparse {
namespace {

using detail::Strategy;

// Each step of a merge waits for the last one's load, so a thread takes turns between several.
constexpr int kLanes = 3;

constexpr int64_t kGallopRatio = 16;   // of the longer list's length to the shorter's
constexpr int64_t kSortRatio = 16;     // of an ordered list's length to one that is quicker sorted
constexpr int64_t kLeastHashed = 128;  // keys in both lists

using Cut = Pair;  // places in both lists

// After about so many keys of the merged lists, and never between equal ones.
Cut cut_after(int64_t keys, const KeyList& a, const KeyList& b) {
  const int64_t least = std::max<int64_t>(0, keys - b.count);
  const int64_t i = least + bisect(std::min(keys, a.count) - least, [&](int64_t step) {
                      return a.keys[least + step] <= b.keys[keys - least - step - 1];
                    });
  const int64_t j = keys - i;
  return {i, j + (i > 0 && j < b.count && a.keys[i - 1] == b.keys[j])};
}

// A cut before each part, and one at the end. They never step back, even if the keys do.
cpu::Scratch<Cut> cut_up(cpu::Split split, const KeyList& a, const KeyList& b,
                         const Context& context) {
  cpu::Scratch<Cut> cuts(split.parts + 1, context);
  cuts[0] = {0, 0};
  for (int64_t k = 1; k <= split.parts; ++k) {
    const Cut cut = cut_after(split.begin(k), a, b);
    cuts[k] = {std::max(cut.first, cuts[k - 1].first), std::max(cut.second, cuts[k - 1].second)};
  }
  return cuts;
}

struct Lane {
  Cut at;
  Cut end;
  Pair* out;
};

// No branch and no store's address depends on the keys, so no step waits for another lane's.
template <size_t... kLane>
[[gnu::noinline]] void advance(const int64_t* a, const int64_t* b, Lane* lanes,
                               std::index_sequence<kLane...> /*lanes*/) {
  std::array at{lanes[kLane].at...};
  while (const int64_t steps = std::min({kMarks, lanes[kLane].end.first - at[kLane].first...,
                                         lanes[kLane].end.second - at[kLane].second...})) {
    std::array<std::array<Pair, kMarks>, sizeof...(kLane)> trail;
    std::array<uint64_t, sizeof...(kLane)> marks{};
    for (int64_t step = 0; step < steps; ++step) {
      const auto take_step = [&](size_t lane) {
        auto& [i, j] = at[lane];
        const int64_t x = a[i];
        const int64_t y = b[j];
        trail[lane][step] = {i, j};
        marks[lane] = 2 * marks[lane] + (x == y);
        i += x <= y;
        j += y <= x;
      };
      (take_step(kLane), ...);
    }
    (for_each_mark(marks[kLane], steps,
                   [&](int step) { *lanes[kLane].out++ = trail[kLane][step]; }),
     ...);
  }
  ((lanes[kLane].at = at[kLane]), ...);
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
    advance(a.keys, b.keys, lanes.data(), std::make_index_sequence<kLanes>());
    for (int k = 0; k < kLanes; ++k) {
      advance(a.keys, b.keys, &lanes[k], std::index_sequence<0>());
      pieces.close(part * kLanes + k, room_at(cuts[k]), lanes[k].out);
    }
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
