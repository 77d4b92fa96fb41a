// The steps of a reduction on a device, which dense and grouped calls share.
#pragma once

#include "gpu/schedule.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// A job for all of the plan's outputs.
ReduceJob begin_job(Session& session, const Plan& plan, const Recipe& recipe);

void run_passes(Session& session, const Plan& plan, const Recipe& recipe, ReduceJob job);

// Brings the results that the kernels have left in scratch to their places.
void cast_results(Session& session, const Plan& plan, const Recipe& recipe, const ReduceJob& job);
void fetch_found(Session& session, const Plan& plan, const Recipe& recipe, const Indexer& reduced);

// Waits for the device only if the recipe refuses NaNs.
bool has_met_nan(Session& session, const ReduceJob& job);

}  // namespace tenfold::gpu
