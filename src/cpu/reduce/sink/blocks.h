// The sink for outputs that several tasks share: it keeps the states of each block of each output,
// and joins them when all are there.
#pragma once

#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {

class BlockTable {
 public:
  // With one block there is nothing to keep, and it takes no memory.
  BlockTable(const Job& job, int64_t blocks, Arena& arena);

  void take(int64_t block, const Panel& panel, States states, Tallies tallies) const;

  // Passes the whole states of these outputs on. Different outputs may be joined at once.
  void join(const Panel& panel, const Writer& writer) const;

 private:
  States states_of(int64_t block, int64_t output) const;

  const Job& job_;
  int64_t blocks_;
  int64_t lanes_;  // of each block
  int64_t block_bytes_;
  std::byte* states_;
  Tallies tallies_;
};

}  // namespace tenfold::cpu
