#include "cpu/reduce/sink/blocks.h"

#include "cpu/reduce/fold/tree.h"

namespace tenfold::cpu {

BlockTable::BlockTable(const Job& job, int64_t blocks, Arena& arena)
    : job_(job),
      lanes_(blocks > 0 ? round_up(job.plan.outputs, kMaxLanes) : 0),
      block_bytes_(lanes_ * job.kernels.state_bytes * job.kernels.planes),
      states_(arena.take(blocks * block_bytes_)),
      tallies_(arena.take_tallies(job.recipe, blocks * lanes_)) {}

void BlockTable::take(int64_t block, const Panel& panel, States states, Tallies tallies) const {
  const auto save = [&](void* to, const void* from, int bytes) {
    if (to == nullptr) return;
    ungroup(panel, bytes, job_.isa, static_cast<std::byte*>(to), panel.spacing,
            static_cast<const std::byte*>(from));
  };
  for (int plane = 0; plane < job_.kernels.planes; ++plane) {
    save(states_of(block, panel.first).plane<std::byte>(plane), states.plane<std::byte>(plane),
         job_.kernels.state_bytes);
  }
  const Tallies saved = tallies_.from_lane(block * lanes_ + panel.first);
  save(saved.kept, tallies.kept, sizeof(*saved.kept));
  save(saved.first, tallies.first, sizeof(*saved.first));
}

std::pair<States, Tallies> BlockTable::join(const Panel& panel, Stretch blocks) const {
  const Tallies total = tallies_.from_lane(blocks.begin * lanes_ + panel.first);
  for (int64_t block = 1; block < blocks.length; ++block) {
    total.add(total.from_lane(block * lanes_), panel.count);
  }
  const States first = states_of(blocks.begin, panel.first);
  return {join_subtrees(job_, panel.count, first, block_bytes_, blocks.length), total};
}

States BlockTable::states_of(int64_t block, int64_t output) const {
  const int64_t bytes = job_.kernels.state_bytes;
  return {.data = states_ + block * block_bytes_ + output * bytes, .plane_bytes = lanes_ * bytes};
}

}  // namespace tenfold::cpu
