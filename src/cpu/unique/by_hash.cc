#include "cpu/sort/sort.h"
#include "cpu/sort/survey.h"
#include "cpu/unique/digest.h"
#include "cpu/unique/sorted_groups.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

// Stores for each sorted entry, and for the end, how many items the entries before it stand for.
void count_items_before(Segment sorted, const uint32_t* weights, uint32_t* before,
                        const Team& team) {
  team.share(sorted.count, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      __builtin_prefetch(weights + sorted.position(std::min(i + kLookAhead, end - 1)));
      before[i] = weights[sorted.position(i)];
    }
  });
  before[sorted.count] = counts_to_starts(before, sorted.count);
}

}  // namespace

bool group_by_hash(const ItemKeys& keys, double entries_per_item, Groups& groups,
                   const Team& team) {
  const Digest digest(keys, entries_per_item, groups.needs_first(), team);
  if (digest.gave_up()) return false;
  const ItemKeys entries = digest.keys();
  const SortedKeys sorted_entries(
      entries, narrowest_window(entries, find_bounds(entries, team), team), team);
  const Segment sorted = sorted_entries.segment();
  const SortedGroups found(sorted_entries, team);
  groups.allocate(found.count());

  auto* before = reinterpret_cast<uint32_t*>(sorted_entries.spare());
  if (groups.counts || groups.positions) count_items_before(sorted, digest.weights(), before, team);
  // Turns groups of entries into groups of items.
  found.describe(nullptr, [&](int64_t group, int64_t head, GroupBlock& block) {
    if (!sorted_entries.holds_keys()) {
      gather_items(entries, block.first.data(), block.count,
                   reinterpret_cast<std::byte*>(block.keys.data()));
    }
    if (groups.needs_first()) {
      for (int64_t i = 0; i < block.count; ++i) block.first[i] = digest.firsts()[block.first[i]];
    }
    for (int64_t i = 0; groups.counts && i < block.count; ++i) {
      const int64_t begin = std::exchange(head, head + block.sizes[i]);
      block.sizes[i] = before[head] - before[begin];
    }
    groups.put(group, block);
  });

  uint32_t* of_entries = digest.weights();  // which are no longer needed
  if (int64_t* inverse = data_of<int64_t>(groups.inverse)) {
    found.write_inverse(of_entries);
    digest.for_each_item(of_entries,
                         [inverse](int64_t i, const uint32_t* group) { inverse[i] = *group; });
  } else if (int32_t* positions = data_of<int32_t>(groups.positions)) {
    team.share(sorted.count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) of_entries[sorted.position(i)] = before[i];
    });
    digest.for_each_item(
        of_entries, [](int64_t /*i*/, uint32_t* cursor) { return (*cursor)++; },
        list_position(positions));
  }
  return true;
}

}  // namespace tenfold::cpu
