#include "cpu/reduce/domain/schedule.h"

#include "cpu/parallel.h"
#include "cpu/reduce/fold/feed.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kTasksPerWorker = 4;

// The outputs that share cache lines, and so should be copied together.
int64_t channels(const Traits& t) { return t.has_channels(t.recipe.prepares()) ? t.kept.size : 1; }

// Whether to take the rows one by one. They must be long enough to repay a call each, and either
// lie back to back or be so long that each is a stream of its own.
bool suits_lone_rows(const Job& job, const Traits& t) {
  const int64_t row_bytes = t.plan.length * t.bytes;
  if (!t.one_run || (t.kept.stride[kInput] != row_bytes && row_bytes < 64 * kKiB)) return false;
  const RowKernel kernel = choose_row_kernel(t.kernels, t.recipe, 1, t.plan.length, true);
  if (kernel == RowKernel::kAlong)
    return row_bytes >= (t.recipe.family == Family::kSearch ? 1024 : 512);
  // Only the cheapest sums keep up with memory in this kernel.
  return kernel == RowKernel::kInOrder && t.recipe.family == Family::kSum &&
         job.isa == Isa::kAvx512 && t.bytes >= 4 && t.plan.length >= 2048;
}

// Whether neighbouring runs lie back to back, and their kernel can fetch them in that order. A
// panel then takes one run of each of its rows at a time.
bool suits_adjacent_runs(const Traits& t) {
  const int64_t run_bytes = t.run.size * t.bytes;
  if (t.kept.stride[kInput] != run_bytes || t.kept.size < 2 * kStreams ||
      t.kept.size * run_bytes < 2 * kPageBytes) {
    return false;
  }
  const RowKernel kernel = choose_row_kernel(t.kernels, t.recipe, kMaxLanes, t.run.size, t.one_run);
  const Family family = t.recipe.family;
  if (family == Family::kExtreme) return kernel == RowKernel::kScan && run_bytes < 512;
  // Shorter rows lose more at their ends than they gain, and longer ones overflow the cache.
  const bool adds =
      family == Family::kSum || family == Family::kMoments || family == Family::kStats;
  return adds && kernel == RowKernel::kAcross && t.one_run && run_bytes >= 512 &&
         run_bytes <= 16 * kKiB;
}

}  // namespace

int64_t effort(const Job& job) {
  const bool plain = job.loading == Loading::kDirect || job.loading == Loading::kRowMask;
  const int64_t weight = job.recipe.cost + (plain && job.route != Route::kLines ? 0 : 1);
  const int64_t widest = std::max(size_of(job.recipe.input), size_of(job.recipe.source));
  constexpr int64_t kMost = int64_t{1} << 48;  // broadcast axes can count far past any memory
  return std::min(job.plan.outputs * job.plan.length, kMost) * widest * weight +
         std::min(job.plan.outputs_of_all_groups(), kMost) * (job.has_few() ? 8 : 32);
}

int workers_for(const Job& job, const Context& context, const Tuning& tuning) {
  const int64_t bytes = effort(job);
  if (bytes < 2 * tuning.bytes_per_worker) return 1;
  return static_cast<int>(
      std::min<int64_t>(bytes / tuning.bytes_per_worker, thread_limit(context)));
}

int64_t task_count(const Job& job, int workers, const Tuning& tuning) {
  return workers *
         std::clamp<int64_t>(effort(job) / workers / tuning.bytes_per_task, 1, kTasksPerWorker);
}

bool is_from_memory(const Job& job, int workers, const Tuning& tuning) {
  return job.plan.outputs * job.plan.length * size_of(job.recipe.input) >=
         workers * tuning.cached_bytes;
}

Schedule::Schedule(const Job& job, int threads, const Tuning& tuning) : workers(threads) {
  const Traits t{.plan = job.plan, .recipe = job.recipe, .kernels = job.kernels, .tuning = tuning};
  from_memory = is_from_memory(job, workers, tuning);
  beyond_caches = t.plan.outputs * t.plan.length * t.bytes > tuning.last_level_bytes;
  prefers_one_stream = beyond_caches && tuning.prefers_one_stream.value_or(is_zen5);
  job.route == Route::kColumns ? size_columns(job, t) : size_rows(job, t);
  if (t.plan.groups != nullptr) {
    size_groups(job, t);
  } else {
    share_out(job, t);
    repeats = t.repeats();
    panel = std::min(panel, chunk);
  }
  slab = std::min(slab, block);
  if (job.route == Route::kSlabs && panel == 1 && !job.recipe.skips() && t.line() <= slab / 2)
    line = t.line();
  lanes = std::max(panel, block >= split_length ? kStreams * std::min(split_outputs, panel) : 0);
  lanes = std::max(lanes, lines.width);
  size_stage(job, t);
}

