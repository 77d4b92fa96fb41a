// The C++ interface. The Python tests hold the values to an independent reference.
#include <gtest/gtest.h>

#include "host_resources.h"
#include "samples.h"
#include "sparse_support.h"

namespace tenfold::testing {
namespace {

using sparse::detail::Strategy;
using Integers = std::vector<int64_t>;
using Floats = std::vector<float>;

template <class T>
std::vector<T> listed(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

// A sparse vector.
struct Entries {
  static Entries random(int64_t count, int64_t size, uint64_t seed) {
    Random random(seed);
    Integers indices(count);
    for (int64_t& index : indices) index = below(size, random);
    return {indices, Floats(count, 1), {size}};
  }

  operator sparse::Coo() const {
    return {{indices.data(), DType::kInt64, matrix},
            {values.data(), DType::kFloat32, std::span(matrix).last(1)},
            shape};
  }

  Integers indices;
  Floats values;
  Dims shape;
  std::array<int64_t, 2> matrix{1, std::ssize(indices)};
};

class Sparse : public ::testing::Test {
 protected:
  const Entries a{{4, 1, 4, 2}, {1, 2, 3, 4}, {6}};
  const Entries b{{5, 4, 1, 4}, {10, 20, 30, 40}, {6}};
};

TEST_F(Sparse, MultipliesAndMasks) {
  const sparse::CooTensor product = sparse::multiply(a, b);
  EXPECT_EQ(listed<int64_t>(product.indices), (Integers{1, 4}));
  EXPECT_EQ(listed<float>(product.values), (Floats{60, 240}));
  EXPECT_EQ(listed<float>(sparse::mask(a, b).values), (Floats{2, 4, 0}));

  const std::vector<double> dense{0, -1, -2, -3, -4, -5};
  EXPECT_EQ(listed<double>(sparse::multiply(product, view(dense)).values),
            (std::vector<double>{-60, -960}));
  EXPECT_EQ(listed<double>(sparse::mask(view(dense), b).values), (std::vector<double>{-1, -4, -5}));
}

TEST_F(Sparse, JoinsCompressedMatrices) {
  const std::vector<int32_t> left_offsets{0, 2, 2, 3}, left_inner{0, 3, 1};
  const Integers right_offsets{0, 1, 2, 4}, right_inner{3, 0, 1, 2};
  const Floats left_values{1, 2, 3}, right_values{10, 20, 30, 40}, of_lines{2, 3, 4};
  const std::array left{view(left_offsets), view(left_inner)};
  const std::array right{view(right_offsets), view(right_inner)};
  const std::array values{view(left_values), view(right_values)};
  for (const bool by_columns : {false, true}) {
    const Dims shape = by_columns ? Dims{4, 3} : Dims{3, 4};
    const sparse::Compressed x{left[0], left[1], values[0], shape, by_columns};
    const sparse::Compressed y{right[0], right[1], values[1], shape, by_columns};
    sparse::check(x);
    const sparse::CompressedTensor product = sparse::multiply(x, y);
    EXPECT_EQ(listed<int32_t>(product.offsets), (std::vector{0, 1, 1, 2}));
    EXPECT_EQ(listed<int32_t>(product.inner_indices), (std::vector{3, 1}));
    EXPECT_EQ(listed<float>(sparse::coalesce(product).values), (Floats{20, 90}));
    EXPECT_EQ(listed<float>(sparse::mask(x, y).values), (Floats{2, 0, 3, 0}));
    const auto factors = view(of_lines, by_columns ? Dims{3} : Dims{3, 1});
    EXPECT_EQ(listed<float>(sparse::multiply(x, factors).values), (Floats{2, 4, 12}));
    EXPECT_EQ(listed<float>(sparse::mask(factors, y).values), (Floats{2, 3, 4, 4}));
    EXPECT_EQ(listed<int64_t>(sparse::intersect(x, y).b),
              by_columns ? (Integers{2, 0}) : (Integers{0, 2}));
  }
}

TEST_F(Sparse, IntersectsWithHashes) {
  const Tensor hashes = sparse::hash_indices(a);
  EXPECT_EQ(listed<int64_t>(hashes), a.indices);
  const sparse::Positions pairs = sparse::intersect(a, b, {.a_hash = hashes});
  EXPECT_EQ(listed<int64_t>(pairs.a), (Integers{1, 0, 0, 2, 2}));
  EXPECT_EQ(listed<int64_t>(pairs.b), (Integers{2, 1, 3, 1, 3}));
}

TEST_F(Sparse, AppliesAFunctor) {
  EXPECT_EQ(listed<float>(sparse::apply<float>(std::plus(), a, b).values), (Floats{32, 64}));
  EXPECT_EQ(listed<float>(sparse::apply<float>(std::plus(), a, b, {.distributive = true}).values),
            (Floats{32, 128}));
  EXPECT_EQ(listed<bool>(sparse::apply<double>(std::less(), a, b).values),
            (std::vector{true, true}));
  EXPECT_EQ(code_of([&] { sparse::apply<int>(std::plus(), a, b); }), ErrorCode::kInvalidType);
  EXPECT_EQ(code_of([] { sparse::check(Entries{{6}, {1}, {6}}); }), ErrorCode::kInvalidValue);
}

TEST_F(Sparse, GivesTheSameBitsOnEveryInstructionSet) {
  for (const char* isa : {"baseline", "avx2"}) {
    expect_like_a_merge(steered(Strategy::kAutomatic, 64, {.threads = 2, .isa = isa}), 500);
  }
}

// A mark of being coalesced never reaches the library. What could go wrong is a merge or a gallop
// that is forced on operands that are out of order, or an index or a hash that lies.
TEST_F(Sparse, EveryStrategyIsSafeOnOperandsThatAreNotWhatItNeeds) {
  for (const Strategy strategy :
       {Strategy::kAutomatic, Strategy::kMerge, Strategy::kGallop, Strategy::kHash}) {
    // The default allocator rounds sizes up, which would hide an overrun from the sanitizer.
    const Context context{.threads = 3, .allocator = std::pmr::new_delete_resource()};
    expect_like_a_merge(steered(strategy, 16, context), 400);
  }
}

TEST_F(Sparse, UsesOnlyTheHostsExecutorAndAllocator) {
  for (const Strategy strategy : {Strategy::kMerge, Strategy::kGallop, Strategy::kHash}) {
    SerialExecutor executor;
    CountingAllocator allocator;
    expect_like_a_merge(steered(strategy, 8, {.executor = &executor, .allocator = &allocator}),
                        300);
    EXPECT_EQ(executor.widest, executor.concurrency());
    EXPECT_GT(allocator.peak, 0);
    EXPECT_EQ(allocator.held, 0);
  }
}

TEST_F(Sparse, RunsOutOfMemoryCleanly) {
  const Entries many = Entries::random(500, 300, 1);
  for (int64_t allowed = 0;; ++allowed) {
    CountingAllocator allocator;
    allocator.allocations_left = allowed;
    auto* saved = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    const auto code = code_of([&] { sparse::multiply(many, many, {}, {.allocator = &allocator}); });
    std::pmr::set_default_resource(saved);
    EXPECT_EQ(allocator.held, 0);
    if (!code) break;
    ASSERT_EQ(code, ErrorCode::kOutOfMemory);
    ASSERT_LT(allowed, 100);
  }
}

// Of a product of operands with so many entries, each in one of `size` places.
double peak_bytes(int64_t count, int64_t size, Strategy strategy) {
  const Entries a = Entries::random(count, size, 1);
  const Entries b = Entries::random(count, size, 2);
  CountingAllocator allocator;
  steered(strategy, 1024, {.threads = 2, .allocator = &allocator})(
      {sparse::detail::Task::kMultiply, {sparse::Coo(a), sparse::Coo(b)}});
  return static_cast<double>(allocator.peak);
}

TEST_F(Sparse, MemoryFollowsTheEntriesAndNotTheShape) {
  constexpr int64_t kCount = 30'000;
  for (const Strategy strategy : {Strategy::kMerge, Strategy::kGallop, Strategy::kHash}) {
    const double small = peak_bytes(kCount, 5 * kCount, strategy);
    const double large = peak_bytes(10 * kCount, 50 * kCount, strategy);
    RecordProperty("growth" + std::to_string(static_cast<int>(strategy)),
                   std::to_string(large / small));
    EXPECT_LT(large / small, 10.2);  // the number of matches is random
    for (const int64_t size : {int64_t{1}, 5 * kCount, INT64_MAX}) {
      EXPECT_LT(peak_bytes(kCount, size, strategy), 64 * 2 * kCount);
    }
  }
}

}  // namespace
}  // namespace tenfold::testing
