#include "cpu/reduce/domain/collection.h"

#include "cpu/parallel.h"
#include "cpu/resources.h"

namespace tenfold::cpu {
namespace {

// Setting a call up takes as long as reading this much.
constexpr int64_t kBytesPerCall = 8 * kKiB;
constexpr int64_t kMostBytes = int64_t{1} << 40;  // broadcast axes can count far past any memory
constexpr int64_t kTasksPerWorker = 16;
// The call's allocator is for the calling thread alone, so each worker gets this much beforehand.
// A member that needs more is left for that thread.
constexpr int64_t kWorkerBytes = 1024 * kKiB;

// A small member of a large collection is in no cache, though its size suggests that it is.
Tuning tuning_for(int64_t all_bytes, int workers) {
  Tuning tuning;
  if (all_bytes >= workers * tuning.cached_bytes) {
    tuning.small_bytes = 16 * kKiB;
    tuning.cached_bytes = 16 * kKiB;
  }
  if (all_bytes > tuning.last_level_bytes) tuning.last_level_bytes = 0;
  return tuning;
}

}  // namespace

void for_each_member(std::span<const int64_t> bytes, const Context& context,
                     const MemberWork& work) {
  const int64_t members = std::ssize(bytes);
  const auto effort_of = [&](int64_t i) { return std::min(bytes[i], kMostBytes) + kBytesPerCall; };
  int64_t effort = 0;
  for (int64_t i = 0; i < members; ++i) effort = std::min(effort + effort_of(i), INT64_MAX / 2);
  const auto workers = static_cast<int>(
      std::clamp<int64_t>(effort / kTuning.bytes_per_worker, 1, thread_limit(context)));
  const Tuning tuning = tuning_for(effort - members * kBytesPerCall, workers);
  const int64_t share = effort / workers / kTasksPerWorker;
  const int64_t most = std::max(share, 4 * kTuning.bytes_per_worker);

  const Scratch<bool> is_left(members, context);  // for the calling thread
  const Scratch<int64_t> starts(members + 1, context);
  int64_t tasks = 0;
  for (int64_t i = 0, held = share; i < members; ++i) {
    is_left[i] = workers == 1 || effort_of(i) > most;
    if (is_left[i]) continue;
    if (held >= share) starts[tasks++] = i, held = 0;
    held += effort_of(i);
  }
  starts[tasks] = members;

  if (tasks > 0) {
    const Scratch<std::byte> memory = scratch_for(workers, kWorkerBytes, context);
    parallel_for(context, workers, tasks, [&](int worker, int64_t task) {
      for (int64_t i = starts[task]; i < starts[task + 1]; ++i) {
        if (is_left[i]) continue;
        std::pmr::monotonic_buffer_resource own(memory.data() + worker * kWorkerBytes, kWorkerBytes,
                                                std::pmr::null_memory_resource());
        try {
          work(i, {.threads = 1, .allocator = &own, .isa = context.isa}, tuning);
        } catch (const std::exception&) {
          is_left[i] = true;
        }
      }
    });
  }
  for (int64_t i = 0; i < members; ++i) {
    if (is_left[i]) work(i, context, tuning);
  }
}

}  // namespace tenfold::cpu
