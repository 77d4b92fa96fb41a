// The CPU back end of the fingerprint.
#pragma once

#include "core/shard.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// What a shard that is not empty adds to the fingerprint's sum.
uint64_t shard_sum(const Shard& shard, uint64_t seed, const Context& context,
                   const Tuning& tuning = {});

}  // namespace tenfold::cpu
