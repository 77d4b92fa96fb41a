#include "cpu/reduce/domain/traits.h"

#include <cstdlib>

namespace tenfold::cpu {
namespace {

constexpr int64_t kRunBytes = 256;  // how much of each row in memory a transpose should use

// So that the table of subtrees is no larger than a slab.
int64_t least_group_of_strands(const Traits& t) {
  const int64_t states = t.tuning.slab_bytes / t.kernels.planes / t.kernels.state_bytes;
  return std::max<int64_t>(t.tuning.least_group, std::bit_ceil<uint64_t>(divide_up(
                                                     t.plan.outputs * t.plan.length, states)));
}

// The lines that the column kernel can take as its lanes, with no slab yet. Or none.
Lines whole_lines(const Traits& t) {
  const AxisSpan axes = t.plan.reduced.span();
  Lines found{.axis = axes.size() - 1, .length = 1};
  for (; found.axis > 0 && axes[found.axis].stride[kInput] != t.bytes; --found.axis) {
    found.length *= axes[found.axis].size;
  }
  const Axis& across = axes[found.axis];
  found.group = std::min(found.length & -found.length, kKiB);
  found.width = std::min(across.size, 2 * kMaxRowPanel);
  // States that hold positions would each need a different move.
  const bool suits = across.stride[kInput] == t.bytes && across.size >= 8 && found.group >= kLeaf &&
                     t.plan.length * t.bytes >= t.tuning.tile_bytes && !t.recipe.prepares() &&
                     t.kernels.move == nullptr && !t.recipe.needs_positions();
  return suits ? found : Lines{};
}

}  // namespace

bool Traits::has_channels(bool staged) const {
  const int64_t row_bytes = kept.size * bytes;
  const int64_t least = staged ? 64 : bytes < 4 ? 16 : 8;
  const bool many_tiny = row_bytes <= 16 && plan.length < 2 * kLeaf && plan.outputs >= kShort;
  // The column kernel would get little at a time, more so if runs end within a leaf.
  const bool is_ragged = run.size % kLeaf != 0 && row_bytes <= kCacheLine;
  const bool in_scraps =
      !one_run && plan.outputs < kShort &&
      (is_ragged ? run.size * row_bytes < kPageBytes : row_bytes < 32 && run.size < 4 * kLeaf);
  // Up to four channels are quick to separate. That is faster than reading them as columns with
  // most lanes empty, unless the reducer takes its leaves in batches.
  using enum Family;
  const bool takes_batches =
      std::ranges::count(std::array{kSum, kProduct, kMoments, kStats, kExact}, recipe.family) > 0;
  const bool few_and_long = row_bytes < 32 && kept.size <= (takes_batches ? 2 : 4) &&
                            plan.length >= 2 * kShort && !recipe.prepares();
  return kept_dense && (row_bytes < least || many_tiny || in_scraps || few_and_long);
}

int64_t Traits::slab() const {
  if (!recipe.ordered() || (run_dense && run.size * bytes >= kRunBytes)) return 0;
  int64_t wanted = 0;
  int64_t inside = 1;
  int64_t widest_inside = 0;
  const AxisSpan axes = plan.reduced.span();
  for (size_t i = axes.size(); i-- > 0; inside *= axes[i].size) {
    const int64_t stride = std::abs(axes[i].stride[kInput]);
    if (stride > 0 && stride < std::min(widest_inside, kRunBytes)) {
      wanted = inside * std::min(axes[i].size, kRunBytes / stride);
    }
    widest_inside = std::max(widest_inside, stride);
  }
  if (wanted == 0) return 0;
  const int64_t outputs = has_channels(recipe.prepares()) ? kept.size : 1;
  const int64_t most = floor_pow2(tuning.slab_bytes / widest / outputs);
  return std::clamp(floor_pow2(wanted + wanted / 2), std::min(most, tuning.stage_bytes / widest),
                    most);
}

int64_t Traits::line() const {
  const AxisSpan axes = plan.reduced.span();
  const auto closest = std::ranges::min_element(
      axes.first(axes.size() - (run_dense && !one_run ? 1 : 0)), {},
      [](const Axis& axis) { return static_cast<uint64_t>(std::abs(axis.stride[kInput])) - 1; });
  int64_t inside = 1;
  for (const Axis& axis : std::span(closest + 1, axes.end())) inside *= axis.size;
  return inside;
}

Repeats Traits::repeats() const {
  if (recipe.skips() || recipe.weighs() || kernels.move != nullptr || recipe.needs_positions())
    return {};
  int64_t span = plan.length;
  for (const Axis& axis : plan.reduced.span()) {
    const int64_t inside = span / axis.size;
    if (axis.stride[kInput] == 0 && std::has_single_bit<uint64_t>(inside)) {
      const int64_t period = std::max<int64_t>(inside, kLeaf);
      if (span == plan.length) return {period, span, period};
      // Cutting at each change of the repeated subtree has a cost, which outputs that are read
      // together share. A transposed slab is never cut.
      const int64_t together = std::min(plan.outputs, kept_dense ? kept.size : kStreams);
      const int64_t least = std::max(period, floor_pow2(tuning.tile_bytes / 16 / together));
      if (span >= 16 * least && slab() == 0) return {period, span, least};
    }
    span = inside;
  }
  return {};
}

Strands Traits::strands() const {
  if (recipe.masked || recipe.weighs() || recipe.nan_policy != NanPolicy::kPropagate ||
      kernels.move != nullptr || recipe.needs_positions())
    return {};
  // Take the shortest lines that the route allows. The axes outside a line must include one with a
  // small stride, or transposing would gain nothing.
  const AxisSpan axes = plan.reduced.span();
  const int64_t least_group = least_group_of_strands(*this);
  Strands found{.outer = axes.size()};
  int64_t line = 1;
  while (found.outer > 0 &&
         (line < 32 * least_group || std::abs(axes[found.outer - 1].stride[kInput]) >= kRunBytes)) {
    line *= axes[--found.outer].size;
  }
  if (found.outer == 0) return {};
  // A short contiguous run is as one element.
  const bool has_runs = run_dense && found.outer < axes.size();
  int64_t step = kRunBytes;  // the nearest along a line
  for (const Axis& axis : axes.first(axes.size() - (has_runs ? 1 : 0)).subspan(found.outer))
    step = std::min(step, std::abs(axis.stride[kInput]));
  const int64_t lines = plan.outputs * plan.length / line;
  found.width = std::clamp<int64_t>(step / bytes / (has_runs ? run.size : 1), 1, lines);
  found.width = divide_up(lines, divide_up(lines, found.width));
  found.window = floor_pow2(std::min(tuning.stage_bytes / widest / found.width, line / 4));
  found.group = std::max(least_group, floor_pow2(std::min(found.window / 16, line / 128)));
  found.window = std::max(found.window, 16 * found.group);
  if (found.width * found.window * widest > tuning.slab_bytes) return {};
  return found;
}

Strands Traits::strands_in_place() const {
  const Lines all = whole_lines(*this);
  if (all.width == 0) return {};
  const int64_t most_group = floor_pow2(all.length / 64);
  Strands found{.outer = all.axis + 1,
                .width = divide_up(all.width, divide_up(all.width, kMaxRowPanel / 2)),
                .piece = std::min(all.group, most_group / 2)};
  // The states of a window's pieces should stay in the second-level cache.
  const int64_t pieces =
      floor_pow2(tuning.slab_bytes / 16 / kernels.planes / kernels.state_bytes / found.width);
  found.group = std::max({least_group_of_strands(*this), 2 * found.piece,
                          std::min(most_group, found.piece * floor_pow2(pieces / 16))});
  found.window = 16 * found.group;
  const bool fits = found.piece >= kLeaf && found.group <= most_group &&
                    found.group / found.piece <= std::max<int64_t>(pieces, 2);
  return fits ? found : Strands{};
}

Lines Traits::lines() const {
  Lines found = whole_lines(*this);
  if (found.width == 0) return {};
  const int64_t most_states = tuning.slab_bytes / 2 / kernels.planes / kernels.state_bytes;
  found.slab =
      std::min(floor_pow2(most_states) * found.group, floor_pow2(2 * found.width * found.length));
  if (found.slab < std::min(plan.length, 2 * kLeaf * found.length)) return {};
  found.states = (std::min(found.slab, plan.length) + 2 * found.length) / found.group + kMaxLanes;
  return found;
}

}  // namespace tenfold::cpu