void Schedule::size_columns(const Job& job, const Traits& t) {
  if (job.loading == Loading::kStaged) {
    panel = t.tuning.tile_bytes / t.widest / kLeaf;
    panel -= panel / 16;  // rows that lay whole pages apart would compete for one set of the cache
    return;
  }
  // With few rows, the states take as much memory traffic as the input, so they get half the room.
  // With AVX-512, three quarters of it is up to a tenth quicker from memory.
  const int64_t quarters = t.plan.length < kShort ? 2 : job.isa == Isa::kAvx512 ? 3 : 4;
  const int64_t state_bytes = t.tuning.state_bytes / 4 * quarters;
  panel = state_bytes / std::max<int64_t>(t.kernels.planes * t.kernels.state_bytes, t.bytes);
  if (t.kept.size >= panel) {
    panel = round_up(divide_up(t.kept.size, divide_up(t.kept.size, panel)), kMaxLanes);
    panel = std::min(panel, t.kept.size);
    return;
  }
  // Segments take turns a leaf at a time, which suits those that lie side by side or are small.
  // A mask of whole rows may differ between segments, so it takes them one by one.
  const AxisSpan kept = t.plan.kept_as_read();
  const bool interleaved =
      !t.masks_whole_rows() && kept.size() > 1 && kept.rbegin()[1].stride[kInput] < 4 * kKiB;
  // Short runs take a call for each leaf or two, which several segments should share.
  const bool shares_calls = !t.masks_whole_rows() && !t.one_run && t.run.size < kShort;
  const int64_t enough = shares_calls ? divide_up(kPageBytes, t.kept.size * t.bytes) : 1;
  panel = t.kept.size * std::min(panel / t.kept.size, interleaved ? panel : enough);
}

void Schedule::size_rows(const Job& job, const Traits& t) {
  const int64_t length = t.plan.length;
  const int64_t staged_rows = t.tuning.stage_bytes / t.widest / length;
  // A kernel that runs along a row fills its lanes anyway, and needs streams only from memory.
  const bool in_one_run = t.one_run || job.loading == Loading::kStaged;
  const bool runs_along = t.kernels.on_rows(RowKernel::kAlong) != nullptr ||
                          (t.kernels.on_rows(RowKernel::kInOrder) != nullptr && in_one_run);
  const bool by_pieces =
      job.loading == Loading::kStaged && t.kernels.on_rows(RowKernel::kAlong) == nullptr;
  split_length =
      std::max(kLeastSplit, runs_along && !by_pieces ? t.tuning.streams_from_bytes / t.bytes : 0);
  if (prefers_one_stream && job.route == Route::kRows && job.loading != Loading::kStaged &&
      t.plan.groups == nullptr) {
    one_by_one = job.loading == Loading::kDirect && suits_lone_rows(job, t);
    in_one_stream = one_by_one || suits_adjacent_runs(t);
  }
  // A kernel knows a leaf's position for one stream only.
  split_outputs = t.recipe.needs_positions() || in_one_stream ? 0 : 4 * kStreams - 1;

  if (job.route == Route::kLines) {
    lines = t.lines();
    slab = lines.slab;
  } else if (job.route == Route::kSlabs) {
    slab = t.slab();
    panel = channels(t) * std::max<int64_t>(1, std::min(slab / length, kMaxRowPanel) / channels(t));
  } else if (job.route == Route::kChannels) {
    panel = t.kept.size * std::max<int64_t>(1, staged_rows / t.kept.size);
  } else if (job.route == Route::kShortRows) {
    panel = kMaxRowPanel / 2;
  } else {
    if (job.loading == Loading::kStaged) {
      panel = std::clamp(staged_rows, kStreams, kMaxRowPanel);
    } else {
      // If an output has several runs, only a wide panel reads long stretches of memory.
      panel = std::clamp(256 * kKiB / (t.run.size * t.bytes), kMaxLanes, kMaxRowPanel);
      if (!t.one_run && t.run.size < kLeastSplit) split_outputs = 0;
    }
    panel -= panel % (panel > kMaxLanes ? kMaxLanes : kStreams);
    if (in_one_stream && !t.one_run) panel = std::min(panel, t.kept.size);
  }
}

