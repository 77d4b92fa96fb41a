// A line is all the elements inside one step of the outer reduced axes. Here neighbouring lines
// share cache lines, and are too long to be transposed whole. So a tile takes a window of each of
// several lines, and each window is cut into subtrees of one size, wherever those begin in that
// line. Their states go to a table in the logical order, which is joined at the end.
//
// If the lines' length is a multiple of a leaf, the column kernel reads the window in place, in
// pieces that are subtrees in every line. Only the states of those are transposed.
#include "cpu/reduce/strands.h"

#include "core/rehearsal.h"
#include "cpu/parallel.h"
#include "cpu/reduce/domain/schedule.h"
#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/fold/fold.h"
#include "cpu/reduce/fold/tree.h"
#include "cpu/reduce/load/stager.h"
#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {
namespace {

// What all workers share.
struct Weave {
  Weave(const Job& of, const Traits& traits)
      : job(of),
        cut(of.loading == Loading::kDirect ? traits.strands_in_place() : traits.strands()),
        groups(divide_up(of.plan.length, cut.group)),
        lines(of.plan.of_lines(cut.outer, groups * cut.group, first_position)),
        as_columns{lines, of.recipe, of.kernels, of.isa, Route::kColumns, Loading::kDirect},
        schedule(as_columns, 1, traits.tuning),
        run(cut.piece > 0 ? lines.kept_as_read().back().size : lines.outputs),
        bands_in_run(
            divide_up(run, cut.piece > 0 ? std::min(cut.width, schedule.panel) : cut.width)) {}

  int64_t bands() const { return lines.outputs / run * bands_in_run; }
  Stretch band(int64_t index) const {
    const int64_t first = index * run / bands_in_run;
    return {first, (index + 1) * run / bands_in_run - first};
  }

  int64_t position_of(int64_t line) const {
    return first_position + offset_of(lines.kept.span(), kOutput, line);
  }

  const Job& job;
  Strands cut;
  int64_t groups;  // of each output
  int64_t first_position;
  Plan lines;
  Job as_columns;  // for lines that are read in place
  Schedule schedule;
  int64_t run;  // a band of lines may not cross a multiple of this
  int64_t bands_in_run;
  States table{};
};

States take_states(const Job& job, Arena& arena, int64_t lanes) {
  const int64_t plane_bytes = round_up(lanes * job.kernels.state_bytes, kCacheLine);
  return {arena.take(plane_bytes * job.kernels.planes), plane_bytes};
}

class Weaver {
 public:
  Weaver(const Weave& weave, Arena& arena)
      : weave_(weave),
        job_(weave.job),
        cut_(weave.cut),
        bytes_(size_of(job_.recipe.source)),
        tile_elements_(cut_.piece > 0 ? 0 : cut_.width * (cut_.window + cut_.group)),
        of_lines_(weave.lines, job_.recipe, job_.isa, arena, tile_elements_),
        of_outputs_(job_.plan, job_.recipe, job_.isa, arena, cut_.group),
        // The kernel reads a whole vector of subtrees, even at the end of the last line.
        tile_(arena.take((tile_elements_ + job_.kernels.row_lanes * cut_.group) * bytes_)),
        stack_(take_stack(job_, arena, cut_.window / cut_.group + kMaxLanes, cut_.group)) {
    if (cut_.piece == 0) return;
    fold_.emplace(weave.as_columns, weave.schedule, arena);
    const int64_t pieces = cut_.width * (cut_.window + cut_.group) / cut_.piece;
    by_piece_ = take_states(job_, arena, pieces);
    by_line_ = take_states(job_, arena, pieces);
  }

  void take(Stretch lines, int64_t begin) {
    const int64_t rest = weave_.lines.length - begin;
    const Stretch window{begin, std::min(rest, cut_.window + cut_.group - cut_.piece)};
    fold_ ? fold_pieces(lines, window)
          : of_lines_.stage(tile_, {.outputs = lines, .elements = window});
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t position = weave_.position_of(lines.begin + i) + begin;
      const int64_t lead = -position & (cut_.group - 1);
      const int64_t count = std::min(window.length - lead, cut_.window) / cut_.group;
      if (count <= 0) continue;
      fold_
          ? join_pieces(i * (window.length / cut_.piece) + lead / cut_.piece, count,
                        position + lead)
          : reduce(tile_ + (i * window.length + lead) * bytes_, count, cut_.group, position + lead);
    }
    for (int64_t i = 0; i < lines.length && rest <= cut_.window; ++i) take_end(lines.begin + i);
  }

 private:
  States place_of(int64_t position) const {
    return weave_.table.from(position / cut_.group * job_.kernels.state_bytes);
  }

