// Reduces a ragged panel: runs of any lengths, which lie back to back and are read in place.
#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/fold/fold.h"
#include "cpu/reduce/fold/tree.h"

namespace tenfold::cpu {

States Fold::runs_of(const Panel& panel) {
  const Plan& plan = job_.plan;
  const int64_t bytes = size_of(job_.recipe.source);
  const std::byte* data = plan.input + offset_of(plan.kept_as_read(), kInput, panel.first);
  const int64_t* starts = plan.groups->starts + panel.groups[0];
  const States states = stack_.level(0);
  const int64_t prefetch = schedule_.from_memory ? 2 * kPageBytes : 0;

  // The short ones go side by side, as far as whole vectors of them are clear of the input's end.
  const int64_t last_safe = (plan.input_end - data) / bytes - kLongestShortRun;
  int64_t together = (std::upper_bound(starts, starts + panel.count, last_safe) - starts) &
                     -job_.kernels.run_lanes;
  // If most runs are long, the kernel would fetch the start of each from memory, only to leave it
  // out.
  if (starts[together] - starts[0] > 4 * kLongestShortRun * together) together = 0;
  const bool are_short = job_.kernels.runs(
      job_.recipe, {.data = data, .starts = starts, .count = together, .prefetch = prefetch},
      states);

  std::array<const std::byte*, kMaxLanes> list;
  Rows row;
  row.operands[kInput] = {.rows = list.data(), .limit = plan.input_end};
  row.count = 1;
  row.prefetch = prefetch / 2;
  for (int64_t i = are_short ? together : 0; i < panel.count; ++i) {
    row.length = starts[i + 1] - starts[i];
    if (row.length <= (i < together ? kLongestShortRun : 0)) continue;
    States own;
    if (row.length >= schedule_.split_length) {
      const int64_t group = panel.group(i);
      const Panel one{.first = panel.first, .count = 1, .groups = {&group, 1}, .width = 1};
      own = subtree(loader_.begin(one), one, {0, row.length}, 1);
    } else {
      std::fill_n(list.begin(), job_.kernels.row_lanes, data + starts[i] * bytes);
      Stack stack = stack_from(1, 0);
      feed(job_, row, true, stack);
      own = collapse(job_, 1, stack);
    }
    copy_states(job_, states.from(i * job_.kernels.state_bytes), own, 1);
  }
  return states;
}

}  // namespace tenfold::cpu
