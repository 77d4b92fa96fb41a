#include "cpu/reduce/schedule.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/order.h"
#include "cpu/copy.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kTasksPerWorker = 4;
constexpr int64_t kSlabRunBytes = 256;  // how much of each source row a slab should use
constexpr int64_t kShort = 64;          // elements or outputs too few to stream over
constexpr int64_t kTinyRowBytes = 64;
constexpr int64_t kMaxRowPanel = 1024;

int64_t floor_pow2(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(n, 1))));
}

}  // namespace

struct Schedule::Traits {
  const Plan& plan;
  const Recipe& recipe;
  const Kernels& kernels;
  const Tuning& tuning;
  int64_t bytes = size_of(recipe.input);
  int64_t widest = std::max<int64_t>(bytes, size_of(recipe.source));
  Axis kept = plan.kept_as_read().back();
  Axis run = plan.reduced.span().back();
  bool one_run = plan.reduced.span().size() == 1;
  bool kept_dense = kept.stride[kInput] == bytes;
  bool run_dense = run.stride[kInput] == bytes;
  // Interleaved channels, so few that the column kernel would waste most of each vector.
  bool narrow = kept_dense &&
                (kept.size * bytes < (recipe.prepares() ? 64
                                      : bytes < 4       ? 16
                                                        : 8) ||
                 (kept.size * bytes <= 16 && plan.length < 2 * kLeaf && plan.outputs >= kShort));

  // Roughly how many bytes a plain sum would read in the same time.
  int64_t effort(bool copies) const {
    const Family family = recipe.family;
    const bool heavy = family == Family::kProduct || family == Family::kComplex ||
                       family == Family::kMoments || family == Family::kStats;
    const int64_t weight = (family == Family::kLogSumExp ? 8 : heavy ? 2 : 1) + (copies ? 1 : 0);
    constexpr int64_t kMost = int64_t{1} << 48;  // broadcast axes can count far past any memory
    return std::min(plan.outputs * plan.length, kMost) * widest * weight +
           std::min(plan.outputs, kMost) * 32;
  }

  // The elements to transpose at a time, if an outer reduced axis is the one that follows memory.
  int64_t slab() const {
    if (!recipe.ordered() || (run_dense && run.size * bytes >= kSlabRunBytes)) return 0;
    int64_t wanted = 0;
    int64_t inside = 1;
    int64_t widest_inside = 0;
    const AxisSpan axes = plan.reduced.span();
    for (size_t i = axes.size(); i-- > 0; inside *= axes[i].size) {
      const int64_t stride = std::abs(axes[i].stride[kInput]);
      if (stride > 0 && stride < std::min(widest_inside, kSlabRunBytes)) {
        wanted = inside * std::min(axes[i].size, kSlabRunBytes / stride);
      }
      widest_inside = std::max(widest_inside, stride);
    }
    if (wanted == 0) return 0;
    const int64_t most = floor_pow2(tuning.slab_bytes / widest / (narrow ? kept.size : 1));
    return std::clamp(floor_pow2(wanted + wanted / 2), std::min(most, tuning.stage_bytes / widest),
                      most);
  }
};

Schedule::Schedule(const Plan& plan, const Recipe& recipe, const Kernels& kernels, int threads,
                   const Tuning& tuning) {
  const Traits traits{plan, recipe, kernels, tuning};
  choose_shape(traits);
  shape == Shape::kColumns ? size_columns(traits) : size_rows(traits);
  share_out(traits, threads);

  from_memory =
      plan.outputs * plan.length * traits.bytes >= workers * 4 * tuning.streams_from_bytes;
  panel = std::min(panel, chunk);
  slab = std::min(slab, block);
  lanes = std::max(panel, block >= split_length ? kStreams * std::min(split_outputs, panel) : 0);
  lanes = std::max(lanes, lines.width);
  if (packed) {
    const int64_t all =
        std::min(panel * round_up(block, kLeaf), tuning.stage_bytes / traits.widest);
    stage = std::max(all, lanes * kLeaf);
  } else if (masks_rows) {
    stage = panel;  // one row of fillers
  } else if (shape == Shape::kRows && !traits.one_run && slab == 0) {
    stage = lanes * kLeaf;  // for leaves that straddle two runs
  }
}