  // Leaves the states of each line's pieces side by side.
  void fold_pieces(Stretch lines, Stretch window) {
    const int64_t bytes = job_.kernels.state_bytes;
    const int64_t pieces = window.length / cut_.piece;
    const Panel panel{.first = lines.begin, .count = lines.length};
    for (int64_t i = 0; i < pieces; ++i) {
      copy_states(job_, by_piece_.from(i * lines.length * bytes),
                  (*fold_)(panel, {window.begin + i * cut_.piece, cut_.piece}), lines.length);
    }
    copy_states(job_, by_line_, by_piece_, {lines.length, pieces * bytes, bytes},
                {pieces, bytes, lines.length * bytes});
  }

  // Makes `count` subtrees of the pieces from `first` on.
  void join_pieces(int64_t first, int64_t count, int64_t position) const {
    States from = by_line_.from(first * job_.kernels.state_bytes);
    States spare = by_piece_;
    for (int64_t pairs = count * cut_.group / cut_.piece / 2; pairs > count; pairs /= 2) {
      job_.kernels.merge_pairs(job_.recipe, spare, from, pairs);
      std::swap(from, spare);
    }
    job_.kernels.merge_pairs(job_.recipe, place_of(position), from, count);
  }

  // The subtree that goes on into the next line, or ends the output.
  void take_end(int64_t line) {
    const int64_t end = weave_.position_of(line) + weave_.lines.length;
    const int64_t position = end & -cut_.group;
    if (position == end) return;
    const int64_t pitch = weave_.groups * cut_.group;
    const Stretch elements{position % pitch,
                           std::min(cut_.group, job_.plan.length - position % pitch)};
    of_outputs_.stage(tile_, {.outputs = {position / pitch, 1}, .elements = elements});
    reduce(tile_, 1, elements.length, position);
  }

  // Subtrees that lie back to back in scratch, as they do in the table.
  void reduce(const std::byte* from, int64_t count, int64_t length, int64_t position) const {
    const int64_t lanes = job_.kernels.row_lanes;
    std::array<const std::byte*, kMaxLanes> list;
    for (int64_t i = 0; i < lanes; ++i) list[i] = from + std::min(i, count - 1) * length * bytes_;
    Rows rows;
    rows.operands[kInput] = {.rows = list.data(), .step = lanes * length * bytes_};
    rows.count = std::min(count, lanes);
    rows.repeats = divide_up(count, lanes);
    rows.length = length;
    Stack stack = stack_;
    feed(job_, rows, true, stack);
    copy_states(job_, place_of(position), collapse(job_, count, stack), count);
  }

  const Weave& weave_;
  const Job& job_;
  const Strands& cut_;
  int64_t bytes_;
  int64_t tile_elements_;
  Stager of_lines_;
  Stager of_outputs_;
  std::byte* tile_;
  Stack stack_;
  std::optional<Fold> fold_;
  States by_piece_{};
  States by_line_{};
};

}  // namespace

void reduce_strands(const Job& job, int workers, const Context& context, const Tuning& tuning) {
  Weave weave(job,
              {.plan = job.plan, .recipe = job.recipe, .kernels = job.kernels, .tuning = tuning});
  Arena of_worker(nullptr);
  Weaver(weave, of_worker);
  Arena measured(nullptr);
  take_states(job, measured, job.plan.outputs * weave.groups);
  take_states(job, measured, weave.groups);
  Writer(job, measured);
  const Buffer scratch(workers * of_worker.used() + measured.used(), context.allocator);
  if (is_rehearsal(context)) return;
  Arena shared(scratch.data() + workers * of_worker.used());
  weave.table = take_states(job, shared, job.plan.outputs * weave.groups);

  const Strands& cut = weave.cut;
  const int64_t bands = weave.bands();
  const int64_t tiles = bands * divide_up(weave.lines.length, cut.window);
  const int64_t tasks = std::min(tiles, task_count(job, workers, tuning));
  parallel_for(context, workers, tasks, [&](int worker, int64_t task) {
    Arena arena(scratch.data() + worker * of_worker.used());
    Weaver weaver(weave, arena);
    for (int64_t tile = tiles * task / tasks; tile < tiles * (task + 1) / tasks; ++tile) {
      weaver.take(weave.band(tile % bands), tile / bands * cut.window);
    }
  });

  const States spare = take_states(job, shared, weave.groups);
  const Writer writer(job, shared);
  for (int64_t output = 0; output < job.plan.outputs; ++output) {
    const States own = weave.table.from(output * weave.groups * job.kernels.state_bytes);
    writer.take({.first = output, .count = 1}, join_lanes(job, own, spare, weave.groups), {});
  }
}

}  // namespace tenfold::cpu
