#include "cpu/reduce/fold/tree.h"

#include <cstring>

namespace tenfold::cpu {

void copy_states(const Job& job, States to, States from, Extent outer, Extent inner) {
  const CopyMatrix copy_matrix = matrix_copier(job.kernels.state_bytes, job.isa);
  for (int plane = 0; plane < job.kernels.planes; ++plane) {
    copy_matrix(to.plane<std::byte>(plane), from.plane<std::byte>(plane), outer, inner);
  }
}

void copy_states(const Job& job, States to, States from, int64_t lanes) {
  for (int plane = 0; plane < job.kernels.planes; ++plane) {
    std::memcpy(to.plane<std::byte>(plane), from.plane<std::byte>(plane),
                lanes * job.kernels.state_bytes);
  }
}

Stack take_stack(const Job& job, Arena& arena, int64_t lanes, int64_t length) {
  const int64_t plane_bytes = round_up(lanes * job.kernels.state_bytes, kCacheLine);
  const int64_t level_bytes = plane_bytes * job.kernels.planes;
  const auto levels = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(length))) + 1;
  return {.bottom = {arena.take(level_bytes * levels), plane_bytes}, .level_bytes = level_bytes};
}

// Each round does a whole level of the tree. A state that is left over is carried.
States join_lanes(const Job& job, States states, States spare, int64_t count) {
  const int64_t bytes = job.kernels.state_bytes;
  for (; count > 1; count = divide_up(count, 2)) {
    const int64_t pairs = count / 2;
    job.kernels.merge_pairs(job.recipe, spare, states, pairs);
    if (count % 2 != 0)
      copy_states(job, spare.from(pairs * bytes), states.from(2 * pairs * bytes), 1);
    std::swap(states, spare);
  }
  return states;
}

}  // namespace tenfold::cpu