void Schedule::choose_shape(const Traits& t) {
  const bool many_outputs = t.plan.outputs >= kShort;
  packed = t.recipe.prepares();
  if (t.kept_dense && !t.narrow) {
    shape = Shape::kColumns;
    masks_rows = t.recipe.masked && t.kept.stride[kMask] == 0 && !t.recipe.converts() &&
                 t.recipe.nan_policy == NanPolicy::kPropagate;
    packed &= !masks_rows;
    return;
  }
  slab = t.slab();
  if (slab > 0) {
    packed = false;
    try_lines(t);
  } else if (t.run_dense && t.one_run) {
    // A few narrow channels part more quickly than their rows transpose.
    const bool channels = t.bytes <= 2 && t.run.size <= 4 && many_outputs &&
                          t.kept.stride[kInput] == t.run.size * t.bytes && t.kept.size >= kShort;
    packed |= channels;
    if (channels) shape = Shape::kColumns;
  } else if (t.run_dense) {
    // Each run costs a call, which a wide panel shares out, and may end within a leaf.
    const bool ragged = t.recipe.ordered() && t.run.size % kLeaf != 0;
    packed |= t.run.size < (!many_outputs ? 256 : ragged ? 3 * kLeaf : kLeaf);
    if (many_outputs && t.run.size < kLeaf) shape = Shape::kColumns;
  } else {
    packed = true;
    const int64_t kept_stride = t.kept.stride[kInput];
    const bool kept_is_closer = kept_stride > 0 && kept_stride < std::abs(t.run.stride[kInput]);
    if (t.plan.length < kShort || (kept_is_closer && t.kept.size >= 2 * kLeaf)) {
      shape = Shape::kColumns;
    }
  }
}

void Schedule::try_lines(const Traits& t) {
  const AxisSpan axes = t.plan.reduced.span();
  Lines found{.axis = axes.size() - 1, .length = 1};
  for (; found.axis > 0 && axes[found.axis].stride[kInput] != t.bytes; --found.axis) {
    found.length *= axes[found.axis].size;
  }
  const Axis& across = axes[found.axis];
  found.group = std::min(found.length & -found.length, kKiB);
  found.width = std::min(across.size, kMaxRowPanel);
  // States that hold positions would each need a different move.
  if (across.stride[kInput] != t.bytes || across.size < kLeaf || found.group < kLeaf ||
      t.plan.length * t.bytes < t.tuning.stage_bytes || t.recipe.prepares() ||
      t.kernels.move != nullptr || t.recipe.keyed()) {
    return;
  }
  const int64_t most_states = t.tuning.slab_bytes / 2 / t.kernels.planes / t.kernels.state_bytes;
  const int64_t elements =
      std::min(floor_pow2(most_states) * found.group, floor_pow2(2 * kMaxRowPanel * found.length));
  if (elements < std::min(t.plan.length, 2 * kLeaf * found.length)) return;
  slab = elements;
  found.states = (std::min(elements, t.plan.length) + 2 * found.length) / found.group + kMaxLanes;
  lines = found;
}

void Schedule::size_columns(const Traits& t) {
  if (packed) {
    panel = t.tuning.stage_bytes / t.widest / kLeaf;
    return;
  }
  // Few rows make few passes over the states, which then matter as much as the input does.
  const int64_t state_bytes =
      t.plan.length < kShort ? t.tuning.state_bytes / 4 : t.tuning.state_bytes;
  panel = state_bytes / std::max<int64_t>(t.kernels.planes * t.kernels.state_bytes, t.bytes);
  if (t.kept.size >= panel) {
    panel = round_up(divide_up(t.kept.size, divide_up(t.kept.size, panel)), kMaxLanes);
    panel = std::min(panel, t.kept.size);
    return;
  }
  // Segments take turns a leaf at a time, which suits those that lie side by side or are small.
  const bool interleaved = !masks_rows && t.plan.kept_as_read().size() > 1 &&
                           t.plan.kept_as_read().rbegin()[1].stride[kInput] < 4 * kKiB;
  panel = t.kept.size * std::min(panel / t.kept.size, interleaved ? panel : 1);
}

