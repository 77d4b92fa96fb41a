#include "gpu/schedule.h"

#include <algorithm>
#include <bit>

#include "core/layout.h"

namespace tenfold::gpu {
namespace {

int bits_to_hold(int64_t count) {
  return std::countr_zero(std::bit_ceil(static_cast<uint64_t>(count)));
}

}  // namespace

Shape choose_shape(const Work& work, const Tuning& tuning) {
  const bool rows = work.direction == Direction::kRows;
  const int64_t pieces = divide_up(work.length, work.piece);

  // Start with a thread for each output, or for longer rows with the smallest team.
  Shape shape{};
  if (rows && pieces > tuning.sequential_pieces) {
    shape.team_bits = bits_to_hold(std::min(pieces, tuning.least_team));
  }
  shape.slot_bits = bits_to_hold(kGroupSize) - shape.team_bits;
  const int least_slot_bits = rows ? 0 : bits_to_hold(std::min(work.outputs, tuning.least_columns));

  // Halve each thread's share while the device has room: first within warps, then within groups,
  // then between them.
  for (int step_bits = std::max(0, bits_to_hold(pieces) - shape.team_bits);; --step_bits) {
    const int64_t steps = int64_t{1} << step_bits;
    shape.tiles = divide_up(work.outputs, int64_t{1} << shape.slot_bits);
    shape.splits = divide_up(pieces, steps << shape.team_bits << shape.way_bits);
    const bool widens_team = rows && (1 << shape.team_bits) < kWarpSize;
    const bool within = shape.slot_bits > least_slot_bits;
    const bool has_room = shape.groups() < tuning.groups && (within || work.split_to_fill);
    const int64_t most_steps =
        widens_team && shape.team_bits > 0 ? tuning.team_steps : tuning.most_steps;
    const bool is_idle = shape.groups() < tuning.few_groups && (within || shape.splits > 1);
    const int64_t least_steps = is_idle ? 1 : tuning.least_steps;
    const int64_t span = work.piece * steps << shape.team_bits;
    const bool fits = steps == 1 || span << shape.way_bits <= work.longest_split;
    // A way that begins past the end is idle, yet keeps its registers until its group is done.
    const bool is_lopsided = shape.way_bits > 0 && steps > 2 * tuning.least_steps &&
                             work.split_to_fill &&
                             work.length < shape.splits * (span << shape.way_bits) / 4 * 3;
    if (fits && !is_lopsided && steps <= most_steps && (steps <= least_steps || !has_room)) {
      shape.span = static_cast<int>(span);
      return shape;
    }
    if (within) {
      --shape.slot_bits;
      ++(widens_team ? shape.team_bits : shape.way_bits);
    }
  }
}

}  // namespace tenfold::gpu
