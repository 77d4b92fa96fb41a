// The walker's way through a slab whose logical order runs across memory, when a transpose of the
// states can stand in for one of the elements.
//
// A line is one step of the contiguous axis. If its length is a multiple of a power of two, groups
// of that many elements are subtrees in every line, so the column kernel can take lines as lanes.
#include "cpu/reduce/walker.h"

namespace tenfold::cpu {

States Walker::reduce_lines(const Panel& panel, Stretch stretch, int level) {
  const Lines& lines = job_.schedule.lines;
  const Kernels& kernels = job_.kernels;
  const AxisSpan outer = job_.plan.reduced.span().first(lines.axis + 1);
  const AxisSpan inner = job_.plan.reduced.span().subspan(lines.axis + 1);
  const std::byte* data =
      job_.plan.input + offset_of(job_.plan.kept_as_read(), kInput, panel.first);
  const int64_t bytes = kernels.state_bytes;
  const CopyMatrix copy_matrix = matrix_copier(kernels.state_bytes, job_.isa);

  const int64_t groups = lines.length / lines.group;
  const int64_t first = stretch.begin / lines.length;
  const int64_t count = divide_up(stretch.begin + stretch.length, lines.length) - first;
  const States by_group{slab_, lines.states * bytes};
  const States in_order = by_group.from(kernels.planes * by_group.plane_bytes);
  const auto copy = [&](States to, States from, Extent rows, Extent columns) {
    for (int plane = 0; plane < kernels.planes; ++plane) {
      copy_matrix(to.plane<std::byte>(plane), from.plane<std::byte>(plane), rows, columns);
    }
  };

  for (int64_t done = 0, width = 0; done < count; done += width) {
    width = std::min({count - done, rest_of_run(outer, first + done), lines.width});
    const Source source{data + offset_of(outer, kInput, first + done), job_.plan.input_end,
                        outer.last(1), inner, false};
    for (int64_t group = 0; group < groups; ++group) {
      Stack stack{stack_.level(level), stack_.level_bytes};
      run_columns(source, {0, width}, {group * lines.group, lines.group}, stack);
      copy(by_group.from((group * count + done) * bytes),
           collapse(kernels, job_.recipe, stack, width), {1, 0, 0}, {width, bytes, bytes});
    }
  }
  copy(in_order, by_group, {count, groups * bytes, bytes}, {groups, bytes, count * bytes});

  // Each round parts the even states from the odd, and merges them. One left over is carried.
  States from = in_order.from(stretch.begin % lines.length / lines.group * bytes);
  States to = by_group;
  for (int64_t left = stretch.length / lines.group; left > 1; left = divide_up(left, 2)) {
    const int64_t pairs = left / 2;
    const int64_t odd_ones = (left - pairs) * bytes;
    copy(to, from, {2, odd_ones, bytes}, {pairs, bytes, 2 * bytes});
    if (left % 2 != 0)
      copy(to.from(pairs * bytes), from.from(2 * pairs * bytes), {1, 0, 0}, {1, bytes, bytes});
    kernels.merge(job_.recipe, to, to.from(odd_ones), pairs);
    from = to;
    to = to.data == by_group.data ? in_order : by_group;
  }
  copy(stack_.level(level), from, {1, 0, 0}, {1, bytes, bytes});
  return stack_.level(level);
}

}  // namespace tenfold::cpu
