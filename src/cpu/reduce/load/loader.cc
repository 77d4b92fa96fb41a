// The loader's scratch. columns.cc and rows.cc have the rest of it.
#include "cpu/reduce/load/loader.h"

#include <cstring>

namespace tenfold::cpu {
namespace {

int64_t scratch_elements(const Job& job, const Schedule& schedule) {
  return job.route == Route::kSlabs ? schedule.slab * schedule.panel + 2 * (schedule.line - 1)
                                    : schedule.stage;
}

}  // namespace

Loader::Loader(const Job& job, const Schedule& schedule, Arena& arena)
    : job_(job),
      schedule_(schedule),
      stager_(job.plan, job.recipe, job.isa, arena,
              job.loading == Loading::kStaged ? scratch_elements(job, schedule) : 0),
      tallies_(arena.take_tallies(job.recipe, schedule.lanes + kMaxLanes)) {
  const int64_t lanes = schedule.lanes + job.kernels.column_lanes;
  const int64_t segments = job.plan.groups != nullptr
                               ? schedule.panel
                               : divide_up(schedule.panel, job.plan.kept_as_read().back().size);
  const int64_t elements = scratch_elements(job, schedule);
  const bool reads_mask = job.loading == Loading::kSkipping && job.recipe.masked;
  for (const Role role : kOperands) {
    const int64_t wanted = role == kInput || reads_mask ? 1 : 0;
    bases_[role] = arena.take<const std::byte*>(wanted * (job.has_columns() ? segments : lanes));
    rows_[role] = arena.take<const std::byte*>(wanted * (job.has_columns() ? 0 : lanes));
    stage_[role] = arena.take(wanted * elements * element_bytes(role));
  }
  const bool lists =
      job.plan.groups != nullptr && job.has_columns() && job.loading != Loading::kStaged;
  listed_ = arena.take<int64_t>(lists ? kMostListed + kListedAhead * kLeaf : 0);
  last_bytes_ =
      arena.take(lists ? round_up(schedule.width, kMaxLanes) * element_bytes(kInput) * 2 : 0);
  if (job.route != Route::kColumns || !arena.has_memory()) return;

  // The rows that stand in for a mask of whole rows; see mask_whole_rows().
  if (job.loading == Loading::kRowMask) fill_with_filler(job.recipe, stage_[kInput], elements);
  if (reads_mask) {
    std::memset(stage_[kMask], job.recipe.inverts_mask ? 0 : 1, elements);
    std::memset(stage_[kInput], job.recipe.inverts_mask ? 1 : 0, elements);
  }
}

Source Loader::begin(const Panel& panel) {
  panel_ = panel;
  // A kernel adds to the spare lanes of its last vector too.
  tallies_.clear(panel.lanes() + job_.kernels.column_lanes);
  const Plan& plan = job_.plan;
  return {.data = {plan.input, job_.loading == Loading::kSkipping ? plan.mask : nullptr},
          .limit = {plan.input_end, plan.mask_end},
          .kept = plan.kept_as_read(),
          .reduced = plan.reduced.span(),
          .loading = job_.loading,
          .origin = job_.recipe.shared_weights != nullptr && !panel.groups.empty()
                        ? plan.groups->starts[panel.groups[0]]
                        : 0,
          .is_input = true};
}

const std::byte* Loader::copy(Stretch stretch) {
  // Parts of lines would be copied an element at a time, so it takes them whole.
  const int64_t line = schedule_.line;
  const int64_t lead = stretch.begin % line;
  stage(stage_[kInput], 0, {stretch.begin - lead, round_up(lead + stretch.length, line)});
  return stage_[kInput] + lead * element_bytes(kInput);
}

Tile Loader::tile_of(int64_t stream, Stretch stretch) const {
  return {.outputs = {panel_.first + stream * panel_.spacing, panel_.count},
          .elements = stretch,
          .as_columns = job_.has_columns(),
          .groups = panel_.groups};
}

void Loader::stage(std::byte* to, int64_t stream, Stretch stretch) {
  const Tile tile = tile_of(stream, stretch);
  stager_.stage(to, tile);
  stager_.tally(tile, tallies_.from_lane(stream), panel_.streams);
}

}  // namespace tenfold::cpu
