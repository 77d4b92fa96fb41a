// Each thread's own state and scratch, for the operations that are no reductions.
#pragma once

#include <new>

#include "cpu/reduce/job.h"
#include "cpu/resources.h"

namespace tenfold::cpu {

// Objects that take their memory from an arena, one for each thread or task.
template <class Worker>
class Workers {
 public:
  // Each is made from an arena, and then these arguments.
  template <class... Arguments>
  Workers(int64_t count, const Context& context, const Arguments&... arguments) {
    Arena sizes(nullptr);
    sizes.take<Worker>(1);
    [[maybe_unused]] const Worker measured(sizes, arguments...);
    bytes_ = sizes.used();
    memory_ = scratch_for(static_cast<int>(count), bytes_, context);
    for (int64_t i = 0; i < count; ++i) {
      Arena arena(memory_.data() + i * bytes_);
      auto* place = arena.take<Worker>(1);
      new (place) Worker(arena, arguments...);
    }
  }

  Worker& operator[](int64_t i) const {
    return *std::launder(reinterpret_cast<Worker*>(memory_.data() + i * bytes_));
  }

 private:
  static_assert(std::is_trivially_destructible_v<Worker>);
  int64_t bytes_;
  Scratch<std::byte> memory_;
};

// The index-th stretch of this length, among `all`.
inline Stretch nth_stretch(int64_t index, int64_t length, int64_t all) {
  return {index * length, std::min(length, all - index * length)};
}

}  // namespace tenfold::cpu
