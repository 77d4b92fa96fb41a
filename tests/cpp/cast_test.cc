// The narrow floats, against their definition.
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "core/float_format.h"
#include "tenfold/tenfold.h"

namespace tenfold {
namespace {

class NarrowFloat : public ::testing::TestWithParam<DType> {
 protected:
  double value_of(uint64_t bits) const {
    const uint64_t magnitude = bits & format_.magnitude_mask;
    if (magnitude > format_.top) return NAN;
    const double sign = bits == magnitude ? 1 : -1;
    if (magnitude == format_.top && format_.has_infinity) return sign * INFINITY;
    const int exponent = static_cast<int>(magnitude >> format_.fraction_bits);
    const double fraction =
        std::ldexp(magnitude % (1 << format_.fraction_bits), -format_.fraction_bits);
    return sign *
           std::ldexp(fraction + (exponent > 0 ? 1 : 0), std::max(exponent, 1) - format_.bias);
  }

  static constexpr std::array kInstructionSets{"baseline", "avx2", "avx512"};
  const DType dtype_ = GetParam();
  const FloatFormat format_{dtype_};
};

TEST_P(NarrowFloat, EveryPatternWidens) {
  const int64_t count = int64_t{1} << format_.width;
  // Each pattern is followed by a zero, so that it can be read as a row and as a column.
  std::vector<uint32_t> words(count);
  std::iota(words.begin(), words.end(), 0);
  const Dims shape{count, 2};
  const Dims strides{4, size_of(dtype_)};
  const View rows{words.data(), dtype_, shape, strides};
  for (const char* isa : kInstructionSets) {
    for (const DType wide : {DType::kFloat32, DType::kFloat64}) {
      const Tensor by_row = sum(rows, {.axes = {1}, .dtype = wide}, {.isa = isa});
      const Tensor by_column = sum(rows, {.axes = Axes::none(), .dtype = wide}, {.isa = isa});
      for (int64_t bits = 0; bits < count; ++bits) {
        for (const auto& [tensor, i] :
             {std::pair(&by_row, bits), std::pair(&by_column, 2 * bits)}) {
          const double got =
              wide == DType::kFloat32 ? tensor->values<float>()[i] : tensor->values<double>()[i];
          const double want = value_of(bits);
          ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want))) << bits << " " << isa;
        }
      }
    }
  }
}

TEST_P(NarrowFloat, RoundsOnceToNearestEven) {
  std::vector<double> values;
  std::vector<uint64_t> want;
  const uint64_t largest = format_.top - (format_.has_infinity ? 1 : 0);
  for (uint64_t bits = 0; bits <= largest; ++bits) {
    const double low = value_of(bits);
    const double gap = bits < largest ? value_of(bits + 1) - low : low - value_of(bits - 1);
    const double tie = low + gap / 2;
    values.insert(values.end(), {low, std::nextafter(tie, 0), tie, std::nextafter(tie, 1e300)});
    want.insert(want.end(), {bits, bits, bits + bits % 2, bits + 1});
  }
  values.insert(values.end(), {1e300, INFINITY, -NAN, -value_of(1), -1e-300});
  const uint64_t sign = format_.magnitude_mask + 1;
  want.insert(want.end(), {largest + 1, largest + 1, format_.quiet_nan, sign | 1, sign});

  for (const char* isa : kInstructionSets) {
    const Tensor got = max(view(values), {.axes = Axes::none(), .dtype = dtype_}, {.isa = isa});
    for (size_t i = 0; i < values.size(); ++i) {
      const uint64_t bits = format_.width == 8 ? static_cast<const uint8_t*>(got.data())[i]
                                               : static_cast<const uint16_t*>(got.data())[i];
      ASSERT_EQ(bits, want[i]) << values[i] << " " << isa;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, NarrowFloat,
                         ::testing::Values(DType::kFloat8E4M3FN, DType::kFloat8E5M2,
                                           DType::kFloat16, DType::kBFloat16),
                         [](const auto& test) {
                           return std::string(tenfold::info(test.param).name);
                         });

}  // namespace
}  // namespace tenfold