void Schedule::share_out(const Job& job, const Traits& t) {
  const int64_t outputs = t.plan.outputs;
  const int64_t length = t.plan.length;
  chunk = outputs;
  block = length;
  if (workers == 1) return;

  const int64_t tasks = task_count(job, workers, t.tuning);
  // Narrowing a panel shortens its streams, unless each output has a stream of its own.
  int64_t grain = job.route == Route::kRows && t.one_run ? 4 * kStreams : panel;
  // In cache, narrower panels cost less than splitting outputs between threads and joining them.
  if (job.route == Route::kColumns && !from_memory)
    grain = std::min(grain, std::max(kMaxLanes, 512 / t.bytes));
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
  // A chunk should not end within a segment, a vector or a set of streams.
  int64_t unit = job.route == Route::kColumns || job.route == Route::kShortRows ? kMaxLanes
                 : slab > 0                                                     ? 1
                                                                                : kStreams;
  if (t.kept_dense && (t.kept.size <= chunk || channels(t) > 1)) unit = t.kept.size;
  if (in_one_stream && !t.one_run) unit = panel;
  chunk = std::min(round_up(chunk, unit), outputs);
}

// A dense call's panel has been chosen.
void Schedule::size_groups(const Job& job, const Traits& t) {
  const Groups& groups = *t.plan.groups;
  const bool staged = job.loading == Loading::kStaged;
  short_group = kMaxShortGroup;
  if (job.route == Route::kRows) {
    // Few enough rows that they stay in cache from one group to the next.
    width =
        std::clamp(t.tuning.cached_bytes / 4 / (t.plan.length * t.bytes), kStreams, kMaxRowPanel);
    window = t.tuning.cached_bytes / 8 / t.bytes / std::min(width, t.kept.size);
    panel = staged ? std::max(width, t.tuning.tile_bytes / t.widest / (2 * kLeaf)) : kMaxRowPanel;
    split_outputs = std::min(split_outputs, kStreams - 1);
    // Enough outputs fill the lanes by themselves, unless the runs are short.
    is_ragged = job.loading == Loading::kDirect && t.kernels.runs != nullptr &&
                groups.count >= 2 * kLeaf &&
                (t.plan.outputs < kStreams ||
                 (groups.count >= kShort && t.plan.length < groups.count * kShort));
    if (is_ragged) width = 1;
  } else {
    width = divide_up(t.kept.size, divide_up(t.kept.size, panel));
    if (!staged) {
      // Groups share a panel through the kernel's list of rows, which has no place for a mask.
      // Longer runs are read more quickly as they come.
      if (groups.order == nullptr)
        short_group = std::min(short_group, 4 * kKiB / (width * t.bytes));
      if (t.recipe.masked) short_group = 0;
      panel = std::max(width, kMaxRowPanel);
    }
    // Scattered rows are prefetched one by one, so their window need not fit the cache.
    window = groups.order != nullptr ? t.tuning.cached_bytes / 16
                                     : t.tuning.cached_bytes / 2 / (width * t.bytes);
  }
  if (t.recipe.shared_weights != nullptr) short_group = 0;  // each group has weights of its own
  panel = std::min(panel, t.plan.outputs_of_all_groups());

  // Groups differ, so there are more tasks than a dense call would have.
  const int64_t tasks = workers == 1 ? 1 : 2 * task_count(job, workers, t.tuning);
  chunk = std::min(round_up(divide_up(t.plan.outputs, tasks), width), t.plan.outputs);
  spans = divide_up(tasks, divide_up(t.plan.outputs, chunk));
  block = spans == 1 ? t.plan.length : std::max(floor_pow2(t.plan.length / spans), kMaxShortGroup);
}

void Schedule::size_stage(const Job& job, const Traits& t) {
  if (slab > 0) return;
  if (job.loading == Loading::kStaged) {
    stage = std::min(panel * round_up(block, kLeaf), t.tuning.stage_bytes / t.widest);
    stage = std::max(stage, lanes * kLeaf);
  } else if (job.route == Route::kColumns) {
    // A row of fillers, or of flags, stands in for each row that a mask of whole rows skips.
    if (t.masks_whole_rows()) stage = panel;
  } else if (!t.one_run) {
    stage = lanes * 2 * kLeaf;  // for leaves that straddle two runs
  }
}

}  // namespace tenfold::cpu
