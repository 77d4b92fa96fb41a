// The domain of a collection: its members share one list of tasks, whatever their sizes.
#pragma once

#include <functional>
#include <span>

#include "cpu/reduce/tuning.h"
#include "tenfold/context.h"

namespace tenfold::cpu {

// Reduces one member, with the threads and memory of this context. It may be called again after it
// has thrown.
using MemberWork = std::function<void(size_t member, const Context& context, const Tuning& tuning)>;

// `bytes` has each member's size. Neighbouring small members make a task together, and one that is
// too large for a task is shared out by its own schedule. If any throw, the first of them does so
// again on the calling thread.
void for_each_member(std::span<const int64_t> bytes, const Context& context,
                     const MemberWork& work);

}  // namespace tenfold::cpu
