#include "cpu/reduce/walker.h"

#include <cstring>

#include "core/order.h"

namespace tenfold::cpu {
namespace {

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
  stack_ = {{arena.take(level_bytes * static_cast<int64_t>(levels)), plane_bytes}, level_bytes, 0};

  const int64_t segments = divide_up(schedule.panel, job.plan.kept.span().back().size);
  bases_ = arena.take<const std::byte*>(rows ? lanes : segments);
  rows_ = arena.take<const std::byte*>(rows ? lanes : 0);
  row_offsets_ = arena.take<int64_t>(rows ? 0 : std::min(kRowBatch, schedule.block));
  stage_ = arena.take(schedule.stage * size_of(job.recipe.source));
  slab_ = arena.take(schedule.slab * schedule.panel * size_of(job.recipe.source));
}

States Walker::reduce(const Panel& panel, Stretch stretch) {
  const Plan& plan = job_.plan;
  const Source input{plan.input, plan.input_end, plan.kept.span(), plan.reduced.span(),
                     job_.schedule.slab > 0};
  return reduce(input, panel, stretch, 0);
}

States Walker::reduce(const Source& source, const Panel& panel, Stretch stretch, int level) {
  const Schedule& schedule = job_.schedule;
  if (source.needs_slabs) {
    return stretch.length > schedule.slab ? reduce_halves(source, panel, stretch, level)
                                          : reduce_slab(panel, stretch, level);
  }
  const bool splits = panel.streams == 1 && panel.count <= schedule.split_outputs &&
                      stretch.length >= schedule.split_length;
  if (splits && !std::has_single_bit(static_cast<uint64_t>(stretch.length))) {
    return reduce_halves(source, panel, stretch, level);
  }

  const int64_t parts = splits ? kStreams : 1;
  const Stretch part{stretch.begin, stretch.length / parts};
  Stack stack{stack_.level(level), stack_.level_bytes, 0};
  schedule.shape == Shape::kRows ? feed_rows(source, panel, part, parts, stack)
                                 : feed_columns(source, panel, part, parts, stack);

  // The subtrees on the stack join from the right, and then the parts join in pairs.
  const int64_t step = splits ? lanes_per_part(panel) : panel.lanes();
  auto held = static_cast<uint64_t>(stack.leaves);
  States states = stack.level(std::countr_zero(held));
  for (held &= held - 1; held != 0; held &= held - 1) {
    const States left = stack.level(std::countr_zero(held));
    job_.kernels.merge(job_.recipe, left, states, step * parts);
    states = left;
  }
  for (int64_t gap = 1; gap < parts; gap *= 2) {
    for (int64_t i = 0; i < parts; i += 2 * gap) {
      job_.kernels.merge(job_.recipe, from_lane(states, i * step),
                         from_lane(states, (i + gap) * step), panel.count);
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

States Walker::reduce_slab(const Panel& panel, Stretch stretch, int level) {
  packer_.pack(slab_, panel.first, panel.count, stretch);
  const int bytes = size_of(job_.recipe.source);
  const Axis kept{panel.count, {stretch.length * bytes}};
  const Axis reduced{stretch.length, {bytes}};
  const Source slab{slab_, nullptr, {&kept, 1}, {&reduced, 1}, false};
  return reduce(slab, {0, panel.count}, {0, stretch.length}, level);
}

void Walker::feed_rows(const Source& source, const Panel& panel, Stretch part, int64_t parts,
                       Stack& stack) {
  const bool packed = job_.schedule.packed;
  const int64_t lanes = panel.lanes() * parts;
  const int bytes = size_of(job_.recipe.source);
  for (int64_t j = 0; j < panel.streams && !packed; ++j) {
    list_offsets(source.kept, panel.first + j * panel.spacing, panel.count, source.data, bases_ + j,
                 panel.streams);
  }
  if (!packed) pad_pointers(bases_, panel.lanes(), job_.kernels.column_lanes);

  for (int64_t done = 0, length = 0; done < part.length; done += length) {
    // As much as every part can read in place, or else one round of packing.
    const int64_t rest = part.length - done;
    length = packed ? 0 : rest;
    for (int64_t p = 0; p < parts && !packed; ++p) {
      length = std::min(length, rest_of_run(source.reduced, part.begin + p * part.length + done));
    }
    if (length < rest && job_.recipe.ordered()) length -= length % kLeaf;
    if (length > 0 && parts == 1) {
      const int64_t offset = offset_of(source.reduced, kInput, part.begin + done);
      run_rows({bases_, lanes, offset, length, source.limit}, stack);
      continue;
    }
    if (length == 0) {
      length = std::min(rest, packed ? job_.schedule.stage / lanes / kLeaf * kLeaf : kLeaf);
    }

    for (int64_t j = 0; j < parts * panel.streams; ++j) {
      const int64_t position = part.begin + done + (parts > 1 ? j * part.length : 0);
      const std::byte** rows = rows_ + (parts > 1 ? j * panel.count : j);
      if (!packed && rest_of_run(source.reduced, position) >= length) {
        const int64_t offset = offset_of(source.reduced, kInput, position);
        for (int64_t i = 0; i < panel.count; ++i) rows[i] = bases_[i] + offset;
        continue;
      }
      std::byte* to = stage_ + j * panel.count * length * bytes;
      packer_.pack(to, panel.first + j * panel.spacing, panel.count, {position, length});
      for (int64_t i = 0; i < panel.count; ++i) rows[i * panel.streams] = to + i * length * bytes;
    }
    pad_pointers(rows_, lanes, job_.kernels.column_lanes);
    run_rows({rows_, lanes, 0, length, source.limit}, stack);
  }
}

void Walker::run_rows(const Rows& rows, Stack& stack) const {
  const Kernels& kernels = job_.kernels;
  if (kernels.along_rows != nullptr &&
      (rows.length * size_of(job_.recipe.source) >= kLongRowBytes || rows.count < kStreams)) {
    kernels.along_rows(job_.recipe, rows, stack);
    stack.leaves += 1;
  } else {
    kernels.across_rows(job_.recipe, rows, stack);
    stack.leaves += divide_up(rows.length, kLeaf);
  }
}

void Walker::feed_columns(const Source& source, const Panel& panel, Stretch part, int64_t parts,
                          Stack& stack) {
  const bool packed = job_.schedule.packed;
  const int64_t width = packed ? panel.count : std::min(panel.count, source.kept.back().size);
  const int64_t row_bytes = width * size_of(job_.recipe.source);
  Columns columns{bases_, panel.count / width, width, row_offsets_, 0, 0, source.limit};
  int64_t batch = kRowBatch;
  if (packed) {
    batch = std::min(batch, job_.schedule.stage / width / kLeaf * kLeaf);
    bases_[0] = stage_;
    for (int64_t i = 0; i < std::min(batch, part.length); ++i) row_offsets_[i] = i * row_bytes;
  } else {
    for (int64_t i = 0; i < columns.segment_count; ++i) {
      bases_[i] = source.data + offset_of(source.kept, kInput, panel.first + i * width);
    }
    // The hardware follows a long row well enough, but not eight short ones.
    const int64_t rows_ahead = round_up(divide_up(1024, row_bytes), kLeaf);
    columns.prefetch = row_bytes < 4096 ? rows_ahead * source.reduced.back().stride[kInput] : 0;
    if (parts > 1) batch = std::min(batch, rows_ahead);
  }

  for (int64_t done = 0; done < part.length; done += batch) {
    columns.rows = std::min(batch, part.length - done);
    for (int64_t p = 0; p < parts; ++p) {
      const int64_t position = part.begin + p * part.length + done;
      if (packed) {
        packer_.pack(stage_, panel.first, panel.count, {position, columns.rows});
      } else {
        list_offsets(source.reduced, position, columns.rows, int64_t{0}, row_offsets_, 1);
      }
      const States lanes = from_lane(stack.bottom, p * lanes_per_part(panel));
      job_.kernels.columns(job_.recipe, columns, {lanes, stack.level_bytes, stack.leaves});
    }
    stack.leaves += divide_up(columns.rows, kLeaf);
  }
}

// The column kernel writes whole vectors, and its parts advance one at a time.
int64_t Walker::lanes_per_part(const Panel& panel) const {
  return job_.schedule.shape == Shape::kRows ? panel.count
                                             : round_up(panel.count, job_.kernels.column_lanes);
}

States Walker::from_lane(States states, int64_t lane) const {
  return {states.data + lane * job_.kernels.state_bytes, states.plane_bytes};
}

}  // namespace tenfold::cpu
