// top_k and quantiles against a stable sort, under tunings that send small inputs down every path.
#include "ops/select.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "core/layout.h"
#include "host_resources.h"
#include "ops/arguments.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

constexpr auto kTunings = std::to_array<cpu::SelectTuning>({
    {},
    {.longest_copied = 0, .tile_bytes = 512},
    // Windows overflow, and keep only samples.
    {.longest_copied = 0, .bracket_bytes = 256, .tile_bytes = 4096},
    // Brackets miss their ranks.
    {.longest_copied = 0, .bracket_bytes = 4096, .bracket_sigmas = 0},
    // Ranges are halved.
    {.longest_copied = 0, .bracket_bytes = 0, .bracket_sigmas = 0, .sampled_passes = 1},
});

std::span<const std::byte> bytes_of(const Tensor& tensor) {
  return {static_cast<const std::byte*>(tensor.data()),
          static_cast<size_t>(tensor.size() * size_of(tensor.dtype()))};
}

// Holds every value of every real dtype exactly.
std::vector<long double> numbers_of(const View& x) {
  const DType wide = widest_of(x.dtype);
  const Tensor copy = max(x, {.axes = Axes::none(), .dtype = wide});
  const auto widened = [](auto values) {
    return std::vector<long double>(values.begin(), values.end());
  };
  if (wide == DType::kFloat64) return widened(copy.values<double>());
  return wide == DType::kInt64 ? widened(copy.values<int64_t>()) : widened(copy.values<uint64_t>());
}

// A matrix whose rows are the slices, with a mask. Both end at an unreadable page.
struct Sample {
  Sample(DType type, Random& random)
      : shape(draw_shape(random)),
        layout(below(3, random) == 0 ? Layout::contiguous({shape[1], shape[0]}).permuted({1, 0})
                                     : Layout::contiguous(shape)),
        storage(type, layout.stored, static_cast<Values>(below(3, random)), random,
                static_cast<int>(below(2, random))),
        flags(DType::kBool, layout.stored, Values::kAnyBits, random),
        strides(layout.byte_strides(type)),
        x{storage.data(), type, shape, strides},
        nan_policy(below(3, random) == 0 ? NanPolicy::kPropagate : NanPolicy::kOmit) {
    // Copies of a few elements make heavy ties.
    const int size = size_of(type);
    const int64_t few = std::min(1 + below(3, random), layout.stored);
    for (int64_t left = below(3, random) * layout.stored; left > 0; --left) {
      std::memmove(storage.data() + below(layout.stored, random) * size,
                   storage.data() + below(few, random) * size, size);
    }
    if (below(3, random) == 0) where = View{flags.data(), DType::kBool, shape};
    numbers = numbers_of(x);
  }

  static Sizes draw_shape(Random& random) {
    const int64_t length = 1 + below(std::array{9, 150, 1500, 12000}[below(4, random)], random);
    return {1 + below(std::min<int64_t>(70, 30000 / length), random), length};
  }

  // The positions that are not skipped, in a stable order with NaNs first.
  Sizes sorted(int64_t row, bool ascends) const {
    const long double* own = &numbers[row * shape[1]];
    Sizes order;
    for (int64_t i = 0; i < shape[1]; ++i) {
      const bool is_kept = !where || flags.data()[row * shape[1] + i] != std::byte{0};
      if (is_kept && !(std::isnan(own[i]) && nan_policy == NanPolicy::kOmit)) order.push_back(i);
    }
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) {
      if (std::isnan(own[a]) || std::isnan(own[b])) return !std::isnan(own[b]);
      return ascends ? own[a] < own[b] : own[a] > own[b];
    });
    return order;
  }

  Sizes shape;
  Layout layout;
  Storage storage;
  Storage flags;
  Dims strides;
  View x;
  NanPolicy nan_policy;
  std::optional<View> where;
  std::vector<long double> numbers;
};

