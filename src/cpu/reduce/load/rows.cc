// The loader's pieces for the row kernels.
#include <cstring>

#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/load/loader.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kPrefetchBytes = 512;
constexpr int64_t kLongRun = 512;  // elements

}  // namespace

void Loader::begin_rows(const Source& source, const Panel& panel) {
  if (source.loading != Loading::kStaged) in_place_ = list_rows(source, panel, bases_);
}

Rows Loader::rows(const Source& source, const Panel& panel, Stretch stretch, int64_t parts,
                  int64_t done) {
  const bool staged = source.loading == Loading::kStaged;
  const int64_t position = stretch.begin + done;
  const int64_t rest = stretch.length - done;
  // As much as every part can read in place.
  int64_t length = staged ? 0 : rest;
  for (int64_t p = 0; p < parts && !staged; ++p) {
    length = std::min(length, rest_of_run(source.reduced, position + p * stretch.length));
  }
  if (length < rest && job_.recipe.ordered()) length -= length % kLeaf;

  const bool has_long_runs = !staged && source.reduced.back().size >= kLeaf;
  if (length == 0 && parts == 1 && has_long_runs && source.data[kMask] == nullptr)
    return seam_of_runs(source, panel, {position, std::min<int64_t>(rest, kLeaf)});
  if (length == 0 || parts > 1) {
    if (length == 0) {  // a stage full, or just the leaf that straddles two runs
      const int64_t leaves = staged ? schedule_.stage / panel.lanes() / kLeaf : 1;
      length = std::min(rest, leaves * kLeaf);
    }
    return parts > 1 ? rows_of_parts(source, panel, {position, length}, stretch.length)
                     : copied_rows(source, panel, {position, length});
  }
  Rows rows = in_place_;
  rows.length = length;
  for (const Role role : kOperands) {
    if (source.data[role] != nullptr)
      rows.operands[role].offset = offset_of(source.reduced, role, position);
  }
  // The hardware cannot guess where the next run begins.
  const int64_t run = rest_of_run(source.reduced, position);
  if (run < std::min(rest, kLongRun) && !makes_long_streams(source, panel)) {
    rows.prefetch =
        offset_of(source.reduced, kInput, position + run) - rows.operands[kInput].offset;
  }
  return rows;
}

// Lists where each of the panel's outputs begins.
Rows Loader::list_rows(const Source& source, const Panel& panel,
                       PerOperand<const std::byte**> lists) const {
  // A list that repeats at a constant step need hold only one vector's worth of rows.
  const int64_t group = std::max<int64_t>(1, job_.kernels.row_lanes / panel.streams);
  const bool is_short = job_.route == Route::kShortRows;
  bool regular = (panel.streams > 1 || is_short) && panel.count % group == 0;
  for (int64_t j = 0; j < panel.streams && regular; ++j) {
    regular = rest_of_run(source.kept, panel.first + j * panel.spacing) >= panel.count;
  }
  const int64_t listed = regular ? group : panel.count;
  Rows rows{.operands = {},
            .count = listed * panel.streams,
            .repeats = regular ? panel.count / group : 1,
            .prefetch = is_short ? 0 : prefetch_for(source, false),
            .compact = is_short && regular && schedule_.from_memory,
            .in_one_stream = schedule_.in_one_stream,
            .one_by_one = schedule_.one_by_one};
  for (const Role role : kOperands) {
    if (source.data[role] == nullptr) continue;
    if (!panel.groups.empty()) list_groups(source, role, panel.width, lists[role]);
    for (int64_t j = 0; j < panel.streams && panel.groups.empty(); ++j) {
      list_offsets(source.kept, role, panel.first + j * panel.spacing, listed, source.data[role],
                   lists[role] + j, panel.streams);
    }
    pad_rows(lists[role], rows.count, job_.kernels.row_lanes);
    rows.operands[role] = {.rows = lists[role],
                           .step = listed * source.kept.back().stride[role],
                           .limit = source.limit[role]};
  }
  return rows;
}

// Copies a piece of one stream's rows to scratch, from element `at` of it on. A kernel that skips
// for itself gets the mask too, and the elements as they are.
void Loader::copy_rows(const Source& source, int64_t at, int64_t stream, Stretch piece) {
  if (source.loading == Loading::kStaged) {
    return stage(stage_[kInput] + at * element_bytes(kInput), stream, piece);
  }
  const Tile tile = tile_of(stream, piece);
  for (const Role role : kOperands) {
    if (source.data[role] != nullptr)
      stager_.gather(role, stage_[role] + at * element_bytes(role), tile);
  }
}

Rows Loader::copied_rows(const Source& source, const Panel& panel, Stretch piece) {
  for (int64_t turn = 0; turn < panel.streams; ++turn) {
    const int64_t stream = stream_in_turn(turn);
    copy_rows(source, stream * panel.count * piece.length, stream, piece);
  }
  const Axis kept{.size = panel.lanes(),
                  .stride = {piece.length * element_bytes(kInput), piece.length}};
  const Source copy{
      .data = {stage_[kInput], source.data[kMask] != nullptr ? stage_[kMask] : nullptr},
      .kept = {&kept, 1},
      .reduced = {}};
  Rows rows = list_rows(
      copy, {.first = 0, .count = panel.count, .streams = panel.streams, .spacing = panel.count},
      rows_);
  rows.length = piece.length;
  return rows;
}

