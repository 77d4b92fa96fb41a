// Reduces a slab whose logical order runs across memory, by transposing states rather than
// elements.
//
// A line is one step of the contiguous axis. If its length is a multiple of a power of two, groups
// of that many elements are subtrees in every line, so the column kernel can take lines as lanes.
#include "cpu/reduce/fold/fold.h"
#include "cpu/reduce/fold/tree.h"

namespace tenfold::cpu {

States Fold::lines_of(const Panel& panel, Stretch stretch, int level) {
  const Lines& lines = schedule_.lines;
  const Plan& plan = job_.plan;
  const AxisSpan outer = plan.reduced.span().first(lines.axis + 1);
  const std::byte* data = plan.input + offset_of(plan.kept_as_read(), kInput, panel.first);
  const int64_t bytes = job_.kernels.state_bytes;

  const int64_t groups = lines.length / lines.group;
  const int64_t first = stretch.begin / lines.length;
  const int64_t count = divide_up(stretch.begin + stretch.length, lines.length) - first;
  const States by_group{line_states_, lines.states * bytes};
  const States in_order = by_group.from(job_.kernels.planes * by_group.plane_bytes);

  for (int64_t done = 0, width = 0; done < count; done += width) {
    const int64_t run = std::min(count - done, rest_of_run(outer, first + done));
    width = divide_up(run, divide_up(run, lines.width));
    const Source source{.data = {data + offset_of(outer, kInput, first + done)},
                        .limit = {plan.input_end},
                        .kept = outer.last(1),
                        .reduced = plan.reduced.span().subspan(lines.axis + 1)};
    for (int64_t group = 0; group < groups; ++group) {
      const States states = columns_of(source, {.first = 0, .count = width},
                                       {group * lines.group, lines.group}, level);
      copy_states(job_, by_group.from((group * count + done) * bytes), states, width);
    }
  }
  copy_states(job_, in_order, by_group, {count, groups * bytes, bytes},
              {groups, bytes, count * bytes});

  const States wanted = in_order.from(stretch.begin % lines.length / lines.group * bytes);
  copy_states(job_, stack_.level(level),
              join_lanes(job_, wanted, by_group, stretch.length / lines.group), 1);
  return stack_.level(level);
}

}  // namespace tenfold::cpu
