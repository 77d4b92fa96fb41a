// Every loader skips as the reference does, in the layouts and on the values that people have.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "cpu/convert.h"
#include "support.h"

namespace tenfold::testing {
namespace {

// Which elements are missing.
enum class Gaps : uint8_t { kScattered, kMost, kLand, kLateStart };
constexpr int64_t kKindsOfGaps = 4;

class Loaders : public ::testing::TestWithParam<DType> {
 protected:
  int64_t below(int64_t limit) { return testing::below(limit, random_); }

  std::vector<bool> draw_gaps(int64_t count, int64_t width) {
    const auto gaps = static_cast<Gaps>(below(kKindsOfGaps));
    const int64_t start = below(count);
    std::vector<bool> missing(count);
    for (int64_t i = 0; i < count; ++i) {
      missing[i] = gaps == Gaps::kScattered ? below(30) == 0
                   : gaps == Gaps::kMost    ? below(8) != 0
                   : gaps == Gaps::kLand    ? i % width % 23 < 11
                                            : i < start;
    }
    return missing;
  }

  // Noise about 0 or a distant mean, one extreme value throughout, or the storage's own values. The
  // NaNs have both signs.
  void draw_values(Storage& storage, int64_t width, bool with_nans) {
    const int64_t bytes = size_of(dtype_);
    const int64_t count = static_cast<int64_t>(storage.bytes()) / bytes;
    const std::vector<bool> missing = draw_gaps(count, width);
    const cpu::Converter cast(dtype_, DType::kFloat64, cpu::Isa::kBaseline);
    const int64_t kind = below(6);
    for (int64_t i = 0; i < count && is_inexact(dtype_); ++i) {
      const double noise = static_cast<double>(below(2001) - 1000) / 300;
      const bool is_nan = with_nans && missing[i];
      if (!is_nan && kind > 3) continue;
      const double value = is_nan ? NAN : std::array{noise, noise + 288, -HUGE_VAL, HUGE_VAL}[kind];
      std::byte* element = storage.data() + i * bytes;
      cast(element, reinterpret_cast<const std::byte*>(&value), 1);
      if (is_nan && below(2) == 0) element[bytes - 1] |= std::byte{0x80};
    }
  }

  // A wide flag has its one set bit in any byte.
  void draw_flags(Storage& mask, int64_t bytes, int64_t width) {
    const std::vector<bool> missing = draw_gaps(static_cast<int64_t>(mask.bytes()) / bytes, width);
    std::memset(mask.data(), 0, mask.bytes());
    for (int64_t i = 0; i < std::ssize(missing); ++i) {
      if (!missing[i]) mask.data()[i * bytes + below(bytes)] = std::byte{1} << below(8);
    }
  }

  // With a mask, "omit" or both. The mask may lack any of the axes, and ends at an unreadable page.
  void check(Op op, const Sizes& shape, const Dims& axes) {
    if (HasFailure() || !info(op).takes(Option::kWhere)) return;
    const bool omits = info(op).takes(Option::kNanPolicy) && below(3) != 0;
    Storage storage(dtype_, count_of(shape), static_cast<Values>(below(3)), random_);
    draw_values(storage, shape.back(), omits || below(3) == 0);
    Extras extras{.nan_policy = omits ? NanPolicy::kOmit : NanPolicy::kPropagate};
    if (omits && below(2) == 0) {
      return expect_reference_bits(op, dtype_, storage, Layout::contiguous(shape), axes, extras);
    }
    Sizes own = shape;
    for (int64_t& size : own) size = below(4) == 0 ? 1 : size;
    extras.mask_dtype = below(5) != 0 ? DType::kBool : *dtype_with(Kind::kSigned, 1 << below(4));
    Storage mask(extras.mask_dtype, count_of(own), Values::kAnyBits, random_);
    draw_flags(mask, size_of(extras.mask_dtype), own.back());
    extras.mask = &mask;
    extras.inverts_mask = below(3) == 0;
    extras.mask_layout = Layout::contiguous(own);
    extras.mask_layout.shape = shape;
    for (size_t i = 0; i < own.size(); ++i) extras.mask_layout.strides[i] *= own[i] > 1 ? 1 : 0;
    expect_reference_bits(op, dtype_, storage, Layout::contiguous(shape), axes, extras);
  }

  const DType dtype_ = GetParam();
  Random random_{static_cast<uint64_t>(dtype_)};
};

TEST_P(Loaders, RowsAndColumnsOfEveryLength) {
  for (const int64_t length : {2, 7, 8, 9, 23, 32, 65, 130, 515, 2048, 2571}) {
    for (const OpInfo& op : operations()) {
      const int64_t width = 1 + below(length < 100 ? 150 : 12);
      check(op.op, {width, length}, {1});
      check(op.op, {length, width + below(2) * 32}, {0});
    }
  }
}

TEST_P(Loaders, SeveralRunsAndSegments) {
  for (int round = 0; round < 4; ++round) {
    for (const OpInfo& op : operations()) {
      check(op.op, {2 + below(3), 1 + below(3), 256 + below(40)}, {0, 2});
      check(op.op, {2 + below(3), 64 + below(9), 8 + below(30)}, {0, 2});
      check(op.op, {2 + below(9), 2 + below(40), 4 + below(70)}, {1});
      check(op.op, {2 + below(5), 2 + below(20), 4 + below(70)}, {0, 1});
    }
  }
}

// Moments take four leaves at once where they can. Here whole columns are missing, as land is from
// maps of the sea, and a few odd elements make some of the batches fall back to single leaves.
TEST_P(Loaders, MapsWithALandMask) {
  if (!is_inexact(dtype_)) return;
  const cpu::Converter cast(dtype_, DType::kFloat64, cpu::Isa::kBaseline);
  const std::array<double, 6> oddities{NAN, HUGE_VAL, 0, -288, 1e-30, 1e30};
  for (int round = 0; round < 24; ++round) {
    const int64_t maps = 32 + below(300);
    const int64_t width = 16 + below(60);
    const double mean = std::array{0., 288., -5., 3e4}[round % 4];
    const int64_t one_odd_in = std::array{40, 2000, 1000000}[round % 3];
    Storage storage(dtype_, maps * width, Values::kNearOne, random_);
    for (int64_t i = 0; i < maps * width; ++i) {
      const double value = i % width % 13 < 5 ? NAN
                           : below(one_odd_in) == 0
                               ? oddities[below(oddities.size())]
                               : mean + static_cast<double>(below(600)) / 100 - 3;
      cast(storage.data() + i * size_of(dtype_), reinterpret_cast<const std::byte*>(&value), 1);
    }
    const Layout layout = Layout::contiguous({maps, width});
    expect_reference_bits(Op::kVar, dtype_, storage, layout, {0}, {.nan_policy = NanPolicy::kOmit});
    expect_reference_bits(Op::kVar, dtype_, storage, layout, {1}, {.nan_policy = NanPolicy::kOmit});
  }
}

// Large enough for the real tuning's threads, streams and panels.
TEST_P(Loaders, LargeInputs) {
  for (const Op op : {Op::kMean, Op::kStd, Op::kArgMax, Op::kMinMax}) {
    check(op, {150001}, {0});
    check(op, {75, 2003}, {1});
    check(op, {19, 9001}, {0});
  }
}

INSTANTIATE_TEST_SUITE_P(, Loaders,
                         ::testing::Values(DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                           DType::kFloat64, DType::kFloat8E5M2, DType::kUInt8,
                                           DType::kInt32),
                         [](const auto& test) {
                           return std::string(tenfold::info(test.param).name);
                         });

}  // namespace
}  // namespace tenfold::testing
