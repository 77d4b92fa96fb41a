#include "cpu/reduce/fold/fold.h"

#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/fold/tree.h"

namespace tenfold::cpu {

Fold::Fold(const Job& job, const Schedule& schedule, Arena& arena)
    : job_(job), schedule_(schedule), loader_(job, schedule, arena) {
  const Kernels& kernels = job.kernels;
  stack_ = take_stack(job, arena, schedule.lanes + kernels.column_lanes,
                      schedule.block * (schedule.is_ragged ? 2 : 1));
  line_states_ = arena.take(2 * schedule.lines.states * kernels.planes * kernels.state_bytes);
  const int64_t vectors = std::min(kStripVectors, divide_up(schedule.lanes, kernels.column_lanes));
  sheets_ = arena.take(job.has_columns() ? vectors * kernels.sheet_bytes : 0);
}

States Fold::operator()(const Panel& panel, Stretch stretch) {
  return panel.is_ragged ? runs_of(panel) : subtree(loader_.begin(panel), panel, stretch, 0);
}

States Fold::subtree(const Source& source, const Panel& panel, Stretch stretch, int level) {
  // Setting a copy up takes longer than moving a few KiB, so the copy is what is cut into streams.
  const bool is_one_tile = source.loading == Loading::kStaged && panel.streams == 1;
  const auto whole = [&](Stretch part, int depth) -> std::optional<States> {
    States states;
    if (const auto [period, span, least] = schedule_.repeats;
        source.is_input && period > 0 && part.length > least) {
      if (!std::has_single_bit<uint64_t>(part.length) || part.begin % span + part.length > span)
        return std::nullopt;
      states = subtree(source, panel, {part.begin, period}, depth);
      for (int64_t length = period; length < part.length; length *= 2) {
        job_.kernels.merge(job_.recipe, states, states, panel.lanes());
      }
    } else if (schedule_.slab > 0 && source.is_input) {
      if (part.length > schedule_.slab) return std::nullopt;
      states = job_.route == Route::kLines ? lines_of(panel, part, depth)
                                           : copy_of(source, panel, part, depth);
    } else if (job_.route == Route::kColumns) {
      states = columns_of(source, panel, part, depth);
    } else if (is_one_tile && panel.count * part.length <= schedule_.stage) {
      states = copy_of(source, panel, part, depth);
    } else if (schedule_.splits(panel, part.length) &&
               (is_one_tile || !std::has_single_bit(static_cast<uint64_t>(part.length)))) {
      return std::nullopt;
    } else {
      states = rows_of(source, panel, part, depth);
    }
    // The next part will use all of the stack above this level.
    const States parked = stack_.level(depth);
    if (part.length == stretch.length || states.data == parked.data) return states;
    copy_states(job_, parked, states, panel.lanes());
    return parked;
  };
  return join_in_order(job_, panel.lanes(), stretch, whole, level);
}

States Fold::copy_of(const Source& source, const Panel& panel, Stretch stretch, int level) {
  const int bytes = size_of(job_.recipe.source);
  const Axis kept{.size = panel.count, .stride = {stretch.length * bytes}};
  const Axis reduced{.size = stretch.length, .stride = {bytes}};
  const Source copy{.data = {loader_.copy(stretch)},
                    .kept = {&kept, 1},
                    .reduced = {&reduced, 1},
                    .origin = source.origin + stretch.begin};
  return subtree(copy, {.first = 0, .count = panel.count}, {0, stretch.length}, level);
}

States Fold::columns_of(const Source& source, const Panel& panel, Stretch stretch, int level) {
  const int64_t position = source.origin + stretch.begin;
  Stack stack = stack_from(level, position);
  for (int64_t done = 0; done < stretch.length; done = stack.position - position) {
    Columns columns = loader_.columns(source, panel, stretch, done);
    columns.sheets = sheets_;
    feed(job_, columns, stack);
  }
  return collapse(job_, panel.count, stack);
}

States Fold::rows_of(const Source& source, const Panel& panel, Stretch stretch, int level) {
  // Each part is a subtree, and has lanes of its own after those of the part before.
  const int64_t parts = schedule_.splits(panel, stretch.length) ? kStreams : 1;
  const Stretch first{stretch.begin, stretch.length / parts};
  Stack stack = stack_from(level, source.origin + first.begin);
  if (parts > 1) stack.tallies.from_lane(panel.count).clear((parts - 1) * panel.count);

  loader_.begin_rows(source, panel);
  for (int64_t done = 0; done < first.length;) {
    const Rows rows = loader_.rows(source, panel, first, parts, done);
    feed(job_, rows, rows.length == first.length, stack);
    done += rows.length;
  }
  const States states = collapse(job_, panel.lanes() * parts, stack);

  // The kernels have counted every part's positions as if it were the first.
  const int64_t part_bytes = panel.count * job_.kernels.state_bytes;
  for (int64_t i = 1; i < parts; ++i) {
    stack.tallies.add(stack.tallies.from_lane(i * panel.count), panel.count, i * first.length);
    if (job_.kernels.move == nullptr) continue;
    job_.kernels.move(job_.recipe, states.from(i * part_bytes), panel.count, i * first.length);
  }
  return join_subtrees(job_, panel.count, states, part_bytes, parts);
}

Stack Fold::stack_from(int level, int64_t position) const {
  return {.bottom = stack_.level(level),
          .level_bytes = stack_.level_bytes,
          .position = position,
          .tallies = job_.loading == Loading::kSkipping ? loader_.tallies() : Tallies{}};
}

}  // namespace tenfold::cpu
