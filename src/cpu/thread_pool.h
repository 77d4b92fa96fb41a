// The library's own threads.
#pragma once

#include "tenfold/context.h"

namespace tenfold::cpu {

// Starts its threads when they are first needed, and again in a forked child. They sleep when idle.
// While it serves one caller, others do their work on their own threads.
Executor& thread_pool();

// Whether the pool has just run, or this has just been asked. Its threads are then awake, or worth
// waking for the calls that are likely to follow.
bool pool_is_in_demand();

}  // namespace tenfold::cpu
