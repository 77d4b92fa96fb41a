// count, stats with a mask, and integer masks, against plain loops.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "samples.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

using Complex = std::complex<double>;

constexpr std::array kFlagTypes{DType::kBool,  DType::kInt8,  DType::kUInt16,
                                DType::kInt32, DType::kInt64, DType::kUInt64};

// Between them, with either axis reduced, they take the routes for tiny, small and large inputs.
const std::vector<Sizes> kShapes{{1, 1}, {3, 5}, {40, 33}, {7, 2100}, {2100, 7}, {300, 290}};

// A random matrix, with a mask that may be broadcast along either axis.
class Matrix {
 public:
  Matrix(DType dtype, Sizes shape, Values values, DType flag, Random& random)
      : shape_(std::move(shape)),
        mask_shape_{below(4, random) == 0 ? 1 : shape_[0], below(4, random) == 0 ? 1 : shape_[1]},
        storage_(dtype, count_of(shape_), values, random),
        keeps_(count_of(mask_shape_)),
        flags_(keeps_.size() * size_of(flag)),
        x{storage_.data(), dtype, shape_},
        bools{keeps_.data(), DType::kBool, mask_shape_},
        mask{flags_.data(), flag, mask_shape_} {
    // Any one byte of a flag may be the only one that is set.
    const int64_t eighths = 1 + below(7, random);
    for (size_t i = 0; i < keeps_.size(); ++i) {
      keeps_[i] = below(8, random) < eighths ? 1 : 0;
      flags_[i * size_of(flag) + below(size_of(flag), random)] = keeps_[i] << below(8, random);
    }
    const Tensor wide = max(x, {.axes = Axes::none(), .dtype = DType::kComplex128});
    numbers_.assign(wide.values<Complex>().begin(), wide.values<Complex>().end());
  }

  // The elements of one output, with nothing in place of those that the mask skips.
  std::vector<std::optional<Complex>> slice(int64_t axis, int64_t output, bool masked) const {
    std::vector<std::optional<Complex>> elements(shape_[axis]);
    for (int64_t i = 0; i < shape_[axis]; ++i) {
      const int64_t row = axis == 0 ? i : output;
      const int64_t column = axis == 0 ? output : i;
      if (!masked || keeps_[row % mask_shape_[0] * mask_shape_[1] + column % mask_shape_[1]] != 0) {
        elements[i] = numbers_[row * shape_[1] + column];
      }
    }
    return elements;
  }

 private:
  Sizes shape_;
  Sizes mask_shape_;
  Storage storage_;
  std::vector<uint8_t> keeps_;
  std::vector<uint8_t> flags_;
  std::vector<Complex> numbers_;

 public:
  const View x;
  const View bools;
  const View mask;
};

bool is_nan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

// What stats() should give for one output.
struct Census {
  Census(const std::vector<std::optional<Complex>>& elements, bool is_complex) {
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
      const std::optional<Complex>& z = elements[i];
      if (!z) continue;
      const double value = is_nan(*z) ? NAN : is_complex ? std::abs(*z) : z->real();
      ++count;
      nans += std::isnan(value) ? 1 : 0;
      infinities += std::isinf(value) ? 1 : 0;
      zeros += value == 0 ? 1 : 0;
      if (std::isfinite(value)) {
        finite.push_back(value);
      } else if (first_nonfinite < 0) {
        first_nonfinite = i;
      }
    }
  }

  // min, max, absmax, mean, std and norm2.
  std::array<long double, 6> floats() const {
    if (finite.empty()) return {NAN, NAN, 0, NAN, NAN, 0};
    const auto [least, greatest] = std::ranges::minmax(finite);
    const auto n = static_cast<long double>(finite.size());
    long double mean = 0;
    long double deviations = 0;
    long double squares = 0;
    for (const long double value : finite) mean += value / n;
    for (const long double value : finite) {
      deviations += (value - mean) * (value - mean);
      squares += value * value;
    }
    return {least,
            greatest,
            std::max(-least, greatest),
            mean,
            std::sqrt(deviations / n),
            std::sqrt(squares)};
  }

  int64_t count = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t zeros = 0;
  int64_t first_nonfinite = -1;
  std::vector<long double> finite;
};

