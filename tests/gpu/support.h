// Data on the device, and the check that holds its results to the CPU's.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "device.h"
#include "gpu/tuning.h"
#include "samples.h"

namespace tenfold::testing {

// Skips its tests if there is no device, unless the environment demands one.
class OnDevice : public ::testing::Test {
 protected:
  void SetUp() override {
    if (test_device()) return;
    ASSERT_EQ(std::getenv("TENFOLD_NEEDS_DEVICE"), nullptr) << "this machine has no such device";
    GTEST_SKIP() << "this machine has no such device";
  }

  static Device device() { return test_device()->device; }
  static const Context& context() { return test_device()->context; }
};

// For a row-major view.
Tensor upload(const View& x);

// A storage where the device can read it, at the same distance from a 64-byte boundary.
class Mirror {
 public:
  explicit Mirror(const Storage& storage);

  const std::byte* data() const { return data_; }

  const Storage& host;

 private:
  std::optional<Tensor> copy_;
  const std::byte* data_;
};

// Splits between groups as soon as it can, and takes three passes or more.
inline constexpr gpu::Tuning kEagerTuning{.sequential_pieces = 0,
                                          .team_steps = 1,
                                          .groups = 1 << 20,
                                          .least_steps = 1,
                                          .most_steps = 1,
                                          .most_states = 16,
                                          .least_columns = 128,
                                          .least_bundles = 1,
                                          .least_lines = 2,
                                          .least_split = 16,
                                          .paged_run_bytes = 16,
                                          .least_pages = 1};
// Leaves each thread as many steps as it can hold.
inline constexpr gpu::Tuning kLazyTuning{
    .leaf_length = 0, .sequential_pieces = 40, .least_team = 2, .team_steps = 64, .groups = 1};

struct Sample {
  Op op;
  DType dtype;
  const Mirror& data;
  Layout layout;
  Dims axes;
  Extras extras = {};
  DType flag = DType::kBool;  // what the bytes of the extras' mask are read as
};

void expect_cpu_bits(const Sample& sample, const gpu::Tuning& tuning = {});

}  // namespace tenfold::testing
