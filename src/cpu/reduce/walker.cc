#include "cpu/reduce/walker.h"

#include <bit>
#include <cstring>

#include "core/order.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kPrefetchBytes = 512;
constexpr int64_t kLongRun = 512;  // elements

// Kernels read row pointers a vector at a time.
void pad_pointers(const std::byte** rows, int64_t count, int64_t lanes) {
  std::fill(rows + count, rows + round_up(count, lanes), rows[0]);
}

}  // namespace

Walker::Walker(const Job& job, Arena& arena) : job_(job), packer_(job, arena) {
  const Schedule& schedule = job.schedule;
  const Kernels& kernels = job.kernels;
  const bool rows = schedule.shape == Shape::kRows;
  const int64_t lanes = schedule.lanes + kernels.column_lanes;
  const int64_t plane_bytes = round_up(lanes * kernels.state_bytes, kCacheLine);
  const int64_t level_bytes = plane_bytes * kernels.planes;
  const auto levels = std::bit_width(static_cast<uint64_t>(schedule.block)) + 1;
  stack_ = {{arena.take(level_bytes * static_cast<int64_t>(levels)), plane_bytes}, level_bytes};

  const int64_t segments = divide_up(schedule.panel, job.plan.kept_as_read().back().size);
  bases_ = arena.take<const std::byte*>(rows ? lanes : segments);
  rows_ = arena.take<const std::byte*>(rows ? lanes : 0);
  stage_ = arena.take(schedule.stage * size_of(job.recipe.source));
  if (schedule.masks_rows && arena.has_memory()) job.preparer.fill(stage_, schedule.stage);
  slab_ = arena.take(schedule.lines.group > 0
                         ? 2 * schedule.lines.states * kernels.planes * kernels.state_bytes
                         : schedule.slab * schedule.panel * size_of(job.recipe.source));
}

States Walker::reduce(const Panel& panel, Stretch stretch) {
  const Plan& plan = job_.plan;
  const Source input{plan.input,          plan.input_end,         plan.kept_as_read(),
                     plan.reduced.span(), job_.schedule.slab > 0, job_.schedule.packed};
  packer_.begin(panel);
  return reduce(input, panel, stretch, 0);
}

States Walker::reduce(const Source& source, const Panel& panel, Stretch stretch, int level) {
  const Schedule& schedule = job_.schedule;
  if (source.needs_slabs) {
    if (stretch.length > schedule.slab) return reduce_halves(source, panel, stretch, level);
    return schedule.lines.group > 0 ? reduce_lines(panel, stretch, level)
                                    : reduce_copy(slab_, panel, stretch, level);
  }
  // What fits in the stage is packed at one go, rather than a piece for each subtree.
  if (source.needs_packing && schedule.shape == Shape::kRows && panel.streams == 1 &&
      stretch.length >= schedule.split_length && panel.count * stretch.length <= schedule.stage) {
    return reduce_copy(stage_, panel, stretch, level);
  }
  const bool splits = !job_.recipe.keyed() && panel.streams == 1 &&
                      panel.count <= schedule.split_outputs &&
                      stretch.length >= schedule.split_length;
  if (splits && !std::has_single_bit(static_cast<uint64_t>(stretch.length))) {
    return reduce_halves(source, panel, stretch, level);
  }

  const int64_t parts = splits ? kStreams : 1;
  const Stretch part{stretch.begin, stretch.length / parts};
  Stack stack{stack_.level(level), stack_.level_bytes, 0, source.origin + part.begin};
  schedule.shape == Shape::kRows ? feed_rows(source, panel, part, parts, stack)
                                 : feed_columns(source, panel, part, stack);

  const States states = collapse(job_.kernels, job_.recipe, stack, panel.lanes() * parts);
  // The kernels have taken every part for the first.
  for (int64_t i = 1; i < parts && job_.kernels.move != nullptr; ++i) {
    job_.kernels.move(job_.recipe, from_lane(states, i * panel.count), panel.count,
                      i * part.length);
  }
  for (int64_t gap = 1; gap < parts; gap *= 2) {
    for (int64_t i = 0; i < parts; i += 2 * gap) {
      job_.kernels.merge(job_.recipe, from_lane(states, i * panel.count),
                         from_lane(states, (i + gap) * panel.count), panel.count);
    }
  }
  return states;
}

