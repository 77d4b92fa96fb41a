// The hashing half of a hash join.
#pragma once

#include "cpu/sparse/backend.h"

namespace tenfold::sparse {

// Drops from a list, which has not been grouped, about 99% of the keys that `other` lacks, and no
// others; or nothing, if a sample shows that most would stay. The table holds bits, not keys, so it
// stays in cache, and duplicates make no chains.
void sieve(KeyList& list, const KeyList& other, const CpuBackend& backend);

}  // namespace tenfold::sparse
