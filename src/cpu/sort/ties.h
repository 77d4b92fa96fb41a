// Finishes a sort whose records held only the top of each key.
#pragma once

#include "cpu/sort/records.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Sorts and splits the runs of the segment until each is one group of equal items. The items of a
// run are known to agree in the words before `word`. `spare` has room for as many records.
void break_ties(const ItemKeys& keys, int64_t word, Segment segment, Record* spare,
                const Team& team);

}  // namespace tenfold::cpu