bool same(long double a, long double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Calls check(sample, random, context) for each real dtype, many times.
template <class Check>
void for_samples(const Check& check) {
  Random random;
  for (const DTypeInfo& type : kDTypes) {
    for (int round = 0; round < 24 && type.kind != Kind::kComplex; ++round) {
      const uint64_t seed = random();
      if (!has_its_turn()) continue;
      Random own(seed);
      const Sample sample(type.dtype, own);
      SCOPED_TRACE(std::string(type.name) + " " + describe(sample.shape) + " " +
                   std::to_string(round));
      check(sample, own);
      if (::testing::Test::HasFailure()) return;
    }
  }
}

// Calls run(destination, context, tuning) in each setting. All must give the first one's bits.
template <class Run>
void expect_in_every_setting(const Tensor& first, size_t index, const Run& run) {
  for (const std::string_view isa : instruction_sets()) {
    for (size_t i = 0; i < kTunings.size(); ++i) {
      CountingAllocator allocator;
      const Context context{.threads = std::array{1, 2, 7}[(i + isa.size()) % 3],
                            .allocator = &allocator,
                            .isa = isa};
      arguments::NewTensors results(context);
      run(results, context, kTunings[i]);
      ASSERT_TRUE(std::ranges::equal(bytes_of(results.take(index)), bytes_of(first)))
          << isa << ", tuning " << i;
    }
  }
}

TEST(Select, TopKIsAStableSort) {
  for_samples([](const Sample& sample, Random& random) {
    const int64_t rows = sample.shape[0];
    const int64_t length = sample.shape[1];
    const int64_t k =
        1 + below(below(2, random) == 0 ? std::min<int64_t>(length, 9) : length, random);
    const TopKOptions options{
        .smallest = below(2, random) == 0, .where = sample.where, .nan_policy = sample.nan_policy};
    const Found found = top_k(sample.x, k, options);
    const std::vector<long double> values = numbers_of(found.values);
    for (int64_t row = 0; row < rows; ++row) {
      Sizes want = sample.sorted(row, options.smallest);
      want.resize(k, -1);
      ASSERT_TRUE(std::ranges::equal(found.indices.values<int64_t>().subspan(row * k, k), want));
      for (int64_t i = 0; i < k && want[i] >= 0; ++i)
        ASSERT_TRUE(same(values[row * k + i], sample.numbers[row * length + want[i]]));
    }
    expect_in_every_setting(found.indices, 1, [&](auto& to, const Context& context, auto tuning) {
      top_k_tuned(sample.x, k, options, to, context, tuning);
    });
  });
}

TEST(Select, QuantilesAreRanksOfASort) {
  for_samples([](const Sample& sample, Random& random) {
    const int64_t rows = sample.shape[0];
    const int64_t length = sample.shape[1];
    std::vector<double> q(std::array{1, 2, 17}[below(3, random)]);
    for (double& each : q) each = static_cast<double>(below(33, random)) / 32;
    QuantileOptions options{.axes = {1},
                            .method = QuantileMethod::kLower,
                            .where = sample.where,
                            .nan_policy = sample.nan_policy};
    const std::vector<long double> found = numbers_of(quantile(sample.x, q, options));
    for (int64_t row = 0; row < rows; ++row) {
      const Sizes order = sample.sorted(row, true);
      const auto at = [&](size_t rank) { return sample.numbers[row * length + order[rank]]; };
      for (size_t i = 0; i < q.size() && !order.empty(); ++i) {
        const auto rank = static_cast<size_t>(q[i] * static_cast<double>(order.size() - 1));
        ASSERT_TRUE(same(found[i * rows + row], at(std::isnan(at(0)) ? 0 : rank))) << q[i];
      }
    }
    options.method = static_cast<QuantileMethod>(below(kQuantileMethodNames.size(), random));
    expect_in_every_setting(quantile(sample.x, q, options), 0,
                            [&](auto& to, const Context& context, auto tuning) {
                              const Dims count{std::ssize(q)};
                              quantile_tuned(sample.x, {q.data(), DType::kFloat64, count}, options,
                                             false, to, context, tuning);
                            });
  });
}

TEST(Select, UsesTheHostsThreadsAndMemory) {
  Random random;
  const Storage storage(DType::kFloat32, 1 << 20, Values::kNearOne, random);
  const Dims shape{1 << 20};
  const View x{storage.data(), DType::kFloat32, shape};
  const auto both = [&](const Context& context) {
    return transcript(median(x, {}, context)) + transcript(top_k(x, 99, {}, context).indices);
  };
  SerialExecutor executor;
  for (int64_t allowed = 0;; ++allowed) {
    CountingAllocator allocator;
    allocator.allocations_left = allowed;
    try {
      EXPECT_EQ(both({.executor = &executor, .allocator = &allocator}), both({}));
      EXPECT_LT(allocator.peak, 8 << 20);
      break;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kOutOfMemory);
      EXPECT_EQ(allocator.held, 0);
    }
  }
  EXPECT_EQ(executor.widest, executor.concurrency());
}

TEST(Select, RefusesADeviceByName) {
  const float element = 0;
  const Dims shape{1};
  const View x{&element, DType::kFloat32, shape, {}, {DeviceType::kCuda, 0}};
  EXPECT_EQ(code_of([&] { top_k(x, 1); }), ErrorCode::kUnsupportedDevice);
  try {
    median(x);
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "x: expected data on the CPU, got data on cuda:0");
  }
}

}  // namespace
}  // namespace tenfold::testing
