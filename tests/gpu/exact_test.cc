// Correctly rounded sums on the device, through both of their passes.
#include "ops/exact.h"

#include <cstring>
#include <map>

#include "support.h"

namespace tenfold::testing {
namespace {

class Exact : public OnDevice {
 protected:
  static auto unrounded(Op op, const View& x, const Options& options, const Context& context) {
    std::map<int64_t, std::vector<uint32_t>> sums;
    with_long_sum(addend_of(op), [&]<class Sum>(std::type_identity<Sum> /*type*/) {
      const int parts = parts_of(x.dtype);
      std::map<int64_t, Sum> rests;
      const Tensors terms = exact_terms<Sum>(
          op, x, options, context,
          [&](int64_t output, int part, const Sum& sum) { rests[output * parts + part] = sum; });
      for (int64_t i = 0; i < terms[0].size() * parts; ++i) {
        for (const size_t term : {1, 2})
          rests[i].add(static_cast<const double*>(terms[term].data())[i]);
        rests[i].append_to(sums[i]);
        sums[i].push_back(terms[0].values<int64_t>()[i / parts]);
      }
    });
    return sums;
  }

  void compare(DType dtype, const Layout& layout, const Dims& axes, Values values, bool skipping) {
    const Storage storage(dtype, layout.stored, values, random_, below(6, random_) == 0 ? 1 : 0);
    const Storage mask(DType::kBool, count_of(layout.shape), Values::kAnyBits, random_);
    const Mirror data(storage);
    const Mirror flags(mask);
    const Dims strides = layout.byte_strides(dtype);
    const int64_t offset = layout.offset * size_of(dtype);
    const View host{storage.data() + offset, dtype, layout.shape, strides};
    const View x{data.data() + offset, dtype, layout.shape, strides, device()};
    Options on_host{.axes = axes, .exact = true};
    if (kind_of(dtype) != Kind::kComplex && below(2, random_) == 0) on_host.dtype = DType::kFloat16;
    Options options = on_host;
    if (skipping) {
      on_host.nan_policy = options.nan_policy = NanPolicy::kOmit;
      on_host.where = View{mask.data(), DType::kBool, layout.shape};
      options.where = View{flags.data(), DType::kBool, layout.shape, {}, device()};
    }
    for (const Op op : {Op::kSum, Op::kMean, Op::kNorm1, Op::kNorm2}) {
      if (addend_of(op) != Addend::kItself && kind_of(dtype) == Kind::kComplex) continue;
      const Tensor want = reduce(op, host, on_host);
      const Tensor got = reduce(op, x, options, context()).to_host();
      EXPECT_EQ(std::memcmp(got.data(), want.data(), want.size() * size_of(want.dtype())), 0)
          << info(op).name << " of " << info(dtype).name << describe(layout.shape);
      if (op == Op::kMean) continue;
      EXPECT_TRUE(unrounded(op, x, options, context()) == unrounded(op, host, on_host, {}))
          << info(op).name << " of " << info(dtype).name << describe(layout.shape);
    }
  }

  Random random_{1};
};

TEST_F(Exact, GivesTheCpusBits) {
  for (const DTypeInfo& entry : kDTypes) {
    for (int i = 0; i < 12; ++i) {
      const Layout layout = Layout::any(random_);
      compare(entry.dtype, layout, axes_in(below(32, random_), layout.shape.size()),
              static_cast<Values>(i % 3), i % 2 == 0);
    }
  }
  // Several passes over one long sum, and more sums than fit in scratch.
  compare(DType::kFloat64, Layout::contiguous({200000}), {0}, Values::kWild, false);
  compare(DType::kFloat64, Layout::contiguous({20000, 9}), {1}, Values::kWild, false);
}

}  // namespace
}  // namespace tenfold::testing
