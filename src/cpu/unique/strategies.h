// The ways to group equal items. All give the same results, for at least one item.
#pragma once

#include "cpu/unique/groups.h"

namespace tenfold::cpu {

// For any keys.
void group_by_sort(const Keys& keys, const Bounds& bounds, Groups& groups, const Team& team);

// The other two are for keys of one word, where equal keys mean equal items.

// Counts in a table with a slot for each code of the window, of which there are under 2^32.
void group_by_table(const Keys& keys, Window window, Groups& groups, const Team& team);

// Numbers the distinct keys through hash tables, and sorts only those. Gives up, having written
// nothing, if a thread meets more than `most_keys` of them, or if they collide too often.
bool group_by_hash(const Keys& keys, int64_t most_keys, Groups& groups, const Team& team);

}  // namespace tenfold::cpu