States Walker::reduce_halves(const Source& source, const Panel& panel, Stretch stretch, int level) {
  const int64_t half = left_count(stretch.length);
  const States found = reduce(source, panel, {stretch.begin, half}, level);
  const States left = stack_.level(level);
  for (int plane = 0; plane < job_.kernels.planes && found.data != left.data; ++plane) {
    std::memcpy(left.data + plane * left.plane_bytes, found.data + plane * left.plane_bytes,
                static_cast<size_t>(panel.count * job_.kernels.state_bytes));
  }
  const States right =
      reduce(source, panel, {stretch.begin + half, stretch.length - half}, level + 1);
  job_.kernels.merge(job_.recipe, left, right, panel.count);
  return left;
}

States Walker::reduce_copy(std::byte* copy, const Panel& panel, Stretch stretch, int level) {
  packer_.pack(copy, 0, stretch);
  const int bytes = size_of(job_.recipe.source);
  const Axis kept{panel.count, {stretch.length * bytes}};
  const Axis reduced{stretch.length, {bytes}};
  const Source source{copy, nullptr, {&kept, 1}, {&reduced, 1}, false, false, stretch.begin};
  return reduce(source, {0, panel.count}, {0, stretch.length}, level);
}

void Walker::feed_rows(const Source& source, const Panel& panel, Stretch part, int64_t parts,
                       Stack& stack) {
  const bool packed = source.needs_packing;
  Rows in_place = packed ? Rows{} : list_rows(source, panel, bases_);
  for (int64_t done = 0, length = 0; done < part.length; done += length) {
    // As much as every part can read in place, or else one round of packing.
    const int64_t position = part.begin + done;
    const int64_t rest = part.length - done;
    length = packed ? 0 : rest;
    for (int64_t p = 0; p < parts && !packed; ++p) {
      length = std::min(length, rest_of_run(source.reduced, position + p * part.length));
    }
    if (length < rest && job_.recipe.ordered()) length -= length % kLeaf;

    Rows rows = in_place;
    if (length > 0 && parts == 1) {
      rows.offset = offset_of(source.reduced, kInput, position);
      // The hardware cannot guess where the next run begins.
      const int64_t run = rest_of_run(source.reduced, position);
      if (run < std::min(rest, kLongRun) && !streams_on(source, panel)) {
        rows.prefetch = offset_of(source.reduced, kInput, position + run) - rows.offset;
      }
    } else {
      if (length == 0) {
        const int64_t leaves = packed ? job_.schedule.stage / (panel.lanes() * parts) / kLeaf : 1;
        length = std::min(rest, leaves * kLeaf);
      }
      rows = parts > 1 ? list_parts(source, panel, {position, length}, part.length)
                       : pack_rows(panel, {position, length});
    }
    rows.length = length;
    feed_rows_to(job_.kernels, job_.recipe, rows, stack);
  }
}

// Where each of the panel's outputs begins.
Rows Walker::list_rows(const Source& source, const Panel& panel, const std::byte** list) const {
  // A list that repeats at a constant step need hold only one vector's worth of rows.
  const int64_t group = std::max<int64_t>(1, job_.kernels.row_lanes / panel.streams);
  const bool tiny = job_.schedule.tiny_rows;
  bool regular = (panel.streams > 1 || tiny) && panel.count % group == 0;
  for (int64_t j = 0; j < panel.streams && regular; ++j) {
    regular = rest_of_run(source.kept, panel.first + j * panel.spacing) >= panel.count;
  }
  const int64_t listed = regular ? group : panel.count;
  for (int64_t j = 0; j < panel.streams; ++j) {
    list_offsets(source.kept, kInput, panel.first + j * panel.spacing, listed, source.data,
                 list + j, panel.streams);
  }
  pad_pointers(list, listed * panel.streams, job_.kernels.row_lanes);
  return {.rows = list,
          .count = listed * panel.streams,
          .repeats = regular ? panel.count / group : 1,
          .step = listed * source.kept.back().stride[kInput],
          .offset = 0,
          .length = 0,
          .prefetch = tiny ? 0 : prefetch_for(source),
          .limit = source.limit,
          .compact = tiny && regular && job_.schedule.from_memory};
}

