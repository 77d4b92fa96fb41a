// The ways to group equal items. All give the same results, for at least one item.
#pragma once

#include "cpu/unique/groups.h"

namespace tenfold::cpu {

// For any keys.
void group_by_sort(const ItemKeys& keys, const Window& window, Groups& groups, const Team& team);

// The other two are for keys of one word, where equal keys mean equal items.

// Counts in a table with a slot for each code of the window, of which there are under 2^32, and
// at most 2^16 if positions are wanted.
void group_by_table(const ItemKeys& keys, Window window, Groups& groups, const Team& team);

// Sorts only a digest of the keys. Returns false, having written nothing, if that gives up.
bool group_by_hash(const ItemKeys& keys, double entries_per_item, Groups& groups, const Team& team);

}  // namespace tenfold::cpu
