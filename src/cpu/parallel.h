// Shares tasks out between the threads that a context allows.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>

#include "cpu/copy.h"
#include "cpu/float_mode.h"
#include "cpu/thread_pool.h"

namespace tenfold::cpu {

inline int thread_limit(const Context& context) {
  if (context.threads > 0) return std::min(context.threads, kMaxThreads);
  const int threads =
      context.executor != nullptr ? context.executor->concurrency() : get_num_threads();
  return std::clamp(threads, 1, kMaxThreads);
}

// What a caller has just written is in its own cache, up to 300 ns away. Asked for all at once, it
// reaches another core in the time that one line takes.
template <class... Things>
[[gnu::always_inline]] inline void prefetch_all(const Things&... things) {
  for (const auto bytes : {std::span<const std::byte>(std::as_bytes(std::span(&things, 1)))...}) {
    for (size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at]);
    __builtin_prefetch(&bytes.back());
  }
}

// Calls task(worker, index) for each index below `tasks`, in the default float mode. No two calls
// with the same worker, a number below `workers`, run at once. Tasks must not throw.
template <class Task>
void parallel_for(const Context& context, int workers, int64_t tasks, const Task& task) {
  workers = static_cast<int>(std::min<int64_t>(workers, tasks));
  // Each worker begins with its own number, so that a repeated call finds its data in its cache.
  alignas(kCacheLine) std::atomic<int64_t> next{workers};
  // With a copy of the task, another core finds all that it needs to begin in one place.
  alignas(kCacheLine) auto work = [task, tasks, workers, &next](int worker) {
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
