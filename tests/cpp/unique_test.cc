// unique() and get_unique_indices() inside a host. Their values are swept in Python.
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>
#include <thread>

#include "cpu/page_cache.h"
#include "host_resources.h"
#include "unique_support.h"

namespace tenfold::testing {
namespace {

using detail::UniqueStrategy;

constexpr UniqueOptions kEverything{
    .return_index = true, .return_inverse = true, .return_counts = true};
constexpr std::array kStrategies{UniqueStrategy::kTable, UniqueStrategy::kHash,
                                 UniqueStrategy::kSort};

template <class T>
std::vector<T> listed(const std::optional<Tensor>& tensor) {
  return tensor ? std::vector(tensor->values<T>().begin(), tensor->values<T>().end())
                : std::vector<T>();
}

TEST(Unique, RowsInFirstSeenOrder) {
  const std::vector<float> x{5, 1, 2, 3, 5, 1};
  Unique found =
      unique(view(x, {3, 2}), {.return_inverse = true, .axis = 0, .order = UniqueOrder::kFirst});
  EXPECT_EQ(found.values.shape(), Dims({2, 2}));
  EXPECT_EQ(listed<float>(std::move(found.values)), std::vector<float>({5, 1, 2, 3}));
  EXPECT_EQ(listed<int64_t>(found.inverse), std::vector<int64_t>({0, 1, 0}));
  EXPECT_FALSE(found.index || found.counts);
}

TEST(Unique, PositionsAreTheStableSortUnderAnyStrategyIsaAndThreads) {
  const std::vector<int64_t> ids = random_ids(100'003, 3000, 48);
  std::vector<int32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int32_t i) { return ids[i]; });
  const UniqueIndices want = get_unique_indices(view(ids), 0, {true, true}, {.threads = 1});
  ASSERT_EQ(listed<int32_t>(want.positions), order);

