// The histogram against one element at a time, and with the same counts under every setting.
#include "tenfold/detail/histogram.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "host_resources.h"
#include "support.h"

namespace tenfold::testing {
namespace {

using detail::Histogram;
using detail::histogram;

void expect_right_counts(const View& x) {
  const Tensor copy = max(x, {.axes = Axes::none(), .dtype = DType::kFloat64});
  std::vector<long double> finite;
  for (const double value : copy.values<double>()) {
    if (std::isfinite(value)) finite.push_back(value);
  }
  std::ranges::sort(finite);
  const long double low = finite.empty() ? 0 : finite.front();
  const long double high = finite.empty() ? 0 : finite.back();
  const auto run = [&](const Context& context) {
    return histogram(x, static_cast<double>(low), static_cast<double>(high), context);
  };
  const Histogram counts = run({});
  ASSERT_EQ(std::reduce(counts.begin(), counts.end()), std::ssize(finite));

  // Rounding may move an element that is this near an edge, in bins.
  constexpr long double kSlack = 2e-5;
  const auto count_below = [&](long double place) {
    if (low == high) return std::ssize(finite);
    return std::ranges::lower_bound(finite, low + (high - low) * place / 64) - finite.begin();
  };
  int64_t below_edge = 0;
  for (int edge = 1; edge < 64; ++edge) {
    below_edge += counts[edge - 1];
    ASSERT_GE(below_edge, count_below(edge - kSlack)) << edge;
    ASSERT_LE(below_edge, count_below(edge + kSlack)) << edge;
  }
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 7})
      EXPECT_EQ(run({.threads = threads, .isa = isa}), counts) << isa;
  }
}

TEST(Histogram, EveryRealDtypeLengthAndAlignment) {
  Random random(1);
  for (const DTypeInfo& type : kDTypes) {
    if (kind_of(type.dtype) == Kind::kComplex) continue;
    for (const int64_t length : {0, 1, 2, 127, 128, 129, 511, 512, 513, 5000, 140001}) {
      for (int kind = 0; kind < 3; ++kind) {
        if (length > 5000 && !has_its_turn()) continue;
        SCOPED_TRACE(std::string(type.name) + ", " + std::to_string(length) + ", " +
                     std::to_string(kind));
        const Dims shape{length};
        const Storage x(type.dtype, length, static_cast<Values>(kind), random, kind % 2);
        expect_right_counts({x.data(), type.dtype, shape});
      }
    }
  }
}

template <class T>
void expect_any_range() {
  using Limits = std::numeric_limits<T>;
  const std::array<T, 2> ranges[] = {{Limits::lowest(), Limits::max()},
                                     {0, 9 * Limits::denorm_min()},
                                     {Limits::min(), 2 * Limits::min()},
                                     {Limits::max(), Limits::max()},
                                     {1, 1 + 9 * Limits::epsilon()}};
  for (const auto& [low, high] : ranges) {
    const std::vector<T> x{low, high, Limits::infinity(), std::midpoint(low, high), high};
    const Dims shape{std::ssize(x)};
    expect_right_counts({x.data(), dtype_of<T>(), shape});
  }
}

TEST(Histogram, RangesOfAnyWidth) {
  expect_any_range<float>();
  expect_any_range<double>();
}

TEST(Histogram, OneBinTakesEveryElement) {
  const Dims shape{(1 << 20) + 3};
  const std::vector<int8_t> x(shape[0], 40);
  Histogram want{};
  want[40] = shape[0];
  CountingAllocator allocator;
  SerialExecutor executor;
  for (const std::string_view isa : instruction_sets()) {
    const Context host{.executor = &executor, .allocator = &allocator, .isa = isa};
    EXPECT_EQ(histogram({x.data(), DType::kInt8, shape}, 0, 64, host), want) << isa;
  }
  EXPECT_GT(executor.widest, 1);
  EXPECT_EQ(allocator.held, 0);
}

}  // namespace
}  // namespace tenfold::testing