void expect_stats(const std::vector<Tensor>& got, const Matrix& matrix, int64_t axis) {
  for (int64_t output = 0; output < got[0].size(); ++output) {
    const Census want(matrix.slice(axis, output, true), parts_of(matrix.x.dtype) == 2);
    const std::array counts{want.count, want.nans, want.infinities, want.zeros,
                            want.first_nonfinite};
    for (size_t i = 0; i < counts.size(); ++i) {
      ASSERT_EQ(got[i].values<int64_t>()[output], counts[i]) << info(Op::kStats).results[i].name;
    }
    const std::array floats = want.floats();
    for (size_t i = 0; i < floats.size(); ++i) {
      const double value = got[counts.size() + i].values<double>()[output];
      const auto wanted = static_cast<double>(floats[i]);
      const bool is_close = std::abs(value - floats[i]) <= 1e-5L * std::max(floats[2], floats[i]);
      ASSERT_TRUE(value == wanted || is_close || (std::isnan(value) && std::isnan(wanted)))
          << info(Op::kStats).results[counts.size() + i].name << ": " << value << ", not "
          << wanted;
    }
  }
}

// From the matrix's rows as two blocks, one of which is saved and loaded on the way.
std::vector<Tensor> in_two_blocks(Op op, const Matrix& matrix, const Options& options) {
  const auto rows = [](View whole, int64_t first, const Dims& shape) {
    const int64_t skipped = whole.shape[0] > 1 ? first * whole.shape[1] * size_of(whole.dtype) : 0;
    return View{static_cast<const std::byte*>(whole.data) + skipped, whole.dtype, shape};
  };
  Partial all(op, Dims(matrix.x.shape), matrix.x.dtype, options);
  const int64_t middle = matrix.x.shape[0] / 2;
  for (const int64_t first : {middle, int64_t{0}}) {
    const int64_t height = first == middle ? matrix.x.shape[0] - middle : middle;
    const Dims shape{height, matrix.x.shape[1]};
    const Dims mask_shape{std::min(height, matrix.mask.shape[0]), matrix.mask.shape[1]};
    all.update(rows(matrix.x, first, shape), {first, 0}, rows(matrix.mask, first, mask_shape));
    if (middle == 0) break;
    all = Partial::load(all.save());
  }
  return all.finish();
}

class Skipping : public ::testing::TestWithParam<DTypeInfo> {
 protected:
  template <class Check>
  void for_each_matrix(const Check& check) {
    for (const Sizes& shape : kShapes) {
      for (const Values values : {Values::kNearOne, Values::kAnyBits}) {
        const DType flag = kFlagTypes[below(kFlagTypes.size(), random_)];
        const Matrix matrix(dtype_, shape, values, flag, random_);
        for (const int64_t axis : {0, 1}) {
          SCOPED_TRACE(describe(shape) + " along " + std::to_string(axis) + ", with a mask of " +
                       std::string(info(flag).name) + describe(matrix.mask.shape));
          check(matrix, axis);
          if (HasFailure()) return;
        }
      }
    }
  }

  const DType dtype_ = GetParam().dtype;
  Random random_{static_cast<uint64_t>(dtype_)};
};

TEST_P(Skipping, CountIsWhatALoopCounts) {
  for_each_matrix([](const Matrix& matrix, int64_t axis) {
    for (const bool masked : {false, true}) {
      for (const NanPolicy policy : {NanPolicy::kPropagate, NanPolicy::kOmit, NanPolicy::kRaise}) {
        Sizes want;
        bool refused = false;
        for (int64_t output = 0; output < matrix.x.shape[1 - axis]; ++output) {
          const Census census(matrix.slice(axis, output, masked), false);
          want.push_back(census.count - (policy == NanPolicy::kOmit ? census.nans : 0));
          refused |= policy == NanPolicy::kRaise && census.nans > 0;
        }
        const Options plain{.axes = {axis}, .nan_policy = policy};
        Options options = plain;
        if (masked) options.where = matrix.mask;
        if (refused) {
          EXPECT_EQ(code_of([&] { count(matrix.x, options); }), ErrorCode::kInvalidValue);
          continue;
        }
        const Tensor got = count(matrix.x, options);
        EXPECT_TRUE(std::ranges::equal(got.values<int64_t>(), want));
        options.dtype = DType::kFloat64;
        const Tensor floats = count(matrix.x, options);
        EXPECT_TRUE(std::ranges::equal(floats.values<double>(), want, std::equal_to()));
        if (!masked) continue;
        const Tensor merged = std::move(in_two_blocks(Op::kCount, matrix, plain)[0]);
        EXPECT_TRUE(std::ranges::equal(merged.values<int64_t>(), want));
      }
    }
  });
}

