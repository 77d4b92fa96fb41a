// The kernels have a quick way for each kind of value. Each must give the reference's bits, also
// where the data enters and leaves that kind in the middle of a row.
#include <gtest/gtest.h>

#include <cmath>

#include "cpu/convert.h"
#include "support.h"

namespace tenfold::testing {
namespace {

enum class Sort : uint8_t {
  kNoise,
  kRelu,
  kNegativeRelu,  // whose greatest element is -0
  kSparse,
  kTiny,
  kSparseAndTiny,
  kHuge,
  kDistant,
  kDistantWithHoles,
  kUniform,  // a leaf in a hundred needs a pivot
  kPatchy,   // a third is missing, and the rest may or may not need a pivot
  kHoles,
  kRareHoles,
  kStrays,  // too few to turn from the plain way, which must keep them out of the extremes
  kInfinities,
  kConstant,
};
constexpr int64_t kSorts = static_cast<int64_t>(Sort::kConstant) + 1;

class RealValues : public ::testing::TestWithParam<DType> {
 protected:
  int64_t below(int64_t limit) { return testing::below(limit, random_); }

  double pick(std::initializer_list<double> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  // The scales lie on both sides of each limit in the reducers.
  double scale_of(Sort sort) {
    const bool wide = dtype_ == DType::kFloat64;
    if (sort == Sort::kHuge)
      return wide ? pick({0x1p393, 0x1p399, 0x1p478, 1e300}) : pick({0x1p58, 0x1p62, 1e37});
    if (sort == Sort::kDistant || sort == Sort::kDistantWithHoles) return pick({288, -7, 3e4, 4});
    if (sort == Sort::kPatchy)
      return wide ? pick({1, -0.3, 0x1p-302, 0x1p392}) : pick({1, -0.3, 0x1p-27, 0x1p57});
    if (sort == Sort::kConstant) return pick({NAN, 0, -0.0, 3, -HUGE_VAL});
    return wide ? pick({0x1p-397, 0x1p-402, 0x1p-452, 1e-160, 1e-310})
                : pick({1e-20, 0x1p-56, 0x1p-58, 1e-40, 0x1p-26});
  }

  double draw(Sort sort, double scale) {
    const double x = static_cast<double>(below(1 << 20) + below(1 << 20)) * 0x1p-19 - 2;
    const bool is_odd = below(60) == 0;
    switch (sort) {
      case Sort::kNoise:
        return x;
      case Sort::kRelu:
        return std::max(x, 0.0);
      case Sort::kNegativeRelu:
        return -std::max(x, 0.0);
      case Sort::kSparse:
        return is_odd ? x : 0 * x;
      case Sort::kTiny:
      case Sort::kHuge:
        return x * scale;
      case Sort::kSparseAndTiny:
        return is_odd ? x * scale : 0;
      case Sort::kDistant:
        return x + scale;
      case Sort::kDistantWithHoles:
        return is_odd ? NAN : x + scale;
      case Sort::kUniform:
        return x + 2;
      case Sort::kPatchy:
        return below(3) == 0 ? pick({NAN, NAN, -HUGE_VAL}) : (x + 3) * scale;
      case Sort::kHoles:
        return is_odd ? std::copysign(NAN, x) : x;
      case Sort::kRareHoles:
        return below(3000) == 0 ? NAN : x;
      case Sort::kStrays:
        return below(400) == 0 ? pick({NAN, HUGE_VAL, -HUGE_VAL, 0, -0.0}) : x;
      case Sort::kInfinities:
        return is_odd ? std::copysign(HUGE_VAL, x) : x;
      case Sort::kConstant:
        break;
    }
    return scale;
  }

  // Outputs of `length` elements. A stretch of some of them is of one sort, and all else of
  // another.
  void check(Sort usual, Sort other, int64_t outputs, int64_t length, bool by_column) {
    const std::array scales{scale_of(usual), scale_of(other)};
    const int64_t begin = below(length);
    const int64_t end = begin + 1 + below(below(2) == 0 ? 12 : length - begin);
    const int64_t affected = below(2) == 0 ? outputs : 1 + below(outputs);
    std::vector<double> values(outputs * length);
    for (int64_t i = 0; i < outputs; ++i) {
      for (int64_t k = 0; k < length; ++k) {
        const bool is_other = i < affected && k >= begin && k < end;
        values[by_column ? k * outputs + i : i * length + k] =
            draw(is_other ? other : usual, scales[is_other ? 1 : 0]);
      }
    }
    Storage storage(dtype_, outputs * length, Values::kNearOne, random_);
    cpu::Converter(dtype_, DType::kFloat64, cpu::Isa::kBaseline)(
        storage.data(), reinterpret_cast<const std::byte*>(values.data()), outputs * length);

    const Layout layout =
        Layout::contiguous(by_column ? Sizes{length, outputs} : Sizes{outputs, length});
    const Dims axes{by_column ? 0 : 1};
    // stats shows every bit of the moments, and var and norm2 have code of their own.
    for (const Op op : {Op::kStats, Op::kVar, Op::kNorm2}) {
      if (!HasFailure()) expect_reference_bits(op, dtype_, storage, layout, axes);
    }
    const Op op = std::array{Op::kStats, Op::kStd,       Op::kStd, Op::kSum,
                             Op::kProd,  Op::kLogSumExp, Op::kMin, Op::kMax}[below(8)];
    const Storage mask(DType::kBool, outputs * length, Values::kNearOne, random_);
    Extras extras;
    if (below(2) == 0 && op != Op::kStats) extras.nan_policy = NanPolicy::kOmit;
    if (below(3) == 0)
      extras = {.nan_policy = extras.nan_policy, .mask = &mask, .mask_layout = layout};
    if (!HasFailure()) expect_reference_bits(op, dtype_, storage, layout, axes, extras);
  }

  // Each sort as the usual one, and as the other one among noise and among a third.
  void check_sorts(int64_t outputs, int64_t length, bool by_column) {
    for (int64_t number = 0; number < kSorts; ++number) {
      const auto sort = static_cast<Sort>(number);
      SCOPED_TRACE(number);
      check(sort, Sort::kNoise, outputs, length, by_column);
      check(below(2) == 0 ? Sort::kNoise : static_cast<Sort>(below(kSorts)), sort, outputs, length,
            by_column);
    }
  }

  const DType dtype_ = GetParam();
  Random random_{static_cast<uint64_t>(dtype_)};
};

// These are long enough for whole sheets to be filled in hope.
TEST_P(RealValues, LongRows) { check_sorts(8, 3100, false); }
TEST_P(RealValues, OneRow) { check_sorts(1, 9000, false); }
TEST_P(RealValues, WideColumns) { check_sorts(150, 173, true); }
TEST_P(RealValues, NarrowColumns) { check_sorts(11, 700, true); }

// A row's sheet has from two to 32 lines for each half of its leaves.
TEST_P(RealValues, ShortRows) {
  for (const int64_t length : {32, 70, 128, 250}) check_sorts(17, length, false);
}

// Squares that overflow must be redone, even if another row of the batch has a true infinity.
TEST_P(RealValues, HugeRowsBesideInfinite) {
  for (int round = 0; round < 12; ++round) {
    check(Sort::kHuge, Sort::kInfinities, 8, 64, false);
    check(Sort::kInfinities, Sort::kHuge, 8, 64, false);
  }
}

TEST_P(RealValues, OutputsOfFewElements) {
  for (const int64_t length : {2, 3, 4, 6, 8, 27}) {
    check_sorts(37, length, false);
    check_sorts(37, length, true);
  }
}

INSTANTIATE_TEST_SUITE_P(, RealValues,
                         ::testing::Values(DType::kFloat16, DType::kBFloat16, DType::kFloat32,
                                           DType::kFloat64),
                         [](const auto& test) {
                           return std::string(tenfold::info(test.param).name);
                         });

}  // namespace
}  // namespace tenfold::testing
