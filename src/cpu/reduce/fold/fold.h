// Reduces a panel over a stretch of its elements: takes pieces from the loader, feeds them to the
// kernels in the order of the tree, and joins what they leave.
#pragma once

#include "cpu/reduce/load/loader.h"

namespace tenfold::cpu {

class Fold {
 public:
  Fold(const Job& job, const Schedule& schedule, Arena& arena);

  // The stretch must be a subtree. The states and the tallies last until the next call.
  States operator()(const Panel& panel, Stretch stretch);
  Tallies tallies() const { return loader_.tallies(); }

  bool refused() const { return loader_.refused(); }

 private:
  // Each of these leaves the stack below `level` alone.
  States subtree(const Source& source, const Panel& panel, Stretch stretch, int level);
  States copy_of(const Source& source, const Panel& panel, Stretch stretch, int level);
  States lines_of(const Panel& panel, Stretch stretch, int level);
  States runs_of(const Panel& panel);
  States rows_of(const Source& source, const Panel& panel, Stretch stretch, int level);
  States columns_of(const Source& source, const Panel& panel, Stretch stretch, int level);

  Stack stack_from(int level, int64_t position) const;

  const Job& job_;
  const Schedule& schedule_;
  Loader loader_;
  Stack stack_;
  std::byte* line_states_;
  std::byte* sheets_;
};

}  // namespace tenfold::cpu
