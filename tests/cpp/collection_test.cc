// Calls on many tensors, against single calls.
#include <gtest/gtest.h>

#include <list>

#include "core/long_sum.h"
#include "host_resources.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

// Tensors of any layout, one of which is far larger than the others.
struct Many {
  Many(int count, const std::vector<DType>& dtypes, Values values, Random& random) {
    for (int i = 0; i < count; ++i) {
      const DType dtype = dtypes[below(std::ssize(dtypes), random)];
      const Layout& layout = layouts.emplace_back(
          i == count / 2 ? Layout::contiguous({600, 701}).permuted({1, 0}) : Layout::any(random));
      const Storage& storage = storages.emplace_back(dtype, layout.stored, values, random);
      views.push_back({storage.data() + layout.offset * size_of(dtype), dtype, layout.shape,
                       strides.emplace_back(layout.byte_strides(dtype))});
    }
  }

  std::list<Layout> layouts;
  std::list<Storage> storages;
  std::list<Dims> strides;
  std::vector<View> views;
};

TEST(Collection, EachHasTheBitsOfTheSingleCall) {
  Random random(1);
  const Many many(40, {DType::kFloat32, DType::kBFloat16, DType::kInt64, DType::kBool},
                  Values::kWild, random);
  std::vector<View> tensors = many.views;
  std::erase_if(tensors, [](const View& x) { return std::ranges::count(x.shape, 0) > 0; });
  for (const OpInfo& op : operations()) {
    if (!has_its_turn()) continue;
    CountingAllocator allocator;
    const std::vector<Tensor> got =
        each(op.op, tensors, {}, {.threads = 3, .allocator = &allocator});
    ASSERT_EQ(got.size(), tensors.size() * op.results.size());
    for (size_t i = 0; i < tensors.size(); ++i) {
      std::string text;
      for (size_t k = 0; k < op.results.size(); ++k)
        text += transcript(got[i * op.results.size() + k]);
      EXPECT_EQ(text, transcript_of(op.op, tensors[i], {}, {})) << op.name << " of member " << i;
    }
  }
  const std::vector<std::string> texts = each_fingerprint(many.views, 9, {.threads = 3});
  for (size_t i = 0; i < texts.size(); ++i) EXPECT_EQ(texts[i], fingerprint(many.views[i], 9));
}

template <class Sum>
double one_at_a_time(Op op, std::span<const View> tensors, DType dtype) {
  LongTotal<Sum> total;
  for (const View& x : tensors) {
    const Tensor wide = sum(x, {.axes = Axes::none(), .dtype = DType::kFloat64});
    for (const double value : wide.values<double>()) total.take_float(addend_of(op), value);
    total.kept += wide.size();
  }
  const double result = total.sum.finish(op == Op::kMean ? total.kept : 1, dtype);
  return dtype == DType::kFloat32 ? static_cast<float>(result) : result;
}

TEST(Collection, TotalsAreExactOnEveryInstructionSet) {
  Random random(2);
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const Values values : {Values::kNearOne, Values::kWild}) {
      for (const DType other : {DType::kBFloat16, DType::kFloat16, DType::kFloat8E4M3FN}) {
        if (!has_its_turn()) continue;
        const Many many(25, {dtype, other, dtype, other}, values, random);
        for (const Op op : {Op::kSum, Op::kMean, Op::kNorm1, Op::kNorm2}) {
          const double want = op == Op::kNorm2 ? one_at_a_time<SquareSum>(op, many.views, dtype)
                                               : one_at_a_time<LongSum>(op, many.views, dtype);
          for (const std::string_view isa : instruction_sets()) {
            const Tensor got = reduce(op, many.views, {}, {.threads = 3, .isa = isa});
            EXPECT_EQ(dtype == DType::kFloat32 ? got.item<float>() : got.item<double>(), want)
                << info(op).name << " with " << info(other).name << " on " << isa;
          }
        }
      }
    }
  }
}

TEST(Collection, SmallMembersShareThreadsAndTheFirstFaultIsNamed) {
  std::vector<std::vector<float>> arrays(500, std::vector<float>(1000, 2));
  std::vector<View> tensors;
  const Dims shape{1000};
  tensors.reserve(arrays.size());
  for (const std::vector<float>& each : arrays)
    tensors.push_back({each.data(), DType::kFloat32, shape});
  SerialExecutor executor;
  EXPECT_EQ(sum(tensors, {}, {.executor = &executor}).item<float>(), 1e6);
  EXPECT_EQ(executor.widest, executor.concurrency());

  arrays[77][5] = arrays[400][0] = std::numeric_limits<float>::quiet_NaN();
  try {
    norm2(tensors, {.nan_policy = NanPolicy::kRaise}, {.executor = &executor});
    ADD_FAILURE();
  } catch (const MemberError& error) {
    EXPECT_EQ(error.member(), 77);
    EXPECT_TRUE(std::string_view(error.what()).starts_with("tensors[77]: expected no NaN"));
  }
  tensors[3].device = {DeviceType::kCuda, 0};
  EXPECT_EQ(code_of([&] { max(tensors); }), ErrorCode::kInvalidValue);
  EXPECT_EQ(code_of([&] { var(std::span(tensors).first(2)); }), ErrorCode::kInvalidType);
}

}  // namespace
}  // namespace tenfold::testing