void Schedule::size_rows(const Traits& t) {
  const int64_t length = t.plan.length;
  const int64_t channels = t.narrow ? t.kept.size : 1;
  split_outputs = 4 * kStreams - 1;
  split_length = std::max<int64_t>(
      256, t.kernels.along_rows != nullptr ? t.tuning.streams_from_bytes / t.bytes : 0);
  if (lines.group > 0) {
    panel = 1;
  } else if (slab > 0) {
    panel = channels * std::max<int64_t>(1, std::min(slab / length, kMaxRowPanel) / channels);
  } else if (t.narrow) {
    panel = channels * std::max<int64_t>(1, t.tuning.stage_bytes / t.widest / length / channels);
  } else if (packed) {
    spread = true;
    panel = std::clamp(t.tuning.stage_bytes / t.widest / length, kStreams, kMaxRowPanel);
  } else if (t.one_run && t.kept.stride[kInput] > 0 &&
             std::max(t.kept.stride[kInput], length * t.bytes) <= kTinyRowBytes) {
    tiny_rows = true;
    panel = kMaxRowPanel / 2;
  } else {
    spread = true;
    // With several runs, the panel's width is all that makes a stream long.
    panel = std::clamp(256 * kKiB / (t.run.size * t.bytes), kMaxLanes, kMaxRowPanel);
    if (!t.one_run && t.run.size < 256) split_outputs = 0;
  }
  if (spread) panel -= panel % (panel > kMaxLanes ? kMaxLanes : kStreams);
}

void Schedule::share_out(const Traits& t, int threads) {
  const int64_t outputs = t.plan.outputs;
  const int64_t length = t.plan.length;
  const int64_t bytes = t.effort(packed || slab > 0);
  chunk = outputs;
  block = length;
  workers = static_cast<int>(std::clamp<int64_t>(bytes / t.tuning.bytes_per_worker, 1, threads));
  if (workers == 1) return;

  const int64_t tasks =
      workers * std::clamp<int64_t>(bytes / workers / t.tuning.bytes_per_task, 1, kTasksPerWorker);
  // Narrowing a panel shortens its streams, unless each output has a stream of its own.
  const bool own_streams = shape == Shape::kRows && spread && t.one_run;
  const int64_t grain = own_streams ? 4 * kStreams : panel;
  int64_t blocks = divide_up(tasks, divide_up(outputs, grain));
  if (blocks > 1 && length >= 2 * kShort) {
    block = floor_pow2(length / blocks);
    if (length % block != 0 || blocks % workers != 0) block /= 2;  // smaller ones even out better
    block = std::max({block, kShort, lines.group, std::min(slab, floor_pow2(length / workers))});
    // Blocks of fewer lines than fill a cache line would each read all of the memory.
    const auto whole_lines = static_cast<int64_t>(
        std::bit_ceil<uint64_t>(lines.length * std::min(lines.width, kCacheLine / t.bytes)));
    block = std::max(block, std::min(slab, whole_lines));
  }
  block = std::min(block, length);
  blocks = divide_up(length, block);

  const int64_t chunks = std::max(divide_up(tasks, blocks),
                                  std::min(tasks, divide_up(outputs, std::max(grain, panel))));
  chunk = divide_up(outputs, chunks);
  const bool by_segment = t.kept_dense && (t.kept.size <= chunk || t.narrow);
  chunk = round_up(chunk, by_segment                              ? t.kept.size
                          : shape == Shape::kColumns || tiny_rows ? kMaxLanes
                          : slab > 0                              ? 1
                                                                  : kStreams);
  chunk = std::min(chunk, outputs);
}

}  // namespace tenfold::cpu
