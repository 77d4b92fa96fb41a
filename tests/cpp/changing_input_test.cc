// Another thread writes the input during a call. Values may be anything, but the call must end,
// stay within its memory, and give indices that are in range. Arrays end at an unreadable page,
// results begin as dirty memory, and the sanitized build watches the rest.
#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <thread>

#include "host_resources.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

using Write = std::function<void(Random&)>;

// Calls `write` over and over, on a thread of its own.
class Writer {
 public:
  explicit Writer(Write write)
      : thread_([write = std::move(write)](const std::stop_token& stop) {
          for (Random random; !stop.stop_requested();) write(random);
        }) {}

 private:
  std::jthread thread_;
};

// Writes between any two parallel steps of a call, which a real thread does only now and then.
struct MeddlingExecutor : SerialExecutor {
  void run(int count, void (*task)(void*, int), void* closure) override {
    if (below(2, random) == 0) write(random);
    SerialExecutor::run(count, task, closure);
  }
  Write write;
  Random random;
};

template <class Body>
void repeat_for(int milliseconds, const Body& body) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
  do {
    body();
  } while (std::chrono::steady_clock::now() < end && !::testing::Test::HasFailure());
}

// Calls body(context) under both kinds of writer.
template <class Body>
void while_writing(const Write& write, const Body& body) {
  CountingAllocator allocator;
  MeddlingExecutor executor;
  executor.write = write;
  repeat_for(300, [&] { body({.executor = &executor, .allocator = &allocator}); });
  const Writer writer(write);
  repeat_for(300, [&] { body({.threads = 1, .allocator = &allocator}); });
}

void expect_within(const Tensor& numbers, int64_t least, int64_t end, std::string_view what) {
  if (numbers.size() == 0) return;
  const MinMax ends = minmax(numbers, {.dtype = DType::kInt64});
  EXPECT_GE(ends.min.item<int64_t>(), least) << what;
  EXPECT_LT(ends.max.item<int64_t>(), end) << what;
}

// An array of int64 that ends at an unreadable page.
struct Integers : GuardedBytes {
  explicit Integers(int64_t size) : GuardedBytes(size * sizeof(int64_t), Edge::kEnd), count(size) {}

  void set(int64_t i, uint64_t value) const { std::memcpy(data() + i * sizeof value, &value, 8); }

  int64_t count;
};

// Now and then a number is far out of range, or an offset falls.
TEST(ChangingInput, IdsAndOffsets) {
  constexpr int64_t kLength = 120000;
  constexpr int64_t kGroups = 50;
  Random random;
  const Storage values(DType::kFloat32, kLength * 9, Values::kNearOne, random);
  const Integers ids(kLength);
  const Integers offsets(kLength + 1);
  for (int64_t i = 0; i < kLength; ++i) ids.set(i, i % kGroups);
  for (int64_t i = 0; i <= kLength; ++i) offsets.set(i, i);
  const auto write = [&, spoilt = int64_t{0}](Random& dice) mutable {
    ids.set(spoilt, below(kGroups, dice));
    offsets.set(spoilt, spoilt);
    spoilt = below(kLength, dice);
    if (below(4, dice) > 0) return;
    ids.set(spoilt, dice());
    offsets.set(spoilt, below(2, dice) == 0 ? dice() : 0);
  };
  const Dims of_ids{kLength};
  const Dims of_offsets{kLength + 1};
  while_writing(write, [&](const Context& context) {
    const Dims shape{kLength, below(2, random) == 0 ? 1 : 9};
    Options options{.axes = {0}};
    if (below(2, random) == 0) {
      options.by = {ids.data(), DType::kInt64, of_ids};
      options.groups = kGroups;
    } else {
      options.offsets = {offsets.data(), DType::kInt64, of_offsets};
    }
    const View x{values.data(), DType::kFloat32, shape};
    const auto code = code_of([&] {
      expect_within(max_with_index(x, options, context).indices, -1, kLength, "indices");
      expect_within(count_nonzero(x, options, context), 0, kLength + 1, "counts");
    });
    EXPECT_EQ(code.value_or(ErrorCode::kInvalidValue), ErrorCode::kInvalidValue);
  });
}

