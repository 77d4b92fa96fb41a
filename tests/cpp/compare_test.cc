// `compare` against one pair at a time, and with the same bits under every setting.
#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include "host_resources.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

// Its range holds the squares of every float64, and its precision every integer.
using Wide = std::complex<long double>;

std::vector<Wide> values_of(const View& x) {
  const auto listed = [&]<class T>(T /*type*/) {
    const Tensor copy = max(x, {.axes = Axes::none(), .dtype = dtype_of<T>()});
    return std::vector<Wide>(copy.values<T>().begin(), copy.values<T>().end());
  };
  if (is_inexact(x.dtype)) return listed(std::complex<double>{});
  return x.dtype == DType::kUInt64 ? listed(uint64_t{}) : listed(int64_t{});
}

bool is_finite(Wide x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }
bool has_nan(Wide x) { return std::isnan(x.real()) || std::isnan(x.imag()); }

void expect_near(const Tensor& got, long double want, double slack = 0) {
  const auto rounded = static_cast<double>(want);
  const auto value = got.item<double>();
  if (!std::isfinite(rounded)) {
    EXPECT_TRUE(value == rounded || (std::isnan(value) && std::isnan(rounded))) << value;
  } else {
    EXPECT_NEAR(value, rounded, 1e-12 * std::fabs(rounded) + slack + 1e-322);
  }
}

void expect_the_definition(const View& a_view, const View& b_view) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  const std::vector<Wide> a = values_of(a_view);
  const std::vector<Wide> b = values_of(b_view);
  int64_t mismatches = 0;
  int64_t first = -1;
  int64_t flushed = 0;
  std::vector<long double> gaps;
  std::array<long double, 4> sums{};
  long double most_relative = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const bool are_finite = is_finite(a[i]) && is_finite(b[i]);
    const bool are_alike = a[i] == b[i] || (has_nan(a[i]) && has_nan(b[i]));
    const long double gap = are_alike ? 0 : are_finite ? std::abs(a[i] - b[i]) : kInfinity;
    gaps.push_back(gap);
    if (!are_alike && mismatches++ == 0) first = static_cast<int64_t>(i);
    flushed += a[i] == Wide() && b[i] != Wide() ? 1 : 0;
    if (is_finite(b[i]) && b[i] != Wide())
      most_relative = std::max(most_relative, gap / std::abs(b[i]));
    if (!are_finite) continue;
    sums[0] += gap * gap;
    sums[1] += std::norm(a[i]);
    sums[2] += std::norm(b[i]);
    sums[3] += (a[i] * std::conj(b[i])).real();
  }
  const Comparison got = compare(a_view, b_view);
  EXPECT_EQ(got.count.item<int64_t>(), std::ssize(a));
  EXPECT_EQ(got.mismatch_count.item<int64_t>(), mismatches);
  EXPECT_EQ(got.first_mismatch.item<int64_t>(), first);
  EXPECT_EQ(got.flushed_count.item<int64_t>(), flushed);
  if (a.empty()) return;
  expect_near(got.max_abs, *std::ranges::max_element(gaps));
  expect_near(got.max_abs, gaps.at(got.max_abs_index.item<int64_t>()));
  expect_near(got.max_rel, most_relative);
  expect_near(got.rel_l2, sums[0] == 0 ? 0 : std::sqrt(sums[0] / sums[2]));
  expect_near(got.cosine, sums[3] / std::sqrt(sums[1] * sums[2]), 1e-12);
}

void expect_the_same_bits(const View& a, const View& b, const Axes& axes) {
  const CompareOptions options{.axes = axes, .rtol = 0.1, .atol = 0.01, .equal_nan = false};
  const std::string want = transcript(compare(a, b, options, {.threads = 1, .isa = "baseline"}));
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 7})
      EXPECT_TRUE(transcript(compare(a, b, options, {.threads = threads, .isa = isa})) == want)
          << isa;
  }
  const auto dense = [](const View& x) { return max(x, {.axes = Axes::none()}); };
  EXPECT_TRUE(transcript(compare(dense(a), dense(b), options)) == want) << "row-major";
}

TEST(Compare, EveryPairOfDtypesFollowsTheDefinition) {
  Random random(1);
  for (const DTypeInfo& left : kDTypes) {
    for (const DTypeInfo& right : kDTypes) {
      for (int kind = 0; kind < 4; ++kind) {
        const Dims shape{kind == 3 ? 1 + below(9, random) : 1 + below(1300, random)};
        SCOPED_TRACE(std::string(left.name) + " with " + std::string(right.name) + ", " +
                     std::to_string(kind));
        const Storage a(left.dtype, shape[0], static_cast<Values>(kind % 3), random, kind % 2);
        const Storage b(right.dtype, shape[0], static_cast<Values>(std::min(kind, 2)), random);
        expect_the_definition({a.data(), left.dtype, shape}, {b.data(), right.dtype, shape});
        expect_the_same_bits({a.data(), left.dtype, shape}, {b.data(), right.dtype, shape}, {});
      }
    }
  }
}

TEST(Compare, AnyLayoutGivesTheSameBits) {
  Random random(2);
  for (int trial = 0; trial < 300; ++trial) {
    if (!has_its_turn()) continue;
    const DType left = kDTypes[below(kDTypes.size(), random)].dtype;
    const DType right = trial % 2 == 0 ? left : kDTypes[below(kDTypes.size(), random)].dtype;
    const Layout layout = Layout::any(random);
    const Storage a(left, layout.stored, static_cast<Values>(trial % 3), random);
    const Storage b(right, count_of(layout.shape), Values::kNearOne, random);
    const Dims strides = layout.byte_strides(left);
    const View strided{a.data() + layout.offset * size_of(left), left, layout.shape, strides};
    const View dense{b.data(), right, layout.shape};
    const Dims axes = axes_in(below(32, random), layout.shape.size());
    trial % 4 < 2 ? expect_the_same_bits(strided, dense, axes)
                  : expect_the_same_bits(dense, strided, axes);
  }
}

TEST(Compare, ThreadsShareLongOutputs) {
  Random random(3);
  for (const DType dtype : {DType::kFloat64, DType::kInt16}) {
    const Dims shape{70001, 3};
    const Storage a(dtype, 3 * shape[0], Values::kWild, random);
    const Storage b(DType::kBFloat16, 3 * shape[0], Values::kNearOne, random);
    const View left{a.data(), dtype, shape};
    const View right{b.data(), DType::kBFloat16, shape};
    expect_the_definition(left, right);
    for (const Axes& axes : {Axes(), Axes{0}}) expect_the_same_bits(left, right, axes);

    CountingAllocator allocator;
    SerialExecutor executor;
    const Context host{.executor = &executor, .allocator = &allocator};
    EXPECT_EQ(transcript(compare(left, right, {}, host)), transcript(compare(left, right)));
    EXPECT_GT(executor.widest, 1);
    EXPECT_EQ(allocator.held, 0);
  }
}

}  // namespace
}  // namespace tenfold::testing