TEST_P(Skipping, StatsDescribeWhatTheMaskKeeps) {
  for_each_matrix([](const Matrix& matrix, int64_t axis) {
    expect_stats(results_of(Op::kStats, matrix.x, {.axes = {axis}, .where = matrix.mask}, {}),
                 matrix, axis);
    expect_stats(in_two_blocks(Op::kStats, matrix, {.axes = {axis}}), matrix, axis);
  });
}

TEST_P(Skipping, AMaskThatKeepsEverythingChangesNoBitOfStats) {
  const bool yes = true;
  const View everything{&yes, DType::kBool};
  for_each_matrix([&](const Matrix& matrix, int64_t axis) {
    EXPECT_EQ(transcript_of(Op::kStats, matrix.x, {.axes = {axis}, .where = everything}, {}),
              transcript_of(Op::kStats, matrix.x, {.axes = {axis}}, {}));
  });
}

TEST_P(Skipping, AnIntegerMaskActsAsItsBools) {
  for_each_matrix([&](const Matrix& matrix, int64_t axis) {
    const OpInfo& any_op = operations()[below(kOpCount, random_)];
    for (const Op op : {Op::kMean, any_op.takes(Option::kWhere) ? any_op.op : Op::kSum}) {
      Options options{.axes = {axis}, .where = matrix.bools};
      options.exact = op == Op::kMean && below(2, random_) == 0;
      const std::string want = transcript_of(op, matrix.x, options, {});
      options.where = matrix.mask;
      EXPECT_EQ(transcript_of(op, matrix.x, options, {}), want) << info(op).name;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, Skipping, ::testing::ValuesIn(kDTypes),
                         [](const auto& test) { return std::string(test.param.name); });

// Random bits seldom make the very NaN that stands for a skipped element.
TEST(MaskedStats, ANegativeNanIsNotTakenForASkippedElement) {
  const auto check = []<class T>(T nan) {
    for (const int64_t length : {5, 1000}) {
      std::vector<T> x(length, T{1});
      std::vector<uint8_t> keep(length, 1);
      x[1] = x[3] = nan;
      keep[0] = keep[1] = 0;
      const Stats got = stats(view(x), {.where = view(keep)});
      EXPECT_EQ(got.count.item<int64_t>(), length - 2);
      EXPECT_EQ(got.nan_count.item<int64_t>(), 1);
      EXPECT_EQ(got.first_nonfinite.item<int64_t>(), 3);
    }
  };
  check(-NAN);
  check(double{-NAN});
  check(std::complex<float>(-NAN, -NAN));
  check(Complex(-NAN, 1));
}

TEST(Masks, AnIntegerMaskKeepsItsWidthWhereXRepeats) {
  const std::array<float, 3> row{1, 20, 300};
  const Dims shape{500, 3};
  const Dims strides{0, sizeof(float)};
  const std::array<int64_t, 3> keep{int64_t{1} << 40, 0, -256};
  const Tensor sums =
      sum({row.data(), DType::kFloat32, shape, strides}, {.axes = {1}, .where = view(keep)});
  EXPECT_EQ(std::ranges::count(sums.values<float>(), 301), 500);
  EXPECT_EQ(code_of([&] { sum(view(row), {.where = view(row)}); }), ErrorCode::kInvalidType);
}

TEST(Count, ReadsXOnlyToLookForNans) {
  const GuardedBytes guarded(8, Edge::kEnd);
  const Dims shape{4, 64};
  const View floats{guarded.data() + guarded.bytes(), DType::kFloat32, shape};  // unreadable
  const View integers{floats.data, DType::kInt32, shape};
  const std::array<int8_t, 4> keep{1, 0, -1, 1};
  const auto rows = view(keep, {4, 1});
  EXPECT_EQ(count(floats).item<int64_t>(), 256);
  EXPECT_EQ(count(floats, {.where = rows}).item<int64_t>(), 192);
  EXPECT_EQ(count(integers, {.where = rows, .nan_policy = NanPolicy::kOmit}).item<int64_t>(), 192);
  Partial partial(Op::kCount, shape, DType::kFloat32);
  partial.update(floats, {0, 0}, rows);
  EXPECT_EQ(partial.finish()[0].item<int64_t>(), 192);
  EXPECT_EQ(count(view(std::vector<float>())).item<int64_t>(), 0);
}

}  // namespace
}  // namespace tenfold::testing
