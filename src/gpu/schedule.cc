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

  // A thread per output, or for longer rows a team of up to a warp.
  Shape shape{};
  shape.piece = work.piece;
  if (rows && pieces > tuning.sequential_pieces) {
    shape.team_bits = bits_to_hold(std::min<int64_t>(pieces, kWarpSize));
  }
  shape.slot_bits = bits_to_hold(kGroupSize) - shape.team_bits;
  const int64_t all_steps = divide_up(pieces, int64_t{1} << shape.team_bits);

  // Halve each thread's share while the device has room: first within groups, then between them.
  const int least_slot_bits = rows ? 0 : bits_to_hold(std::min(work.outputs, tuning.least_columns));
  for (int64_t steps = int64_t{1} << bits_to_hold(all_steps);; steps /= 2) {
    shape.span = (steps << shape.team_bits) * work.piece;
    shape.tiles = divide_up(work.outputs, int64_t{1} << shape.slot_bits);
    shape.splits = divide_up(all_steps, steps << shape.way_bits);
    const bool within = shape.slot_bits > least_slot_bits;
    const bool has_room = shape.groups() < tuning.groups && (within || work.split_to_fill);
    if (steps <= tuning.most_steps && (steps <= tuning.least_steps || !has_room)) return shape;
    if (within) {
      --shape.slot_bits;
      ++shape.way_bits;
    }
  }
}

}  // namespace tenfold::gpu
