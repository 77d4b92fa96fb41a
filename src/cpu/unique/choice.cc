#include "cpu/unique/choice.h"

#include "cpu/unique/dictionary.h"
#include "cpu/unique/sort.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

using enum detail::UniqueStrategy;

// Beyond these, nearly every access misses the cache, and the sort's orderly passes win.
constexpr int64_t kMostSlots = int64_t{1} << 22;
constexpr int64_t kMostHashedKeys = int64_t{1} << 16;
constexpr int64_t kMostCursors = int64_t{1} << 16;  // each writes positions to a line of its own

// Hashing pays only if each thread meets its keys this often.
constexpr int64_t kItemsPerHashedKey = 16;

bool keys_decide_equality(const Keys& keys, const Bounds& bounds) {
  const KeyFormat& format = keys.format;
  const bool has_no_nan =
      format.item_bytes == format.part_bytes && bounds.greatest < format.nan_key;
  return format.words == 1 && (format.equal_nan || has_no_nan);
}

int64_t most_slots(const Keys& keys, const Request& request) {
  return std::min(keys.count, request.positions ? kMostCursors : kMostSlots);
}

// Zero unless a sample suggests that the keys will fit with room to spare.
int64_t most_hashed_keys(const Keys& keys, const Team& team) {
  const int64_t per_thread = keys.count / team.split(keys.count).parts;
  const int64_t most = std::min(per_thread / kItemsPerHashedKey, kMostHashedKeys);
  return most >= kBlock && 2 * estimate_distinct(keys, team) <= most ? most : 0;
}

}  // namespace

detail::UniqueStrategy find_groups(const Keys& keys, detail::UniqueStrategy wanted, Groups& groups,
                                   const Team& team) {
  if (keys.count == 0) {
    groups.allocate(0);
    return wanted;
  }
  const Bounds bounds = find_bounds(keys, team);
  if (wanted != kSort && keys_decide_equality(keys, bounds)) {
    const Window window(bounds);
    const int64_t slots = wanted == kTable ? kMostSlots : most_slots(keys, groups.request());
    if (wanted != kHash && window.last_code < static_cast<uint64_t>(slots)) {
      group_by_table(keys, window, groups, team);
      return kTable;
    }
    const int64_t most_keys =
        wanted == kHash ? std::min(keys.count, kMostHashedKeys) : most_hashed_keys(keys, team);
    if (most_keys > 0 && group_by_hash(keys, most_keys, groups, team)) return kHash;
  }
  group_by_sort(keys, bounds, groups, team);
  return kSort;
}

}  // namespace tenfold::cpu
