// Memory for calls that are repeated on every step, with arrays of much the same sizes.
#pragma once

#include <cstdint>
#include <memory_resource>

namespace tenfold::cpu {

inline constexpr int64_t kMostCachedBytes = int64_t{512} << 20;

// Keeps the last few large blocks that were freed. malloc would hand them back to the system, and
// faulting them in again takes a quarter to a half of a call's time. The system can still take kept
// huge pages if it runs short. It keeps nothing while address space is limited. Any thread may use
// it, also after a fork.
std::pmr::memory_resource* page_cache();

}  // namespace tenfold::cpu
