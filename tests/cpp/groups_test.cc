// A group has the bits of the plain call on its elements.
#include <gtest/gtest.h>

#include "cpu/reduce/domain/groups.h"
#include "cpu/reduce/route.h"
#include "group_samples.h"
#include "host_resources.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Grouped : public ::testing::TestWithParam<DTypeInfo> {
 protected:
  void check(Op op, const GroupedCall::Wanted& wanted) {
    const std::vector<Setting> settings = settings_with_a_turn();
    if (!accepts(op, GetParam().dtype) || settings.empty() || HasFailure()) return;
    const GroupedCall call(op, GetParam().dtype, wanted, random_);
    const std::string expected = call.expected();
    for (const Setting& setting : settings) {
      ASSERT_TRUE(outcome_under(setting, op, call.x, call.options) == expected)
          << call.description() << ", " << setting.context.isa << ", " << setting.context.threads
          << " threads, " << (setting.tuning.tiny_elements == 0 ? "tiny" : "real") << " tuning";
    }
  }

  Random random_{static_cast<uint64_t>(GetParam().dtype)};
};

TEST_P(Grouped, AnyLayout) {
  for (const OpInfo& op : operations()) {
    for (int i = 0; i < 6; ++i) check(op.op, {.has_ids = i % 2 == 0});
  }
}

