// The GPU's schedule needs no GPU.
#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "core/layout.h"
#include "gpu/schedule.h"
#include "samples.h"

namespace tenfold::gpu {
namespace {

std::string kind_of(const Work& work) {
  const Shape shape = choose_shape(work, {});
  const char* within = shape.way_bits > 0 ? "group" : shape.team_bits > 0 ? "team" : "thread";
  return std::string(within) + (shape.splits > 1 ? ", split" : "");
}

TEST(GpuSchedule, PicksAShapeForEachKindOfWork) {
  using enum Direction;
  EXPECT_EQ(kind_of({kRows, 1 << 24, 3, 16, true}), "thread");
  EXPECT_EQ(kind_of({kRows, 1 << 20, 768, 16, true}), "team");
  EXPECT_EQ(kind_of({kRows, 4096, 1 << 17, 16, true}), "group");
  EXPECT_EQ(kind_of({kRows, 2, 1 << 28, 16, true}), "group, split");
  EXPECT_EQ(kind_of({kColumns, 1 << 24, 21, 16, true}), "thread");
  EXPECT_EQ(kind_of({kColumns, 3, 1 << 24, 16, true}), "group, split");
}

// The parity suite relies on this to try both sides of each switch.
TEST(GpuSchedule, SwitchesOnlyJustPastAPowerOfTwo) {
  std::set<std::string> seen;
  for (const Direction direction : {Direction::kRows, Direction::kColumns}) {
    for (const int piece : {8, 16, 32}) {
      std::string last = "thread";
      for (int64_t length = 1; length <= (1 << 15) + 1; ++length) {
        const std::string kind = kind_of({direction, 3, length, piece, true});
        ASSERT_TRUE(kind == last || std::has_single_bit<uint64_t>(length - 1)) << length;
        seen.insert(last = kind);
      }
      EXPECT_EQ(last, "group, split");
    }
  }
  EXPECT_EQ(seen.size(), 4);
}

TEST(GpuSchedule, CoversAnyWorkWithinTheStacksDepth) {
  testing::Random random(1);
  const auto any_size = [&] { return 1 + testing::below(int64_t{1} << random() % 29, random); };
  for (int trial = 0; trial < 20000; ++trial) {
    const Work work{static_cast<Direction>(trial % 2), any_size(), any_size() * any_size() / 64 + 1,
                    1 << random() % 6, trial % 3 != 0};
    if (work.length > (int64_t{1} << 58) / work.outputs) continue;
    const Shape shape = choose_shape(work, {});
    ASSERT_EQ(1 << (shape.team_bits + shape.slot_bits + shape.way_bits), kGroupSize);
    ASSERT_LE(shape.span, kMostSteps * work.piece << shape.team_bits);
    ASSERT_EQ(shape.tiles, divide_up(work.outputs, 1 << shape.slot_bits));
    ASSERT_EQ(shape.splits, divide_up(work.length, shape.span << shape.way_bits));
  }
}

}  // namespace
}  // namespace tenfold::gpu
