// The threads, memory and instruction set that one call of unique or a sparse function may use.
#pragma once

#include "cpu/isa.h"
#include "cpu/page_cache.h"
#include "cpu/parallel.h"
#include "cpu/scratch.h"
#include "os/memory.h"

namespace tenfold::cpu {

// A range of items, cut into nearly equal parts.
struct Split {
  int64_t begin(int64_t part) const { return count / parts * part + std::min(part, count % parts); }

  int64_t count;
  int64_t parts;
};

struct Team {
  Team(const Context& host, int64_t items_per_thread)
      : context(host), isa(choose_isa(host)), threads(thread_limit(host)), grain(items_per_thread) {
    if (os::uses_the_heap(host.allocator)) context.allocator = page_cache();
  }

  // One part for each thread that the items are worth.
  Split split(int64_t count) const {
    return {count, std::clamp<int64_t>(count / grain, 1, threads)};
  }

  // Calls task(part, begin, end) for each part.
  template <class Task>
  void run(Split split, const Task& task) const {
    parallel_for(context, threads, split.parts, [&](int /*worker*/, int64_t part) {
      task(part, split.begin(part), split.begin(part + 1));
    });
  }

  // Calls task(begin, end) on parts of [0, count).
  template <class Task>
  void share(int64_t count, const Task& task) const {
    run(split(count), [&](int64_t /*part*/, int64_t begin, int64_t end) { task(begin, end); });
  }

  Context context;
  Isa isa;
  int threads;
  int64_t grain;
};

}  // namespace tenfold::cpu
