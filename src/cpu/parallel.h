// Shares tasks out between the threads that a context allows.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "cpu/float_mode.h"
#include "cpu/thread_pool.h"

namespace tenfold::cpu {

inline int thread_limit(const Context& context) {
  if (context.threads > 0) return std::min(context.threads, kMaxThreads);
  const int threads =
      context.executor != nullptr ? context.executor->concurrency() : get_num_threads();
  return std::clamp(threads, 1, kMaxThreads);
}

// Calls task(worker, index) for each index below `tasks`, in the default float mode. No two calls
// with the same worker, a number below `workers`, run at once. Tasks must not throw.
template <class Task>
void parallel_for(const Context& context, int workers, int64_t tasks, const Task& task) {
  workers = static_cast<int>(std::min<int64_t>(workers, tasks));
  // Each worker begins with its own number, so that a repeated call finds its data in its cache.
  std::atomic<int64_t> next{workers};
  auto work = [&](int worker) {
    const DefaultFloatMode mode;
    for (int64_t index = worker; index < tasks;) {
      task(worker, index);
      index = tasks > workers ? next.fetch_add(1, std::memory_order_relaxed) : tasks;
    }
  };
  if (workers == 1) return work(0);
  Executor& executor = context.executor != nullptr ? *context.executor : thread_pool();
  executor.run(
      workers, [](void* closure, int worker) { (*static_cast<decltype(work)*>(closure))(worker); },
      &work);
}

}  // namespace tenfold::cpu