Rows Walker::pack_rows(const Panel& panel, Stretch stretch) const {
  const int64_t row_bytes = stretch.length * size_of(job_.recipe.source);
  for (int64_t j = 0; j < panel.streams; ++j) {
    packer_.pack(stage_ + j * panel.count * row_bytes, j, stretch);
  }
  const Axis kept{panel.lanes(), {row_bytes}};
  return list_rows({stage_, nullptr, {&kept, 1}, {}, false},
                   {0, panel.count, panel.streams, panel.count}, rows_);
}

// The same piece of each of kStreams parts, in place where it lies within a run.
Rows Walker::list_parts(const Source& source, const Panel& panel, Stretch piece,
                        int64_t spacing) const {
  const int64_t row_bytes = piece.length * size_of(job_.recipe.source);
  for (int64_t p = 0; p < kStreams; ++p, piece.begin += spacing) {
    const std::byte** rows = rows_ + p * panel.count;
    if (!source.needs_packing && rest_of_run(source.reduced, piece.begin) >= piece.length) {
      const int64_t offset = offset_of(source.reduced, kInput, piece.begin);
      for (int64_t i = 0; i < panel.count; ++i) rows[i] = bases_[i] + offset;
    } else {
      std::byte* to = stage_ + p * panel.count * row_bytes;
      packer_.pack(to, 0, piece);
      for (int64_t i = 0; i < panel.count; ++i) rows[i] = to + i * row_bytes;
    }
  }
  pad_pointers(rows_, kStreams * panel.count, job_.kernels.row_lanes);
  return {rows_, kStreams * panel.count, 1, 0, 0, 0, prefetch_for(source), source.limit};
}

void Walker::feed_columns(const Source& source, const Panel& panel, Stretch part, Stack& stack) {
  if (!job_.schedule.packed) return run_columns(source, panel, part, stack);
  const int bytes = size_of(job_.recipe.source);
  const int64_t batch = job_.schedule.stage / panel.count / kLeaf * kLeaf;
  const Axis kept{panel.count, {bytes}};
  const Axis reduced{batch, {panel.count * bytes}};
  for (int64_t done = 0; done < part.length; done += batch) {
    const int64_t rows = std::min(batch, part.length - done);
    packer_.pack(stage_, 0, {part.begin + done, rows});
    run_columns({stage_, nullptr, {&kept, 1}, {&reduced, 1}, false}, {0, panel.count}, {0, rows},
                stack);
  }
}

