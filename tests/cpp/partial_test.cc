// Partial through the C++ API. The Python tests sweep its values and its saved form.
#include <gtest/gtest.h>

#include <cfenv>

#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

const std::vector<float> kLeft{1, 9};            // the first column of a 2 x 3 matrix
const std::vector<float> kRight{7, 7, -2, 0.5};  // and the other two

TEST(Partial, BlocksFromTwoProcessesGiveTheWholeResult) {
  Partial here(Op::kMaxWithIndex, {2, 3}, DType::kFloat32, {.axes = {-1}, .keepdims = true});
  Partial there = here;
  here.update(view(kLeft, {2, 1}), {0, 0});
  EXPECT_EQ(code_of([&] { here.finish(); }), ErrorCode::kInvalidValue);
  there.update(view(kRight, {2, 2}), {0, 1});
  here.merge(Partial::load(there.save()));

  const std::vector<Tensor> found = here.finish();
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[0].shape(), (Dims{2, 1}));
  EXPECT_TRUE(std::ranges::equal(found[0].values<float>(), std::array{7.0F, 9.0F}));
  EXPECT_TRUE(std::ranges::equal(found[1].values<int64_t>(), std::array{1, 0}));
}

TEST(Partial, AMaskGoesWithItsBlock) {
  const std::array mask{true, false};
  EXPECT_EQ(code_of([&] { Partial(Op::kMean, {2}, DType::kFloat32, {.where = view(mask)}); }),
            ErrorCode::kInvalidValue);
  Partial mean(Op::kMean, {2, 3}, DType::kFloat32, {.dtype = DType::kFloat64, .exact = true});
  mean.update(view(kRight, {2, 2}), {0, 1}, view(mask));
  mean.update(view(kLeft, {2, 1}), {0, 0});
  EXPECT_EQ(mean.finish()[0].item<double>(), 15.0 / 4);
}

TEST(Partial, GroupsAndWeightsGoWithTheirBlocks) {
  Partial means(
      Op::kMean, {2, 3}, DType::kFloat32,
      {.axes = {1}, .weights = View{.dtype = DType::kFloat32}, .groups = 3, .fill_value = -1});
  const std::array last{2};
  const std::array both{0, 2};
  const std::array weights{1.0F, 3.0F};
  EXPECT_EQ(code_of([&] {
              means.add(view(kLeft, {2, 1}), {0, 0}, {.by = view(last)});
            }),
            ErrorCode::kInvalidValue);
  means.add(view(kLeft, {2, 1}), {0, 0},
            {.weights = view(std::span(weights).first(1)), .by = view(last)});
  EXPECT_TRUE(
      std::ranges::equal(means.so_far()[0].values<float>(), std::array{-1, -1, 1, -1, -1, 9}));
  Partial loaded = Partial::load(means.save());
  loaded.add(view(kRight, {2, 2}), {0, 1}, {.weights = view(weights), .by = view(both)});
  EXPECT_TRUE(std::ranges::equal(loaded.finish()[0].values<float>(),
                                 std::array{7.0, -1.0, 5.5, -2.0, -1.0, 2.625}));
}

// Maps of many outputs are read in slabs, and merged in place.
TEST(Partial, StepsOfMapsGiveTheWholeResult) {
  Random random(1);
  const Dims shape{4, 130, 150};
  for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kComplex64}) {
    const Storage storage(dtype, element_count(shape, "x"), Values::kAnyBits, random);
    const int64_t step_bytes = shape[1] * shape[2] * size_of(dtype);
    const Dims step{1, shape[1], shape[2]};
    for (const Op op : {Op::kMean, Op::kArgMin, Op::kMinMax}) {
      const Options options{.axes = {0}, .nan_policy = NanPolicy::kOmit, .exact = op == Op::kMean};
      Partial partial(op, shape, dtype, options);
      for (const int64_t time : {2, 0, 3, 1})
        partial.update({storage.data() + time * step_bytes, dtype, step}, {time, 0, 0});
      EXPECT_TRUE(transcript(Partial::load(partial.save()).finish()[0]) ==
                  transcript(results_of(op, {storage.data(), dtype, shape}, options, {})[0]))
          << info(op).name << " of " << info(dtype).name;
    }
  }
}

TEST(Partial, CopiesAreIndependent) {
  Partial total(Op::kSum, {2}, DType::kFloat32);
  total.update(view(kLeft), {0});
  Partial twice(Op::kProd, {}, DType::kBool);
  twice = total;
  twice.merge(twice);
  EXPECT_EQ(code_of([&] { twice.finish(); }), ErrorCode::kInvalidValue);
  EXPECT_EQ(total.finish()[0].item<float>(), 10);
}

TEST(Partial, IgnoresTheCallersRoundingMode) {
  const auto saved_and_result = [](int mode) {
    std::fesetround(mode);
    Partial spread(Op::kStd, {30}, DType::kFloat64);
    for (int64_t i = 0; i < 30; i += 3) spread.update(view(std::array{0.1, 0.7, 1e-3}), {i});
    std::pair both(spread.save(), spread.finish()[0].item<double>());
    std::fesetround(FE_TONEAREST);
    return both;
  };
  EXPECT_EQ(saved_and_result(FE_UPWARD), saved_and_result(FE_DOWNWARD));
}

}  // namespace
}  // namespace tenfold::testing
