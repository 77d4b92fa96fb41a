// What the emulator can count of the kernels' speed: their shuffles, and the width of their loads.
#include "core/order.h"
#include "emulator/emulator.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Traffic : public OnDevice {
 protected:
  // Few groups, so that each thread has as many steps as on a large input.
  static constexpr gpu::Tuning kAsIfLarge{.groups = 4};

  double shuffles_per_leaf(Op op, DType dtype, int64_t rows, int64_t length) {
    const Storage storage(dtype, rows * length, Values::kNearOne, random_);
    emulator::reset_counters();
    expect_cpu_bits({op, dtype, Mirror(storage), Layout::contiguous({rows, length}), {1}},
                    kAsIfLarge);
    return static_cast<double>(emulator::counters().shuffles * kLeaf) /
           static_cast<double>(rows * length);
  }

  double share_by_vectors(DType dtype, int64_t rows, int64_t length, int64_t axis, NanPolicy nans) {
    const Storage storage(dtype, rows * length, Values::kNearOne, random_);
    const Mirror data(storage);
    emulator::reset_counters();
    expect_cpu_bits(
        {Op::kSum, dtype, data, Layout::contiguous({rows, length}), {axis}, {.nan_policy = nans}});
    return static_cast<double>(emulator::bytes_read_by_vectors(data.data(), storage.bytes())) /
           static_cast<double>(storage.bytes());
  }

  Random random_{1};
};

// Merging across the warp at every step would take 40 and 90.
TEST_F(Traffic, LongRowsTakeFewShuffles) {
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
    for (const auto& [op, most] : {std::pair{Op::kVar, 10}, {Op::kStats, 22}}) {
      const double shuffles = shuffles_per_leaf(op, dtype, 4, 1 << 16);
      EXPECT_TRUE(shuffles > 0 && shuffles <= most) << shuffles << " for " << info(op).name;
    }
  }
}

TEST_F(Traffic, UnalignedRowsAndWideColumnsAreReadByVectors) {
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
    for (const NanPolicy nans : {NanPolicy::kPropagate, NanPolicy::kOmit}) {
      EXPECT_GE(share_by_vectors(dtype, 9, 50'257, 1, nans), 0.95);
      EXPECT_GE(share_by_vectors(dtype, 999, 77, 1, nans), 0.95);
      EXPECT_GE(share_by_vectors(dtype, 300, 1'024, 0, nans), 0.95);
    }
  }
}

}  // namespace
}  // namespace tenfold::testing