void Walker::run_columns(const Source& source, const Panel& panel, Stretch part,
                         Stack& stack) const {
  const int64_t width = std::min(panel.count, source.kept.back().size);
  const int64_t segments = panel.count / width;
  const int64_t stride = source.reduced.back().stride[kInput];
  if (segments == 1) {
    bases_[0] = source.data + offset_of(source.kept, kInput, panel.first);
  } else {
    list_offsets(source.kept.first(source.kept.size() - 1), kInput, panel.first / width, segments,
                 source.data, bases_, 1);
  }

  // The hardware follows a long row well enough, but not eight short ones.
  const int64_t row_bytes = width * size_of(job_.recipe.source);
  const bool back_to_back = stride == row_bytes && stride < kPageBytes;
  const bool prefetch =
      row_bytes <= kPageBytes && job_.schedule.from_memory && !job_.schedule.packed;
  Columns columns{bases_,         segments, width,        {},       0,
                  kLeaf * stride, 0,        back_to_back, prefetch, source.limit};
  RowTally tally{0, job_.plan.length};
  for (int64_t done = 0; done < part.length; done += columns.rows) {
    // The whole leaves of one run, or else a single leaf of rows from anywhere.
    const int64_t rest = part.length - done;
    const int64_t run = std::min(rest, rest_of_run(source.reduced, part.begin + done));
    const int64_t listed = std::min<int64_t>(rest, kLeaf);
    columns.rows = std::max(listed, run - run % kLeaf);
    list_offsets(source.reduced, kInput, part.begin + done, listed, int64_t{0},
                 columns.row_offsets.data(), 1);
    std::fill(columns.row_offsets.begin() + listed, columns.row_offsets.end(),
              columns.row_offsets[0]);
    columns.furthest = std::ranges::max(columns.row_offsets);
    if (job_.schedule.masks_rows) mask_rows(columns, panel, part.begin + done, tally);
    if (columns.rows == rest && segments == 1 && width < source.kept.back().size) {
      // The next panel begins beside this one, at the top.
      const int64_t last_leaf = part.begin + done + (columns.rows - 1) / kLeaf * kLeaf;
      columns.next_step = row_bytes + offset_of(source.reduced, kInput, part.begin) -
                          offset_of(source.reduced, kInput, last_leaf);
    }
    job_.kernels.columns(job_.recipe, columns, stack);
    stack.advance(divide_up(columns.rows, kLeaf), columns.rows);
  }
  if (job_.schedule.masks_rows) packer_.tally_rows(tally.kept, tally.first);
}

// Cuts the call short to the leaves that the mask keeps whole. If there are none, it takes one
// leaf, and points each skipped row at a row of fillers.
void Walker::mask_rows(Columns& columns, const Panel& panel, int64_t position,
                       RowTally& tally) const {
  const Plan& plan = job_.plan;
  const AxisSpan reduced = plan.reduced.span();
  const std::byte* mask = plan.mask + offset_of(plan.kept_as_read(), kMask, panel.first);
  const std::byte* flag = mask + offset_of(reduced, kMask, position);
  const int64_t run = std::min(columns.rows, rest_of_run(reduced, position));
  int64_t kept = 0;
  while (kept < run && flag[kept * reduced.back().stride[kMask]] != std::byte{0}) ++kept;
  if (kept >= kLeaf) {
    columns.rows = kept - kept % kLeaf;
    tally = {tally.kept + columns.rows, std::min(tally.first, position)};
    return;
  }

  columns.rows = std::min<int64_t>(columns.rows, kLeaf);
  std::array<const std::byte*, kLeaf> flags;
  list_offsets(reduced, kMask, position, columns.rows, mask, flags.data(), 1);
  const auto fillers = static_cast<int64_t>(reinterpret_cast<uintptr_t>(stage_) -
                                            reinterpret_cast<uintptr_t>(bases_[0]));
  for (int64_t k = 0; k < columns.rows; ++k) {
    const bool keeps = *flags[k] != std::byte{0};
    if (!keeps) columns.row_offsets[k] = fillers;
    tally = {tally.kept + (keeps ? 1 : 0),
             std::min(tally.first, keeps ? position + k : plan.length)};
  }
}

// Whether the panel's runs lie back to back, and so make streams that are long enough by
// themselves.
bool Walker::streams_on(const Source& source, const Panel& panel) const {
  const Axis& kept = source.kept.back();
  const int64_t run_bytes = source.reduced.back().size * size_of(job_.recipe.source);
  return kept.stride[kInput] == run_bytes && run_bytes >= 4 * kCacheLine &&
         std::min(kept.size, panel.count) * run_bytes >= 2 * kPageBytes;
}

// Scratch has no limit, and is in cache. So, probably, is a small input.
int64_t Walker::prefetch_for(const Source& source) const {
  const bool is_far = source.limit != nullptr && !source.needs_packing && job_.schedule.from_memory;
  return is_far || job_.kernels.along_rows == nullptr ? kPrefetchBytes : 0;
}

States Walker::from_lane(States states, int64_t lane) const {
  return states.from(lane * job_.kernels.state_bytes);
}

}  // namespace tenfold::cpu
