// The long accumulator, and sums before rounding. tests/python holds the results to fractions.
#include "ops/exact.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "cpu/reduce/reduce.h"
#include "support.h"

namespace tenfold::testing {
namespace {

std::vector<uint32_t> words_of(const LongSum& sum) {
  std::vector<uint32_t> words;
  sum.append_to(words);
  return words;
}

LongSum sum_of(std::initializer_list<double> values) {
  LongSum sum;
  for (const double value : values) sum.add(value);
  return sum;
}

TEST(LongSum, StoredFormIsFixed) {
  using Words = std::vector<uint32_t>;
  EXPECT_EQ(words_of(sum_of({1, -1})), Words{0});
  EXPECT_EQ(words_of(sum_of({-1})), (Words{8 | 33 << 8 | 1 << 16, 1 << 18}));
  EXPECT_EQ(words_of(sum_of({0x1p-1074, 0x1p-1042})), (Words{2 << 16, 1, 1}));
  EXPECT_EQ(words_of(sum_of({INFINITY, 5, -INFINITY})), Words{4});
  for (const Words& wrong : {Words{}, Words{3}, Words{1 << 16}, Words{1 << 16, 0},
                             Words{68 << 8 | 1 << 16, 1}, Words{67 << 8 | 1 << 16, 1 << 17}}) {
    std::span<const uint32_t> rest(wrong);
    EXPECT_FALSE(LongSum::read_from(rest));
  }
}

// The second pass is slow, so a real NaN must not bring it on.
TEST(ExactSum, OnlyARoundingThatIsNotProvedIsInDoubt) {
  const auto is_in_doubt = [](const std::vector<double>& values) {
    double sum = 0;
    const MutableView out{.data = &sum, .dtype = DType::kFloat64};
    const Recipe recipe =
        make_recipe(Op::kSum, out.dtype, {&out, 1}, std::ssize(values), {.exact = true});
    const Dims shape{std::ssize(values)};
    const Plan plan({.x = {{values.data(), out.dtype, shape}, "x"}}, AxisSet().set(), {&out, 1},
                    false);
    return cpu::reduce(plan, recipe, {}).in_doubt;
  };
  EXPECT_FALSE(is_in_doubt({1, 2, 3}));
  EXPECT_FALSE(is_in_doubt({1, NAN, 3}));
  EXPECT_FALSE(is_in_doubt({HUGE_VAL, -HUGE_VAL}));
  EXPECT_TRUE(is_in_doubt({1e300, 1, -1e300}));
}

TEST(LongSum, MergesThroughItsStoredFormInAnyOrder) {
  Random random(1);
  const Storage storage(DType::kFloat64, 5000, Values::kWild, random);
  const std::span values(reinterpret_cast<const double*>(storage.data()), 5000);
  LongSum whole;
  std::array<LongSum, 7> shares;
  for (const double value : values) {
    whole.add(value);
    shares[below(7, random)].add(value);
  }
  std::vector<uint32_t> words;
  for (const LongSum& share : shares) share.append_to(words);
  LongSum merged;
  for (std::span<const uint32_t> rest(words); !rest.empty();) {
    merged.merge(LongSum::read_from(rest).value());
  }
  EXPECT_EQ(words_of(merged), words_of(whole));
  for (const double value : values) merged.add(-value);
  EXPECT_EQ(words_of(merged), words_of({}));
}

TEST(LongSum, DividesOneValueAsTheProcessorDoes) {
  Random random(2);
  const Storage storage(DType::kFloat64, 20000, Values::kWild, random);
  for (const double value : std::span(reinterpret_cast<const double*>(storage.data()), 20000)) {
    const int64_t count = (1 + below(int64_t{1} << below(53, random), random)) << below(10, random);
    ASSERT_EQ(sum_of({value}).finish(count, DType::kFloat64), value / static_cast<double>(count));
  }
}

// The first pass on every instruction set, and the second, against adding one element at a time.
TEST(Exact, KernelsAgreeWithTheLongSum) {
  Random random(3);
  for (int trial = 0; trial < 600; ++trial) {
    const DType dtype = trial % 2 == 0 ? DType::kFloat32 : DType::kFloat64;
    const int64_t outputs = 1 + below(40, random);
    const int64_t length = 1 + below(int64_t{1} << below(11, random), random);
    const Storage storage(dtype, outputs * length, static_cast<Values>(below(3, random)), random);
    const Dims shape{outputs, length};
    const Dims strides = (below(2, random) == 0 ? Layout::contiguous({outputs, length})
                                                : Layout{{outputs, length}, {1, outputs}})
                             .byte_strides(dtype);
    const View x{storage.data(), dtype, shape, strides};
    const Tensor wide = max(x, {.axes = Axes::none(), .dtype = DType::kFloat64});
    std::vector<LongSum> want(outputs);
    for (int64_t i = 0; i < wide.size(); ++i) want[i / length].add(wide.values<double>()[i]);

    for (const std::string_view isa : instruction_sets()) {
      const Context context{.isa = isa};
      const Tensor means = mean(x, {.axes = {1}, .dtype = DType::kFloat64, .exact = true}, context);
      std::vector<LongSum> got(outputs);
      const Tensors terms = exact_terms<LongSum>(
          Op::kSum, x, {.axes = {1}}, context,
          [&](int64_t output, int /*part*/, const LongSum& sum) { got[output] = sum; });
      for (int64_t i = 0; i < outputs; ++i) {
        for (const size_t term : {1, 2}) got[i].add(terms[term].values<double>()[i]);
        EXPECT_EQ(words_of(got[i]), words_of(want[i]));
        EXPECT_EQ(terms[0].values<int64_t>()[i], length);
        EXPECT_EQ(std::bit_cast<uint64_t>(means.values<double>()[i]),
                  std::bit_cast<uint64_t>(got[i].finish(length, DType::kFloat64)));
      }
      ASSERT_FALSE(HasFailure()) << "trial " << trial << ", " << isa;
    }
  }
}

}  // namespace
}  // namespace tenfold::testing