// Whole stretches change, so that a later pass finds other counts than the one before it.
TEST(ChangingInput, SelectionAndComparison) {
  constexpr int64_t kLength = 200000;
  const Integers elements(kLength);
  for (int64_t i = 0; i < kLength; ++i) elements.set(i, i);
  const auto write = [&](Random& dice) {
    const uint64_t base = below(3, dice) == 0 ? ~uint64_t{0} : dice();
    const int64_t spread = below(64, dice);
    const int64_t end = 1 + below(kLength, dice);
    for (int64_t i = below(end, dice); i < end; ++i) elements.set(i, base ^ dice() >> spread);
  };
  Random random;
  while_writing(write, [&](const Context& context) {
    const int64_t rows = std::array{1, 4, 2000}[below(3, random)];
    const Dims shape{rows, kLength / rows};
    const DType dtype = std::array{DType::kInt64, DType::kFloat64, DType::kFloat32,
                                   DType::kBFloat16}[below(4, random)];
    const View x{elements.data(), dtype, shape};
    expect_within(top_k(x, 1 + below(50, random), {}, context).indices, 0, shape[1], "indices");
    const std::array q{0.0, 0.3, 0.5, 0.9, 0.999};
    const Tensor found = quantile(x, std::span(q).last(1 + below(5, random)),
                                  {.axes = {1}, .nan_policy = NanPolicy::kOmit}, context);
    EXPECT_EQ(found.shape()[1], rows);
    const Comparison compared =
        compare(x, {elements.data(), DType::kFloat32, shape}, {.axes = {1}}, context);
    for (const Tensor* index :
         {&compared.first_mismatch, &compared.max_abs_index, &compared.max_rel_index})
      expect_within(*index, -1, shape[1], "a comparison's index");
  });
}

// Mostly zeros, through which single bytes come and go. So an extreme is often gone again when a
// search comes back for its position.
TEST(ChangingInput, Reductions) {
  constexpr int64_t kBytes = 1 << 15;
  const GuardedBytes elements(kBytes, Edge::kEnd);
  const GuardedBytes flags(kBytes, Edge::kEnd);
  std::memset(elements.data(), 0, kBytes);
  std::memset(flags.data(), 0, kBytes);
  const Writer writer([&](Random& random) {
    volatile std::byte* element = elements.data() + below(kBytes, random);
    volatile std::byte* flag = flags.data() + below(kBytes, random);
    *element = static_cast<std::byte>(random());
    for (int64_t wait = 1 + below(200, random); wait > 0; --wait) *flag = std::byte{1};
    *element = std::byte{0};
    *flag = std::byte{0};
  });

  Random random;
  const std::vector<std::string_view> isas(instruction_sets().begin(), instruction_sets().end());
  repeat_for(1500, [&] {
    const OpInfo& op =
        below(2, random) == 0 ? info(Op::kMaxWithIndex) : operations()[below(kOpCount, random)];
    const DType dtype = kDTypes[below(kDTypes.size(), random)].dtype;
    if (!accepts(op.op, dtype)) return;
    const int64_t width = std::array{1, 3, 9, 100, 700}[below(5, random)];
    const int64_t height = kBytes / size_of(dtype) / width;
    const Dims shape = below(2, random) == 0 ? Dims{width, height} : Dims{height, width};
    const View x{elements.data() + kBytes - width * height * size_of(dtype), dtype, shape};
    const int64_t axis = below(2, random);
    Options options{.axes = {axis},
                    .exact = op.takes(Option::kExact) &&
                             (parts_of(dtype) == 1 || op.op <= Op::kMean) && below(2, random) == 0};
    const Dims mask_shape{shape[0], below(3, random) == 0 ? 1 : shape[1]};
    if (op.takes(Option::kWhere) && below(3, random) == 0) {
      options.where = {flags.data() + kBytes - mask_shape[0] * mask_shape[1], DType::kBool,
                       mask_shape};
    }
    if (op.takes(Option::kNanPolicy) && below(3, random) == 0)
      options.nan_policy = NanPolicy::kOmit;
    const std::vector<Tensor> results =
        results_of(op.op, x, options, {.isa = isas[below(std::ssize(isas), random)]});
    for (size_t i = 0; i < results.size(); ++i) {
      const Field field = op.results[i].field;
      if (field != Field::kIndex && field != Field::kFirstNonfinite) continue;
      const bool may_find_none =
          field != Field::kIndex || options.where || options.nan_policy == NanPolicy::kOmit;
      expect_within(results[i], may_find_none ? -1 : 0, shape[axis], op.name);
    }
  });
}

// Fills the ids from a range that differs each time.
void rewrite(const Integers& ids, Random& random) {
  const int shift = std::array{0, 1, 30, 54, 61, 63}[below(6, random)];
  const int64_t step = below(2, random) == 0 ? 1 : 1 + below(500, random);
  for (int64_t i = 0; i < ids.count; i += step) ids.set(i, random() >> shift);
}

