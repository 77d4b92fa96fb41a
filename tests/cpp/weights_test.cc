// Weighted sums give one bit pattern whatever the route, and that of a plain sum for weights of 1.
#include <gtest/gtest.h>

#include "core/result.h"
#include "group_samples.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Weighted : public ::testing::TestWithParam<DTypeInfo> {
 protected:
  // x, with random axes and perhaps skipping.
  struct Sample {
    Sample(DType dtype, Random& random)
        : layout(below(3, random) > 0
                     ? Layout::any(random)
                     : Layout::contiguous(
                           {1 + below(9, random), 40 + below(90, random), 32 + below(70, random)})),
          values(dtype, layout.stored, static_cast<Values>(below(3, random)), random),
          flags(DType::kBool, count_of(layout.shape), Values::kAnyBits, random),
          strides(layout.byte_strides(dtype)),
          x{values.data() + layout.offset * size_of(dtype), dtype, layout.shape, strides},
          options{.axes = axes_in(random(), layout.shape.size())} {
      if (below(2, random) == 0) options.nan_policy = NanPolicy::kOmit;
      if (below(3, random) == 0) options.where = {flags.data(), DType::kBool, layout.shape};
    }

    Layout layout;
    Storage values, flags;
    Dims strides;
    View x;
    Options options;
  };

  static void expect_everywhere(Op op, const Sample& sample, const std::string& expected) {
    for (const Setting& setting : settings_with_a_turn()) {
      ASSERT_TRUE(outcome_under(setting, op, sample.x, sample.options) == expected)
          << info(op).name << describe(sample.layout.shape) << " with strides "
          << describe(sample.layout.strides) << " over " << describe(sample.options.axes.list())
          << ", " << setting.context.isa << ", " << setting.context.threads << " threads";
    }
  }

  const DType dtype_ = GetParam().dtype;
  Random random_{static_cast<uint64_t>(dtype_)};
};

TEST_P(Weighted, OnesGiveThePlainBits) {
  if (kind_of(dtype_) != Kind::kFloat) GTEST_SKIP() << "the promise is for float input";
  const bool yes = true;
  const Tensor one = max({&yes, DType::kBool}, {.dtype = dtype_});
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    const Op op = i % 2 == 0 ? Op::kSum : Op::kMean;
    Sample sample(dtype_, random_);
    if (i % 5 == 0) sample.options.dtype = DType::kFloat64;
    const std::string plain = outcome_under({}, op, sample.x, sample.options);
    sample.options.weights = one;
    expect_everywhere(op, sample, plain);
  }
}

// The reference is the call on a dense copy of the slices, with one thread.
TEST_P(Weighted, TheLayoutAndTheMachineChangeNoBit) {
  for (int i = 0; i < 40 && !HasFailure(); ++i) {
    const Op op = i % 2 == 0 ? Op::kSum : Op::kMean;
    Sample sample(dtype_, random_);
    if (sample.options.axes.list().empty()) continue;
    const DType type = std::array{DType::kFloat32, DType::kFloat64, DType::kBFloat16,
                                  DType::kInt8}[below(4, random_)];
    const Storage weights(type, count_of(sample.layout.shape),
                          static_cast<Values>(below(3, random_)), random_);
    Layout layout = Layout::contiguous(sample.layout.shape);
    for (int64_t& stride : layout.strides) stride *= below(2, random_);
    if (i % 4 < 2) {  // all outputs share them
      const AxisSet reduced = reduced_axes(layout.shape, sample.options);
      for (size_t axis = 0; axis < layout.shape.size(); ++axis)
        layout.strides[axis] *= reduced[axis] ? 1 : 0;
    }
    const Dims strides = layout.byte_strides(type);
    sample.options.weights = {weights.data(), type, layout.shape, strides};
    sample.options.keepdims = true;
    int64_t length = 1;
    for (const int64_t axis : sample.options.axes.list()) length *= layout.shape[axis];
    expect_everywhere(
        op, sample, outcome_of([&] {
          return by_plain_calls(op, sample.x, sample.options, members_by_offsets({0, length}));
        }));
  }
}

INSTANTIATE_TEST_SUITE_P(, Weighted, ::testing::ValuesIn(kDTypes),
                         [](const auto& each) { return std::string(each.param.name); });

}  // namespace
}  // namespace tenfold::testing
