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

// Each round does a whole level of the tree: it parts the even states from the odd, and merges
// them. One left over is carried.
States join_lanes(const Job& job, States states, States spare, int64_t count) {
  const int64_t bytes = job.kernels.state_bytes;
  for (; count > 1; count = divide_up(count, 2)) {
    const int64_t pairs = count / 2;
    const int64_t odd_ones = (count - pairs) * bytes;
    copy_states(job, spare, states, {2, odd_ones, bytes}, {pairs, bytes, 2 * bytes});
    if (count % 2 != 0)
      copy_states(job, spare.from(pairs * bytes), states.from(2 * pairs * bytes), 1);
    job.kernels.merge(job.recipe, spare, spare.from(odd_ones), pairs);
    std::swap(states, spare);
  }
  return states;
}

}  // namespace tenfold::cpu
