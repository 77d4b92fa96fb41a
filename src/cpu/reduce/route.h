// Chooses how a call is done: its route, its loader and its kernels. No choice changes a result.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"

namespace tenfold::cpu {

// The bounds of the small routes, whose scratch is on the stack.
inline constexpr int64_t kSmallOutputs = 64;
inline constexpr int64_t kSmallLength = 248;
inline constexpr int64_t kSmallPlanes = 10;

// A loader that skips or widens in registers reads the input's own type, whatever the recipe
// converts it to. The job then refers to `adapted`, which says so.
Job choose_route(const Plan& plan, const Recipe& recipe, Isa isa, const Tuning& tuning,
                 Recipe& adapted);

}  // namespace tenfold::cpu