TEST(ChangingInput, Unique) {
  const Integers ids(6000);
  Random random;
  rewrite(ids, random);
  const auto any_tuning = [&] {
    return detail::UniqueTuning{static_cast<detail::UniqueStrategy>(below(4, random)), 200};
  };
  const auto write = [&](Random& own) { rewrite(ids, own); };
  while_writing(write, [&](const Context& context) {
    const DType dtype =
        std::array{DType::kInt64, DType::kInt32, DType::kFloat64, DType::kUInt16}[below(4, random)];
    const int64_t width = below(4, random) == 0 ? 3 : 1;
    const Dims shape{static_cast<int64_t>(ids.bytes()) / size_of(dtype) / width, width};
    UniqueOptions options{.return_index = true, .return_inverse = true, .return_counts = true};
    if (width > 1) options.axis = 0;
    options.order = static_cast<UniqueOrder>(below(2, random));
    auto tuning = any_tuning();
    const Unique found = detail::unique({ids.data(), dtype, shape}, options, context, tuning);
    expect_within(*found.index, 0, shape[0], "index");
    expect_within(*found.inverse, 0, found.values.shape()[0], "inverse");
    EXPECT_EQ(sum(*found.counts).item<int64_t>(), shape[0]);

    tuning = any_tuning();
    const UniqueIndices indices = detail::get_unique_indices(
        {ids.data(), DType::kInt64, Dims{ids.count}}, {true, true}, context, tuning);
    expect_within(indices.length, 1, ids.count + 1, "length");
    expect_within(*indices.positions, 0, ids.count, "positions");
    EXPECT_EQ(unique(*indices.positions).values.size(), ids.count);
  });
}

// The indices and hashes are right as a call begins, and spoilt in several ways after that.
TEST(ChangingInput, Sparse) {
  using sparse::detail::Task;
  constexpr int64_t kEntries = 3000;
  constexpr int64_t kSize = 2 * kEntries;
  const Integers indices(kEntries);
  const Integers hashes(kEntries);
  const Integers values(kSize);
  std::memset(values.data(), 0, values.bytes());
  const auto mend = [&] {
    for (int64_t i = 0; i < kEntries; ++i) {
      indices.set(i, 2 * i);
      hashes.set(i, 2 * i);
    }
  };
  const auto write = [&](Random& random) {
    const Integers& victim = below(2, random) == 0 ? indices : hashes;
    const int64_t way = below(4, random);
    if (way == 0) return mend();
    for (int64_t i = below(kEntries, random); i < kEntries; i += 1 + below(3, random)) {
      victim.set(i, way == 1 ? random() : way == 2 ? below(kSize, random) : kSize - 1 - i);
    }
  };
  const Dims shape{kSize};
  const Dims count{kEntries};
  const Dims matrix{1, kEntries};
  const sparse::Coo a{
      {indices.data(), DType::kInt64, matrix}, {values.data(), DType::kFloat64, count}, shape};
  const View dense{values.data(), DType::kFloat64, shape};
  const View known{hashes.data(), DType::kInt64, count};

  Random random;
  int finished = 0;
  while_writing(write, [&](const Context& context) {
    mend();
    const Task task =
        std::array{Task::kMultiply, Task::kMask, Task::kAlign, Task::kIntersect}[below(4, random)];
    sparse::detail::Call call{task, {a, a}};
    if (task != Task::kIntersect && below(2, random) == 0) {
      call.operands[task == Task::kMask ? 0 : 1] = dense;
    } else if (below(2, random) == 0) {
      call.options = {.a_hash = known, .b_hash = known};
    }
    sparse::detail::Tuning tuning{static_cast<sparse::detail::Strategy>(below(4, random)), 200};
    const auto refusal = code_of([&] {
      const sparse::detail::Outcome outcome = sparse::detail::run(call, context, tuning);
      if (outcome.indices) expect_within(*outcome.indices, 0, kSize, "indices");
      if (task == Task::kIntersect) {
        expect_within(*outcome.first, 0, kEntries, "positions in a");
        expect_within(*outcome.second, 0, kEntries, "positions in b");
      }
      ++finished;
    });
    EXPECT_TRUE(!refusal || refusal == ErrorCode::kInvalidValue);
  });
  EXPECT_GT(finished, 0);
}

}  // namespace
}  // namespace tenfold::testing
