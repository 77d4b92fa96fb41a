// The sink for outputs that several tasks share: it keeps the states of each block of each output,
// and joins them when all are there.
#pragma once

#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {

class BlockTable {
 public:
  BlockTable(const Job& job, int64_t blocks, Arena& arena);

  void take(int64_t block, const Panel& panel, States states, Tallies tallies) const;

  // The whole states and tallies of a panel that these blocks make up. Different panels may be
  // joined at once.
  std::pair<States, Tallies> join(const Panel& panel, Stretch blocks) const;

 private:
  States states_of(int64_t block, int64_t output) const;

  const Job& job_;
  int64_t lanes_;  // of each block
  int64_t block_bytes_;
  std::byte* states_;
  Tallies tallies_;
};

}  // namespace tenfold::cpu
