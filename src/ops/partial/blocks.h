// Cuts a block into the pieces that are read one at a time: by its groups, and then into slabs.
#pragma once

#include <functional>

#include "cpu/scratch.h"
#include "ops/partial/rule.h"
#include "tenfold/partial.h"

namespace tenfold::partial {

class BlockReader {
 public:
  // Throws unless the arrays suit the subject and the block. It borrows its arguments.
  BlockReader(const Subject& subject, const Operand& x, const Dims& corner,
              const BlockOptions& given, const Context& context);

  // Some of the block's outputs, which are kept together.
  struct Tile {
    Box outputs;
    int64_t first_group = 0;
    int64_t groups = 1;
  };

  // Those that cover every output that the block adds to.
  std::vector<Tile> tiles() const;

  // Calls take(slab, the number of its first output in the tile), in order.
  void for_each_slab(const Tile& tile,
                     const std::function<void(const Block&, int64_t)>& take) const;

  // Of a tile's outputs, those of groups that have no element in the block.
  void for_each_absent(const Tile& tile,
                       const std::function<void(int64_t first, int64_t count)>& take) const;

 private:
  void read_ids(const Operand& by);
  void read_offsets(const Operand& offsets);
  void count_members();

  const Subject& subject_;
  const Operand& x_;
  const Context& context_;
  Box box_;
  std::vector<int64_t> reduced_sizes_;
  int64_t length_;  // of a slice within the block
  std::optional<Operand> where_;
  std::optional<Operand> weights_;
  cpu::Scratch<int64_t> ids_;
  int64_t first_group_ = 0;
  std::vector<int64_t> members_;  // how many each group has, from that one to the last with any
};

}  // namespace tenfold::partial
