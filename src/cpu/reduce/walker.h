// Walks a stretch of the reduced axes for one panel, feeding the kernels in the tree's order.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/packer.h"

namespace tenfold::cpu {

class Walker {
 public:
  Walker(const Job& job, Arena& arena);

  // The stretch must be a subtree. The states last until the next call.
  States reduce(const Panel& panel, Stretch stretch);
  Tallies tallies() const { return packer_.tallies(); }

 private:
  // The input, or a slab of it in scratch.
  struct Source {
    const std::byte* data;
    const std::byte* limit;
    AxisSpan kept;
    AxisSpan reduced;
    bool needs_slabs;
    bool needs_packing = false;
    int64_t origin = 0;  // the position of its first element
  };

  struct RowTally {
    int64_t kept;
    int64_t first;
  };

  // Each of these leaves the stack below `level` alone. With kStreams `parts`, the stretch is cut
  // into that many subtrees, whose lanes follow each other.
  States reduce(const Source& source, const Panel& panel, Stretch stretch, int level);
  States reduce_halves(const Source& source, const Panel& panel, Stretch stretch, int level);
  States reduce_copy(std::byte* copy, const Panel& panel, Stretch stretch, int level);
  States reduce_lines(const Panel& panel, Stretch stretch, int level);
  void feed_rows(const Source& source, const Panel& panel, Stretch part, int64_t parts,
                 Stack& stack);
  void feed_columns(const Source& source, const Panel& panel, Stretch part, Stack& stack);

  Rows list_rows(const Source& source, const Panel& panel, const std::byte** list) const;
  Rows pack_rows(const Panel& panel, Stretch stretch) const;
  Rows list_parts(const Source& source, const Panel& panel, Stretch piece, int64_t spacing) const;
  void run_columns(const Source& source, const Panel& panel, Stretch part, Stack& stack) const;
  void mask_rows(Columns& columns, const Panel& panel, int64_t position, RowTally& tally) const;
  bool streams_on(const Source& source, const Panel& panel) const;
  int64_t prefetch_for(const Source& source) const;
  States from_lane(States states, int64_t lane) const;

  const Job& job_;
  Packer packer_;
  Stack stack_;
  const std::byte** bases_;  // where each output, or each segment of outputs, begins
  const std::byte** rows_;
  std::byte* stage_;
  std::byte* slab_;
};

}  // namespace tenfold::cpu