  for (const UniqueStrategy strategy : kStrategies) {
    for (const char* isa : {"baseline", "avx2", "avx512"}) {
      for (const int threads : {1, 2, 6}) {
        CountingAllocator dirty;
        detail::UniqueTuning tuning{strategy};
        const Context context{.threads = threads, .allocator = &dirty, .isa = isa};
        expect_same(detail::get_unique_indices(view(ids), {true, true}, context, tuning), want);
        EXPECT_EQ(tuning.strategy, strategy);
      }
    }
  }
}

TEST(Unique, TheBaselineMatchesTheBestIsa) {
  expect_cpu_unique([](const View& x, Memory /*memory*/, const UniqueOptions& options) {
    detail::UniqueTuning tuning{.grain = 16};
    return detail::unique(x, options, {.threads = 3, .isa = "baseline"}, tuning);
  });
}

TEST(Unique, UsesOnlyTheHostsExecutorAndAllocator) {
  const std::vector<int64_t> ids = random_ids(100'000, 900, 50);
  const Unique want = unique(view(ids), kEverything);
  for (const UniqueStrategy strategy : kStrategies) {
    CountingAllocator allocator;
    SerialExecutor executor;
    detail::UniqueTuning tuning{strategy};
    auto* saved = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    const Unique got = detail::unique(view(ids), kEverything,
                                      {.executor = &executor, .allocator = &allocator}, tuning);
    std::pmr::set_default_resource(saved);
    expect_same(got, want);
    EXPECT_EQ(executor.widest, 5);
    EXPECT_EQ(allocator.held, 8 * (3 * want.values.size() + std::ssize(ids)));
  }
}

// Each is as hard on memory as its strategy allows.
std::vector<std::vector<int64_t>> demanding_ids(int64_t count) {
  std::vector<int64_t> full_table(count);
  std::iota(full_table.begin(), full_table.end(), 0);
  std::vector<int64_t> long_digest = random_ids(count, 20 * count, 0);
  for (int64_t i = 0; i < count; i += 2) long_digest[i] = 7;
  return {full_table, long_digest, random_ids(count, 20 * count, 0), random_ids(count, count, 24),
          random_ids(count, 10, 0)};
}

TEST(Unique, ScratchStaysUnder32BytesAnId) {
  for (const int64_t count : {1000, 1 << 17}) {
    for (const std::vector<int64_t>& ids : demanding_ids(count)) {
      const Dims shape{count};
      const Dims backwards{-8};  // which needs a copy
      const View x{&ids.back(), DType::kInt64, shape, backwards};
      const auto scratch_per_id = [&](const auto& call) {
        CountingAllocator allocator;
        const auto results = call(Context{.threads = 8, .allocator = &allocator});
        return static_cast<double>(allocator.peak - allocator.held) / static_cast<double>(count);
      };
      EXPECT_LT(scratch_per_id([&](const Context& context) {
                  return get_unique_indices(x, INT64_MAX, {true, true}, context);
                }),
                32);
      for (const UniqueOptions& options :
           {UniqueOptions(), kEverything,
            UniqueOptions{.return_counts = true, .order = UniqueOrder::kFirst}}) {
        EXPECT_LT(
            scratch_per_id([&](const Context& context) { return unique(x, options, context); }),
            32);
      }
    }
  }
}

TEST(Unique, RunningOutOfMemoryAnywhereIsAnErrorAndLeaksNothing) {
  const std::vector<int64_t> ids = random_ids(40'000, 100, 0);
  for (int64_t allowed = 0;; ++allowed) {
    CountingAllocator allocator;
    allocator.allocations_left = allowed;
    try {
      unique(view(ids), kEverything, {.threads = 2, .allocator = &allocator});
      EXPECT_GT(allowed, 4);
      return;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kOutOfMemory);
      ASSERT_EQ(allocator.held, 0);
    }
  }
}

TEST(Unique, RefusesBadOptions) {
  const std::vector<int32_t> ids{1, 2};
  EXPECT_THROW(unique(view(ids), {.order = static_cast<UniqueOrder>(9)}), Error);
  EXPECT_THROW(unique(view(ids), {}, {.isa = "sse"}), Error);
  EXPECT_THROW(get_unique_indices(view(ids).on({DeviceType::kSycl}), 3), Error);
}

TEST(HugePages, BeginEachLargeBuffer) {
  for (auto* allocator : {cpu::page_cache(), static_cast<std::pmr::memory_resource*>(nullptr)}) {
    for (const size_t bytes : {4'194'304, 9'000'001, 40'000'000}) {
      const Buffer buffer(bytes, allocator);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % (size_t{2} << 20), 0U);
      buffer.data()[0] = buffer.data()[bytes - 1] = std::byte{1};
    }
    EXPECT_THROW(Buffer(SIZE_MAX - 100, allocator), Error);
  }
}

TEST(PageCache, ReusesABlockForASimilarSize) {
  const std::byte* freed = Buffer(9'000'000, cpu::page_cache()).data();
  const Buffer again(9'100'000, cpu::page_cache());
  EXPECT_EQ(again.data(), freed);
  EXPECT_NE(Buffer(9'100'000, cpu::page_cache()).data(), freed);
}

TEST(PageCache, NeverGivesTwoThreadsTheSameBytes) {
  const auto churn = [](uint8_t mark) {
    std::mt19937_64 random(mark);
    for (int round = 0; round < 200; ++round) {
      const size_t bytes = 1 + random() % (size_t{1} << (16 + round % 7));
      const Buffer buffer(bytes, cpu::page_cache());
      const std::span all(buffer.data(), bytes);
      std::ranges::fill(all, std::byte{mark});
      std::this_thread::yield();
      ASSERT_EQ(std::ranges::count(all, std::byte{mark}), bytes);
    }
  };
  const std::jthread first(churn, 1);
  const std::jthread second(churn, 2);
  churn(3);
}

}  // namespace
}  // namespace tenfold::testing
