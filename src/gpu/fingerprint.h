// The GPU back end of the fingerprint.
#pragma once

#include "core/shard.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// What a shard that is not empty adds to the fingerprint's sum. It waits for the device.
uint64_t shard_sum(Session& session, const Shard& shard, uint64_t seed);

// The first pass of the ordered hash of long, contiguous rows: leaves `job` reading its states.
void sum_rows(Session& session, int64_t row_bytes, ReduceJob& job);

// How many groups of threads that takes.
int64_t groups_for_rows(int64_t rows, int64_t row_bytes, const Tuning& tuning);

}  // namespace tenfold::gpu