// Scalars, a few channels, narrow and wide rows, and groups along the rows.
TEST_P(Grouped, EachShapeOfRow) {
  for (const OpInfo& op : operations()) {
    for (const bool has_ids : {false, true}) {
      for (const int64_t width : {1, 3, 21, 300, 1100}) {
        const int64_t length =
            width > 100 ? 20 + below(30, random_) : 1 + below(12000 / width, random_);
        check(op.op,
              {.has_ids = has_ids, .layout = Layout::contiguous({length, width}), .axes = Dims{0}});
      }
      check(op.op, {.has_ids = has_ids, .layout = Layout::contiguous({11, 700}), .axes = Dims{1}});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Grouped, ::testing::ValuesIn(kDTypes),
                         [](const auto& each) { return std::string(each.param.name); });

TEST(Groups, MoreThanSixteenBitsCanNameAndMoreThanAWindowHolds) {
  Random random;
  constexpr int64_t kGroups = 70000;
  Sizes ids(200000);
  std::vector<int32_t> values(ids.size());
  Sizes totals(kGroups);
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = below(kGroups + 1, random) - 1;
    values[i] = static_cast<int32_t>(random());
    if (ids[i] >= 0) totals[ids[i]] += values[i];
  }
  for (const int threads : {1, 3}) {
    const Tensor got =
        sum(view(values), {.by = view(ids), .groups = kGroups}, {.threads = threads});
    EXPECT_TRUE(std::ranges::equal(got.values<int64_t>(), totals));
  }
}

// Groups of very different sizes, one of them empty, whose elements are two apart.
TEST(Groups, ScalarsAreDealtOntoPiles) {
  constexpr int64_t kGroups = 9;
  constexpr int64_t kLength = 300007;
  Random random;
  Sizes ids(kLength);
  for (int64_t& id : ids) id = std::min(below(kGroups, random), below(kGroups, random)) - 1;
  const Membership members = members_by_ids(ids, kGroups);
  const auto by = view(ids);
  const Options options{.axes = {0}, .by = by, .groups = kGroups};
  const Dims shape{kLength};
  for (const DType dtype : {DType::kInt8, DType::kBFloat16, DType::kFloat32, DType::kComplex128}) {
    const Storage values(dtype, 2 * kLength, Values::kNearOne, random);
    const Dims strides{int64_t{2} * size_of(dtype)};
    const View x{values.data(), dtype, shape, strides};
    for (const Op op : {Op::kSum, Op::kVar}) {
      const std::string expected = transcript(by_plain_calls(op, x, options, members)[0]);
      for (const int threads : {1, 2, 5}) {
        EXPECT_NE(explain(op, x, options, {.threads = threads}).find("pile"), std::string::npos);
        EXPECT_EQ(transcript(reduce(op, x, options, {.threads = threads})), expected);
      }
    }
    const int64_t last = std::exchange(ids.back(), kGroups);
    EXPECT_EQ(code_of([&] { sum(x, options); }), ErrorCode::kInvalidValue);
    ids.back() = last;
  }
  std::ranges::sort(ids, {}, [](int64_t id) { return static_cast<uint64_t>(id); });
  EXPECT_EQ(explain(Op::kSum, view(ids), options).find("pile"), std::string::npos);
}

// The sanitizers see it if these strides are multiplied.
TEST(Groups, NoIdsMayHaveAnyStrides) {
  const Dims shape{0, 16};
  const Dims strides{8, INT64_MIN / 8};
  const Tensor sums =
      sum({nullptr, DType::kFloat32, shape},
          {.axes = {0, 1}, .by = View{nullptr, DType::kInt64, shape, strides}, .groups = 2});
  EXPECT_TRUE(std::ranges::equal(sums.values<float>(), std::array{0.0F, 0.0F}));
}

TEST(Groups, ALongOneDoesNotStall) {
  constexpr int64_t kCount = (1 << 24) + 64;
  const float one = 1;
  const int8_t id = 0;
  const Dims shape{kCount};
  const Dims repeats{0};
  const View ones{&one, DType::kFloat32, shape, repeats};
  const Sizes offsets{0, kCount};
  EXPECT_EQ(sum(ones, {.offsets = view(offsets)}).item<float>(), static_cast<float>(kCount));
  EXPECT_EQ(sum(ones, {.by = View{&id, DType::kInt8, shape, repeats}}).item<float>(),
            static_cast<float>(kCount));
}

TEST(Groups, AHugeOneIsSharedBetweenThreads) {
  SerialExecutor executor;
  const std::vector<float> values(1 << 21, 1);
  const Sizes offsets{0, 1, std::ssize(values)};
  const Tensor got =
      sum(view(values), {.offsets = view(offsets)}, {.threads = 8, .executor = &executor});
  EXPECT_EQ(got.values<float>()[1], static_cast<float>(values.size() - 1));
  const auto x = view(values);
  const Groups groups{.count = 2, .starts = offsets.data()};
  float unused = 0;
  const MutableView out{&unused, DType::kFloat32, got.shape()};
  const Plan plan({.x = {x, "x"}, .groups = &groups}, AxisSet().set(), {&out, 1}, true);
  const Recipe recipe = make_recipe(Op::kSum, DType::kFloat32, {&out, 1}, plan.length, {});
  Recipe adapted;
  const cpu::Job job = cpu::choose_route(plan, recipe, cpu::Isa::kBaseline, {}, adapted);
  const cpu::Schedule schedule(job, 8, {});
  EXPECT_GE(cpu::GroupDomain(job, schedule, {}).blocks(), 8);
}

TEST(Groups, ScratchGrowsWithTheIdsAndTheGroupsAlone) {
  const auto peak_of = [](int64_t length, int64_t groups, int64_t width) {
    const float one = 1;
    const Dims shape{length, width};
    const Dims repeats{0, 0};
    Sizes ids(length);
    for (int64_t i = 0; i < length; ++i) ids[i] = i * 7919 % groups;
    Tensor result(DType::kFloat32, {groups, width});
    const MutableView out = result;
    CountingAllocator allocator;
    reduce_into(Op::kSum, {&one, DType::kFloat32, shape, repeats}, {&out, 1},
                {.axes = {0}, .by = view(ids), .groups = groups},
                {.threads = 2, .allocator = &allocator});
    return allocator.peak;
  };
  const int64_t base = peak_of(100000, 10000, 8);
  EXPECT_LT(peak_of(1000000, 10000, 8), 10 * base);
  EXPECT_LT(peak_of(100000, 100000, 8), 10 * base);
  EXPECT_LT(peak_of(100000, 10000, 80), base + (1 << 20));
}

}  // namespace
}  // namespace tenfold::testing
