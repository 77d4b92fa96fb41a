// The threads, memory and kernels that one call may use.
#pragma once

#include <utility>

#include "cpu/copy.h"
#include "cpu/parallel.h"
#include "cpu/unique/batches.h"
#include "cpu/unique/kernels.h"
#include "cpu/unique/page_cache.h"
#include "tenfold/tensor.h"

namespace tenfold::cpu {

// An array that is not initialised. Only the calling thread may make one.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(int64_t count, const Context& context)
      : buffer_(static_cast<size_t>(count) * sizeof(T), context.allocator) {}

  T* data() const { return reinterpret_cast<T*>(buffer_.data()); }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  Buffer buffer_;
};

// Loops hand each other this many items at a time, through arrays that stay in the nearest cache.
inline constexpr int64_t kBlock = 256;

template <class T>
using Block = std::array<T, kBlock>;

template <class Visit>
void for_each_block(int64_t begin, int64_t end, const Visit& visit) {
  for (; begin < end; begin += kBlock) visit(begin, std::min(kBlock, end - begin));
}

// How many steps before a random access its prefetch comes.
inline constexpr int64_t kLookAhead = 32;

// Stores at the end of one of many lists: too many for the processor to prefetch by itself.
template <class T>
void append(T* place, T value) {
  *place = value;
  __builtin_prefetch(reinterpret_cast<const char*>(place) + kCacheLine, 1);
}

// A range of items, cut into nearly equal parts.
struct Split {
  int64_t begin(int64_t part) const { return count / parts * part + std::min(part, count % parts); }

  int64_t count;
  int64_t parts;
};

struct Team {
  Team(const Context& host, int64_t items_per_thread)
      : context(host),
        isa(choose_isa(host)),
        kernels(key_kernels(isa)),
        threads(thread_limit(host)),
        grain(items_per_thread) {
    if (host.allocator == nullptr &&
        std::pmr::get_default_resource() == std::pmr::new_delete_resource()) {
      context.allocator = page_cache();
    }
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
  const KeyKernels& kernels;
  int threads;
  int64_t grain;
};

// Merges what bound(begin, end) gives for parts of [0, count).
template <class Bound>
Bounds merge_bounds(int64_t count, const Team& team, const Bound& bound) {
  const Split split = team.split(count);
  if (split.parts == 1) return bound(0, count);
  const Scratch<Bounds> parts(split.parts, team.context);
  team.run(split,
           [&](int64_t part, int64_t begin, int64_t end) { parts[part] = bound(begin, end); });
  for (int64_t part = 1; part < split.parts; ++part) parts[0].merge(parts[part]);
  return parts[0];
}

// Replaces each count by the sum of those before it, and returns the sum of all.
template <class T>
T counts_to_starts(T* counts, int64_t size) {
  T total = 0;
  for (int64_t i = 0; i < size; ++i) total += std::exchange(counts[i], total);
  return total;
}

}  // namespace tenfold::cpu