// The leaf that straddles two runs. For each row, a leaf's worth from either side of the seam is
// copied, since a constant size takes only a few moves.
Rows Loader::seam_of_runs(const Source& source, const Panel& panel, Stretch leaf) {
  const int64_t before = rest_of_run(source.reduced, leaf.begin);
  const int64_t next_run = leaf.begin + before;
  const int64_t tail = offset_of(source.reduced, kInput, next_run - kLeaf);
  const int64_t head = offset_of(source.reduced, kInput, next_run);
  // Memory would otherwise be idle meanwhile. The kernel has already asked for the next run.
  const int64_t run = source.reduced.back().size;
  const bool fetches = run < kLongRun && !makes_long_streams(source, panel);
  const int64_t later = fetches ? offset_of(source.reduced, kInput, next_run + run) : head;
  Rows rows{.operands = {},
            .count = in_place_.count,
            .repeats = in_place_.repeats,
            .length = leaf.length};
  with_element_size(element_bytes(kInput), [&, from = in_place_.operands[kInput]](auto size) {
    constexpr int64_t kSide = kLeaf * size;
    std::byte* to = stage_[kInput];
    for (int64_t i = 0; i < rows.count; ++i)
      rows_[kInput][i] = to + (2 * i + 1) * kSide - before * size;
    rows.operands[kInput] = {.rows = rows_[kInput], .step = 2 * rows.count * kSide};
    const int64_t count = rows.count;
    for (int64_t repeat = 0; repeat < rows.repeats; ++repeat) {
      for (int64_t i = 0; i < count; ++i, to += 2 * kSide) {
        const std::byte* row = from.rows[i] + repeat * from.step;
        __builtin_prefetch(row + later, 0, 2);
        std::memcpy(to, row + tail, kSide);
        std::memcpy(to + kSide, row + head, kSide);
      }
    }
  });
  pad_rows(rows_[kInput], rows.count, job_.kernels.row_lanes);
  return rows;
}

// The same piece of each of kStreams parts, in place where it lies within a run.
Rows Loader::rows_of_parts(const Source& source, const Panel& panel, Stretch first,
                           int64_t spacing) {
  Rows rows{.operands = {},
            .count = kStreams * panel.count,
            .length = first.length,
            .prefetch = prefetch_for(source, true)};
  for (int64_t turn = 0; turn < kStreams; ++turn) {
    const int64_t lane = stream_in_turn(turn) * panel.count;
    const Stretch piece{first.begin + stream_in_turn(turn) * spacing, first.length};
    const bool in_place = rest_of_run(source.reduced, piece.begin) >= piece.length;
    if (!in_place) copy_rows(source, lane * piece.length, 0, piece);
    for (const Role role : kOperands) {
      if (source.data[role] == nullptr) continue;
      const int64_t offset = in_place ? offset_of(source.reduced, role, piece.begin) : 0;
      for (int64_t i = 0; i < panel.count; ++i) {
        rows_[role][lane + i] =
            in_place ? bases_[role][i] + offset
                     : stage_[role] + (lane + i) * piece.length * element_bytes(role);
      }
    }
  }
  for (const Role role : kOperands) {
    if (source.data[role] == nullptr) continue;
    pad_rows(rows_[role], rows.count, job_.kernels.row_lanes);
    rows.operands[role] = {.rows = rows_[role], .limit = source.limit[role]};
  }
  return rows;
}

// Whether the panel's runs lie back to back, in streams that are long enough for the hardware.
bool Loader::makes_long_streams(const Source& source, const Panel& panel) const {
  const Axis& kept = source.kept.back();
  const int64_t run_bytes = source.reduced.back().size * element_bytes(kInput);
  return kept.stride[kInput] == run_bytes && run_bytes >= 4 * kCacheLine &&
         std::min(kept.size, panel.count) * run_bytes >= 2 * kPageBytes;
}

// How many bytes ahead to prefetch. With 0, the kernels that run along a row take their quicker
// loop for data in cache.
int64_t Loader::prefetch_for(const Source& source, bool of_parts) const {
  if (schedule_.in_one_stream) return 2 * kPageBytes;
  const bool runs_along = job_.kernels.on_rows(RowKernel::kAlong) != nullptr;
  const bool is_far = runs_along ? schedule_.from_memory : schedule_.beyond_caches;
  // A window's runs are read by length, out of order, so the next window is fetched meanwhile.
  if (schedule_.from_memory && source.is_input && panel_.groups.size() > 1)
    return schedule_.window * element_bytes(kInput);
  if (!is_far || !source.is_input || source.loading == Loading::kStaged) return 0;
  const bool scans = choose_row_kernel(job_.kernels, job_.recipe, kStreams, job_.plan.length,
                                       true) == RowKernel::kScan;
  if (looks_far_ahead(job_.isa) && !of_parts && (!runs_along || scans)) return 2 * kPrefetchBytes;
  // Otherwise eight streams that looked as far ahead would crowd each other out of the first-level
  // cache. Parts are the worst, since they lie a power of two apart.
  return runs_along || source.loading == Loading::kSkipping ? kPrefetchBytes : kPrefetchBytes / 2;
}

}  // namespace tenfold::cpu
