#include "cpu/sort/sort.h"
#include "cpu/unique/sorted_groups.h"
#include "cpu/unique/strategies.h"

namespace tenfold::cpu {

void group_by_sort(const ItemKeys& keys, const Window& window, Groups& groups, const Team& team) {
  const SortedKeys sorted(keys, window, team);
  const SortedGroups found(sorted, team);
  if (!sorted.holds_keys()) groups.do_without_keys();
  groups.allocate(found.count());

  found.describe(
      data_of<int32_t>(groups.positions),
      [&](int64_t group, int64_t /*head*/, const GroupBlock& block) { groups.put(group, block); });
  if (int64_t* inverse = data_of<int64_t>(groups.inverse)) found.write_inverse(inverse);
}

}  // namespace tenfold::cpu
