// Chooses a strategy from the keys' range and cardinality, and runs it.
#pragma once

#include "cpu/unique/groups.h"
#include "tenfold/unique.h"

namespace tenfold::cpu {

// Prefers the wanted strategy if that can do the job. Returns the one that did.
detail::UniqueStrategy find_groups(const ItemKeys& keys, detail::UniqueStrategy wanted,
                                   Groups& groups, const Team& team);

}  // namespace tenfold::cpu
