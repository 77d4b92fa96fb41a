#include "cpu/unique/choice.h"

#include "cpu/sort/records.h"
#include "cpu/sort/survey.h"
#include "cpu/unique/digest.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {
namespace {

using enum detail::UniqueStrategy;

// Beyond these, nearly every access misses the cache, and the sort's orderly passes win.
constexpr int64_t kMostSlots = int64_t{1} << 21;
constexpr int64_t kMostCursors = int64_t{1} << 16;  // each writes positions to a line of its own

bool keys_decide_equality(const ItemKeys& keys, const Bounds& bounds) {
  const KeyFormat& format = keys.format;
  const bool has_no_nan =
      format.item_bytes == format.part_bytes && bounds.greatest < format.nan_key;
  return format.words == 1 && (format.equal_nan || has_no_nan);
}

// How short a digest must be to beat the sort, or 0 if none would.
double worthwhile_digest(const ItemKeys& keys, const Window& window, const Request& request,
                         const Team& team) {
  if (keys.count < team.grain) return 0;
  // The sort must look keys up again if they are too wide for its records.
  const bool is_wide = !RecordLayout(keys.count).fit(window).is_exact();
  if (request.positions) return is_wide ? 1.0 / 16 : 0;
  return is_wide ? 1.0 / 2 : 1.0 / 8;
}

}  // namespace

detail::UniqueStrategy find_groups(const ItemKeys& keys, detail::UniqueStrategy wanted,
                                   Groups& groups, const Team& team) {
  if (keys.count == 0) {
    groups.allocate(0);
    return wanted;
  }
  const Bounds bounds = find_bounds(keys, team);
  const Window window = narrowest_window(keys, bounds, team);
  if (wanted != kSort && keys_decide_equality(keys, bounds)) {
    int64_t slots = groups.request().positions ? kMostCursors : kMostSlots;
    if (wanted != kTable) slots = std::min(slots, keys.count);
    if (wanted != kHash && window.last_code < static_cast<uint64_t>(slots)) {
      group_by_table(keys, window, groups, team);
      return kTable;
    }
    const double length =
        wanted == kHash ? 1 : worthwhile_digest(keys, window, groups.request(), team);
    const bool may_hash = length > 0 && keys.count <= Digest::kMostItems;
    if (may_hash && group_by_hash(keys, length, groups, team)) return kHash;
  }
  group_by_sort(keys, window, groups, team);
  return kSort;
}

}  // namespace tenfold::cpu
