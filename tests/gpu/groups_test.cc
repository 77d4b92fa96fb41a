// A group on a device has the bits of the CPU's plain call on its elements.
#include "group_samples.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Groups : public OnDevice {
 protected:
  static void check(const GroupedCall& call) {
    const Mirror values(call.values);
    const Mirror flags(call.flags);
    View x = call.x;
    x.data = values.data() + (static_cast<const std::byte*>(x.data) - call.values.data());
    x.device = device();
    Options options = call.options;
    if (options.where)
      options.where = {flags.data(), DType::kBool, options.where->shape,
                       options.where->byte_strides, device()};
    std::optional<View>& numbers = options.by ? options.by : options.offsets;
    const Tensor uploaded = upload(*numbers);
    numbers = uploaded;
    if (options.by && !options.groups) options.groups = group_count(options, context());
    EXPECT_TRUE(outcome_of([&] { return results_of(call.op, x, options, context()); }) ==
                call.expected())
        << call.description();
  }

  static bool takes_ids() { return device().type == DeviceType::kCuda; }

  Random random_;
};

TEST_F(Groups, EveryOperationAndDtype) {
  for (const OpInfo& op : operations()) {
    for (const DTypeInfo& type : kDTypes) {
      if (!accepts(op.op, type.dtype) || HasFailure()) continue;
      const Layout layout = Layout::contiguous(
          {1 + below(2, random_), 1 + below(300, random_), 1 + below(5, random_)});
      check(
          {op.op,
           type.dtype,
           {.has_ids = takes_ids() && below(2, random_) == 0, .may_weigh = false, .layout = layout},
           random_});
    }
  }
}

TEST_F(Groups, AnyLayoutAndLongOnes) {
  for (int i = 0; i < 96 && !HasFailure(); ++i) {
    GroupedCall::Wanted wanted{.has_ids = takes_ids() && i % 3 == 0, .may_weigh = false};
    if (i / 24 % 2 == 0) wanted.layout = Layout::contiguous({100000 + below(1000, random_)});
    check({operations()[i % operations().size()].op, i < 48 ? DType::kFloat32 : DType::kFloat64,
           wanted, random_});
  }
}

TEST_F(Groups, RowsThatAreWideEnoughForVectors) {
  for (int i = 0; i < 144 && !HasFailure(); ++i) {
    const int64_t width = 32 + (i % 5 == 0 ? below(9, random_) : 8 * below(4, random_));
    const GroupedCall::Wanted wanted{.has_ids = takes_ids() && below(2, random_) == 0,
                                     .may_weigh = false,
                                     .layout = Layout::contiguous({1 + below(400, random_), width}),
                                     .axes = Dims{0}};
    const Op op = std::array{Op::kSum, Op::kMean, Op::kMax, Op::kArgMin}[i % 4];
    check({op, i % 3 == 0 ? DType::kBFloat16 : DType::kFloat32, wanted, random_});
  }
}

TEST_F(Groups, BadNumbersAndWhatADeviceLacksAreRefused) {
  const Tensor x = upload(view(std::vector<float>{1, 2, 3}));
  const Tensor falling = upload(view(std::vector<int32_t>{0, 2, 1}));
  const auto code = [&](const Options& options) {
    return code_of([&] { sum(x, options, context()); });
  };
  EXPECT_EQ(code({.offsets = falling}), ErrorCode::kInvalidValue);
  EXPECT_EQ(code({.by = falling, .groups = 2}),
            takes_ids() ? ErrorCode::kInvalidValue : ErrorCode::kUnsupportedDevice);
  EXPECT_EQ(code({.weights = x}), ErrorCode::kUnsupportedDevice);
  const Sizes on_host{0, 3};
  EXPECT_TRUE(code({.offsets = view(on_host)}));
}

}  // namespace
}  // namespace tenfold::testing
