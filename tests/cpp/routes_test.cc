// No route changes a result, so only explain can show that a call has fallen off its fast path.
#include <gtest/gtest.h>

#include "support.h"
#include "tenfold/reduce.h"

namespace tenfold::testing {
namespace {

// explain reads no element, so the views need no memory of their own.
const int64_t kAnything = 0;

View array_of(DType dtype, const Dims& shape, const Dims& strides = {}) {
  return {.data = &kAnything, .dtype = dtype, .shape = shape, .byte_strides = strides};
}

// As in "columns/direct".
std::string route_and_loader(Op op, const View& x, const Options& options) {
  const std::string line = explain(op, x, options, {.threads = 2});
  const auto after = [&](const std::string& label) {
    const size_t begin = line.find(label) + label.size();
    return line.substr(begin, line.find(',', begin) - begin);
  };
  return after("route: ") + "/" + after("loader: ");
}

TEST(Routes, EachLayoutTakesItsOwn) {
  const auto of_sum = [](const Dims& shape, const Axes& axes, const Dims& strides = {}) {
    return route_and_loader(Op::kSum, array_of(DType::kFloat32, shape, strides), {.axes = axes});
  };
  EXPECT_EQ(of_sum({7, 3}, {0}), "small columns/direct");
  EXPECT_EQ(of_sum({3, 7}, {1}), "small rows/direct");
  EXPECT_EQ(of_sum({7}, {0}, {12}), "small rows/staged");
  EXPECT_EQ(of_sum({900, 700}, {0}), "columns/direct");
  EXPECT_EQ(of_sum({900, 700}, {1}), "rows/direct");
  EXPECT_EQ(of_sum({900, 700}, {1}, {5600, 8}), "rows/staged");
  EXPECT_EQ(of_sum({90000, 12}, {1}), "short rows/direct");
  EXPECT_EQ(of_sum({9, 70001}, {0, 1}, {4, 36}), "transposed strands/staged");
  EXPECT_EQ(of_sum({43, 65120}, {0, 1}, {4, 172}), "transposed strands/direct");
  EXPECT_EQ(of_sum({900, 704}, {0, 1}, {4, 3600}), "transposed lines/direct");
  EXPECT_EQ(of_sum({900, 701}, {0, 1}, {4, 3600}), "transposed slabs/staged");
  EXPECT_EQ(route_and_loader(Op::kSum, array_of(DType::kUInt8, {90000, 3}), {.axes = {0}}),
            "channels/staged");
  // The bounding box of some points, and the mean colour of a crop.
  EXPECT_EQ(route_and_loader(Op::kMinMax, array_of(DType::kFloat32, {90000, 3}), {.axes = {0}}),
            "channels/staged");
  EXPECT_EQ(of_sum({500, 100, 3}, {0, 1}, {1920, 12, 4}), "channels/staged");
  EXPECT_EQ(of_sum({90000, 3}, {0}), "columns/direct");
}

TEST(Routes, ACopyIsLaidOutSoThatItIsQuickToMake) {
  const auto of_sum = [](const Dims& shape, const Axes& axes, const Dims& strides) {
    return route_and_loader(Op::kSum, array_of(DType::kFloat32, shape, strides), {.axes = axes});
  };
  // Transposes of small matrices, and of lines with too few twos in their length.
  EXPECT_EQ(of_sum({9000, 6, 5}, {1, 2}, {120, 4, 24}), "columns/staged");
  EXPECT_EQ(of_sum({20, 4984}, {0, 1}, {4, 80}), "transposed slabs/staged");
  // Every other element of short rows, and of a few columns.
  EXPECT_EQ(of_sum({9000, 48}, {1}, {400, 8}), "rows/staged");
  EXPECT_EQ(of_sum({9000, 9}, {0}, {80, 8}), "columns/staged");
  // The colours without the alpha, of each image and of each pixel.
  EXPECT_EQ(of_sum({100, 4096, 3}, {1, 2}, {65536, 16, 4}), "rows/staged");
  EXPECT_EQ(of_sum({100, 4096, 3}, {0, 2}, {65536, 16, 4}), "columns/staged");
}

TEST(Routes, FewElementsAndNarrowFloatsNeedNoScratch) {
  if (active_isa() == "baseline") GTEST_SKIP() << "x86 has these kernels from AVX2 on";
  for (const Op op : {Op::kSum, Op::kNorm2, Op::kVar, Op::kMax, Op::kArgMin}) {
    EXPECT_EQ(route_and_loader(op, array_of(DType::kFloat32, {90000, 5}), {.axes = {1}}),
              "few in rows/direct");
    EXPECT_EQ(route_and_loader(op, array_of(DType::kFloat64, {20, 9000}), {.axes = {0}}),
              "few in columns/direct");
    EXPECT_EQ(route_and_loader(op, array_of(DType::kFloat64, {20, 8192}), {.axes = {0}}),
              "columns/direct");
  }
  const Dims shape{900, 700};
  EXPECT_EQ(route_and_loader(Op::kSum, array_of(DType::kFloat8E4M3FN, shape), {}), "rows/direct");
  EXPECT_EQ(route_and_loader(Op::kProd, array_of(DType::kFloat16, shape), {}), "rows/direct");
  EXPECT_EQ(route_and_loader(Op::kLogSumExp, array_of(DType::kBFloat16, shape), {}), "rows/direct");
}

TEST(Routes, TheWidestVectorsAreForWorkThatFillsThem) {
  if (instruction_sets().size() < 3) GTEST_SKIP() << "this needs AVX-512, and AVX2 beside it";
  const auto has = [](Op op, const Dims& shape, int64_t axis, const char* kernel) {
    return explain(op, array_of(DType::kFloat32, shape), {.axes = {axis}}, {.threads = 1})
               .find(kernel) != std::string::npos;
  };
  EXPECT_TRUE(has(Op::kSum, {900, 700}, 0, "columns (avx512)"));
  EXPECT_TRUE(has(Op::kSum, {90000, 5}, 0, "columns (avx2)"));
  EXPECT_TRUE(has(Op::kMax, {900, 7000}, 1, "along a row (avx512)"));
  EXPECT_TRUE(has(Op::kMax, {9000, 700}, 1, "along a row (avx2)"));
#ifndef TENFOLD_SANITIZED  // that build has only AVX2's dense kernels, under every name
  EXPECT_TRUE(has(Op::kStats, {64, 70000}, 1, "along a row in order (avx512)"));
#endif
  EXPECT_TRUE(has(Op::kArgMax, {300}, 0, "(avx2)"));
}

TEST(Routes, ExtremesOfShortRowsAreScannedIfTheyFillTheLanes) {
  if (active_isa() == "baseline") GTEST_SKIP() << "x86 has this kernel from AVX2 on";
  const auto is_scanned = [](const Dims& shape) {
    return explain(Op::kAbsMax, array_of(DType::kBFloat16, shape), {.axes = {1}}, {.threads = 1})
               .find("scan of rows") != std::string::npos;
  };
  EXPECT_TRUE(is_scanned({4096, 32}));
  EXPECT_TRUE(is_scanned({4096, 500}));
  EXPECT_FALSE(is_scanned({4096, 5000}));
  EXPECT_FALSE(is_scanned({5, 500}));
}

TEST(Routes, WeightsThatOutputsShareLeaveTheInputInPlace) {
  const Dims maps{200, 90, 180};
  const Dims latitudes{90, 1};
  const View x = array_of(DType::kFloat32, maps);
  Options options{.axes = {1, 2},
                  .nan_policy = NanPolicy::kOmit,
                  .weights = array_of(DType::kFloat64, latitudes)};
  const std::array<double, 90> zeros{};
  options.weights->data = zeros.data();
  EXPECT_EQ(route_and_loader(Op::kMean, x, options), "rows/direct");
  options.axes = {0};
  EXPECT_EQ(route_and_loader(Op::kMean, x, options), "columns/weighted");
}

TEST(Routes, FloatsAreSkippedInRegisters) {
  if (active_isa() == "baseline") GTEST_SKIP() << "x86 has these kernels from AVX2 on";
  const Dims shape{900, 700};
  const View mask = array_of(DType::kBool, shape);
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    for (const Op op : {Op::kSum, Op::kMean, Op::kNorm2, Op::kStd, Op::kMax, Op::kArgMin}) {
      SCOPED_TRACE(std::string(info(op).name) + " of " + std::string(info(dtype).name));
      const auto of = [&](const Options& options) {
        return route_and_loader(op, array_of(dtype, shape), options);
      };
      EXPECT_EQ(of({.axes = {0}, .nan_policy = NanPolicy::kOmit}), "columns/skipping");
      EXPECT_EQ(of({.axes = {1}, .nan_policy = NanPolicy::kOmit}), "rows/skipping");
      EXPECT_EQ(of({.axes = {0}, .where = mask}), "columns/skipping");
      EXPECT_EQ(of({.axes = {1}, .where = mask}), "rows/skipping");
    }
  }
}

TEST(Routes, AnAttentionMaskNeedsNoCopy) {
  EXPECT_EQ(route_and_loader(Op::kMean, array_of(DType::kFloat32, {32, 128, 384}),
                             {.axes = {1}, .where = array_of(DType::kInt64, {32, 128, 1})}),
            "columns/row mask");
}

}  // namespace
}  // namespace tenfold::testing
