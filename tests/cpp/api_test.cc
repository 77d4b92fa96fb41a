// The public C++ API, as a program would use it.
#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "samples.h"

namespace {
std::atomic<int> global_allocations{0};
}  // namespace

// Counted, to show that a call allocates only through its allocator.
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++global_allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++global_allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace tenfold {
namespace {

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

using testing::code_of;

const std::vector<float> kSix{1, -2, 3, 4, 0, -6};

// reduce_into has a shortcut for small row-major arrays, which reduce never takes.
TEST(Api, SmallMatricesGiveTheGeneralResults) {
  testing::Random random(3);
  for (const DTypeInfo& type : kDTypes) {
    const testing::Storage storage(type.dtype, 9 * 2 * 5, testing::Values::kAnyBits, random);
    for (const OpInfo& op : operations()) {
      if (op.results.size() > 1 || !testing::accepts(op.op, type.dtype)) continue;
      for (const Dims& shape : {Dims{90}, Dims{9, 2, 5}, Dims{2, 45}, Dims{1, 90}, Dims{90, 1}}) {
        for (const Axes& axes : {Axes(), Axes{0}, Axes{-1}, Axes{std::ssize(shape) / 2}}) {
          const View x{storage.data(), type.dtype, shape};
          const Tensor want = reduce(op.op, x, {.axes = axes});
          Tensor got(want.dtype(), want.shape());
          const MutableView out{got.data(), want.dtype(), want.shape()};
          reduce_into(op.op, x, {&out, 1}, {.axes = axes});
          ASSERT_EQ(std::memcmp(got.data(), want.data(), want.size() * size_of(want.dtype())), 0)
              << op.name << " of " << type.name;
        }
      }
    }
  }
}

TEST(Api, ReducesVectorsAndSpans) {
  EXPECT_EQ(sum(view(kSix)).item<float>(), 0);
  EXPECT_EQ(prod_nonzero(view(std::span(kSix))).item<float>(), 144);
  const Tensor rows = absmax(view(kSix, {2, 3}), {.axes = {-1}, .keepdims = true});
  EXPECT_EQ(rows.shape(), (Dims{2, 1}));
  EXPECT_EQ(values_of<float>(rows), (std::vector<float>{3, 6}));
  EXPECT_EQ(mean(rows, {.dtype = DType::kFloat64}).item<double>(), 4.5);
}

TEST(Api, TakesCudnnModesAndOutShapes) {
  const Dims out_shape{1, 3};
  const Tensor columns = reduce(cudnn_mode("norm1"), view(kSix, {2, 3}), {.out_shape = out_shape});
  EXPECT_EQ(columns.shape(), out_shape);
  EXPECT_EQ(values_of<float>(columns), (std::vector<float>{5, 2, 9}));
  EXPECT_EQ(cudnn_mode(8), Op::kProdNonzero);
}

TEST(Api, GivesSeveralResults) {
  const auto x = view(kSix, {2, 3});
  const auto [values, indices] = max_with_index(x, {.axes = {1}});
  EXPECT_EQ(values_of<float>(values), (std::vector<float>{3, 4}));
  EXPECT_EQ(values_of<int64_t>(indices), (std::vector<int64_t>{2, 0}));
  EXPECT_EQ(minmax(x).min.item<float>(), -6);
  const Stats summary = stats(x);
  EXPECT_EQ(summary.zero_count.item<int64_t>(), 1);
  EXPECT_EQ(summary.absmax.item<double>(), 6);
  EXPECT_DOUBLE_EQ(summary.stddev.item<double>(), std::sqrt(11.0));
  EXPECT_DOUBLE_EQ(summary.norm2.item<double>(), std::sqrt(66.0));
}

TEST(Api, SkipsElements) {
  const std::array<float, 4> x{9, NAN, 1, 3};
  const std::array keep{false, true, true, true};
  const auto mask = view(keep);
  const Options options{.where = mask, .nan_policy = NanPolicy::kOmit};
  EXPECT_EQ(mean(view(x), options).item<float>(), 2);
  EXPECT_EQ(argmax(view(x), options).item<int64_t>(), 3);
  EXPECT_EQ(
      var(view(x), {.where = mask, .nan_policy = NanPolicy::kOmit, .correction = 1}).item<float>(),
      2);
  EXPECT_EQ(code_of([&] { sum(view(x), {.nan_policy = NanPolicy::kRaise}); }),
            ErrorCode::kInvalidValue);
  EXPECT_EQ(code_of([&] { stats(view(x), options); }), ErrorCode::kInvalidValue);
  EXPECT_EQ(code_of([&] { reduce(Op::kMinMax, view(x)); }), ErrorCode::kInvalidValue);
}

TEST(Api, WritesIntoAStridedOutThatOverlapsTheInput) {
  std::vector<float> x = kSix;
  const Dims shape{3};
  const Dims strides{-8};
  const MutableView out{&x[5], DType::kFloat32, shape, strides};
  reduce_into(Op::kSum, view(x, {2, 3}), {&out, 1}, {.axes = {0}});
  EXPECT_EQ(x, (std::vector<float>{1, -3, 3, -2, 0, 5}));
}

TEST(Api, RefusesBadCallsWithACode) {
  using enum ErrorCode;
  const auto x = view(kSix, {2, 3});
  const Dims six{6};
  const Dims negative{-1};
  const Dims huge{int64_t{1} << 62};
  const auto of = [](View bad) { return code_of([&] { sum(bad); }); };
  EXPECT_EQ(code_of([&] { sum(x, {.axes = {2}}); }), kInvalidAxis);
  EXPECT_EQ(code_of([&] { sum(x, {.axes = {0, -2}}); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { sum(x, {.dtype = DType::kInt32}); }), kInvalidType);
  EXPECT_EQ(code_of([&] { sum(x, {.out_shape = six}); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { sum(x, {}, {.isa = "mmx"}); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { sum(x).item<double>(); }), kInvalidType);
  EXPECT_EQ(code_of([&] { max(view(std::vector<float>())); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { view(kSix, {4, 2}); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { reduce_into(Op::kSum, x, {}); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { reduce(static_cast<Op>(200), x); }), kInvalidValue);
  EXPECT_EQ(code_of([&] { cudnn_mode(9); }), kInvalidValue);
  EXPECT_EQ(of({nullptr, DType::kFloat32, six}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, negative}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, huge}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, six, huge}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, six, Dims{-(int64_t{1} << 53)}}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, six, x.shape}), kInvalidValue);
  EXPECT_EQ(of({kSix.data(), static_cast<DType>(99), six}), kInvalidType);
  EXPECT_EQ(of({kSix.data(), DType::kFloat32, six, {}, {DeviceType{8}}}), kUnsupportedDevice);
  EXPECT_EQ(code_of([&] { sum(x, {}, {.allocator = std::pmr::null_memory_resource()}); }),
            kOutOfMemory);
}

// Runs the tasks on the calling thread, last first.
struct CountingExecutor : Executor {
  int concurrency() const override { return 4; }
  void run(int count, void (*task)(void*, int), void* closure) override {
    most_tasks = std::max(most_tasks, count);
    while (count-- > 0) task(closure, count);
  }
  int most_tasks = 0;
};

TEST(Api, RefusesExactlyTheOptionsThatTheTableDoesNotList) {
  const bool yes = true;
  // In the order of options().
  const int8_t id = 0;
  const Dims six{6};
  const Dims repeats{0};
  const View ids{&id, DType::kInt8, six, repeats};
  const std::array<Options, 10> given{{{.dtype = DType::kFloat64},
                                       {.where = View{&yes, DType::kBool}},
                                       {.nan_policy = NanPolicy::kOmit},
                                       {.correction = 1},
                                       {.exact = true},
                                       {.weights = ids},
                                       {.by = ids},
                                       {.by = ids, .groups = 2},
                                       {.offsets = ids},
                                       {.by = ids, .fill_value = 0}}};
  ASSERT_EQ(options().size(), given.size());
  std::array<int, given.size()> takers{};
  for (const OpInfo& op : operations()) {
    for (size_t i = 0; i < given.size(); ++i) {
      std::string refusal;
      try {
        explain(op.op, view(kSix), given[i]);
        ++takers[i];
      } catch (const Error& error) {
        refusal = error.what();
      }
      EXPECT_EQ(refusal.starts_with(options()[i].name), !op.takes(options()[i].option)) << op.name;
    }
  }
  EXPECT_EQ(takers[static_cast<size_t>(Option::kCorrection)], 2);
  EXPECT_EQ(takers[static_cast<size_t>(Option::kExact)], 4);
  EXPECT_EQ(takers[static_cast<size_t>(Option::kWeights)], 2);
  EXPECT_EQ(takers[static_cast<size_t>(Option::kFillValue)], kOpCount);
}

// The number that follows "threads: ", in a line that names the other three things too.
int threads_in(const std::string& line) {
  for (const char* label : {"route: ", "kernel: ", "loader: "}) {
    EXPECT_NE(line.find(label), std::string::npos) << line;
  }
  EXPECT_EQ(line.find('\n'), std::string::npos);
  return std::stoi(line.substr(line.find("threads: ") + 9));
}

TEST(Api, ExplainNamesTheThreadsThatTheCallUses) {
  const std::vector<float> x(size_t{1} << 21, 1);
  const std::vector<uint8_t> flags(x.size(), 1);
  const auto mask = view(flags);
  const auto expect_true = [](Op op, const View& input, const Options& chosen) {
    CountingExecutor executor;
    const std::string line = explain(op, input, chosen, {.executor = &executor});
    EXPECT_EQ(executor.most_tasks, 0) << line;
    reduce(op, input, chosen, {.executor = &executor});
    EXPECT_EQ(threads_in(line), std::max(executor.most_tasks, 1)) << line;
  };
  expect_true(Op::kSum, view(kSix), {});
  expect_true(Op::kSum, view(x, {1024, 2048}), {.axes = {0}});
  expect_true(Op::kSum, {x.data(), DType::kFloat32, Dims{1 << 20, 0}}, {.axes = {1}});
  expect_true(Op::kSum, {x.data(), DType::kFloat32, Dims{3, 0}}, {.axes = {0}});
  expect_true(Op::kMax, {x.data(), DType::kFloat32, Dims{1 << 20, 6}, Dims{0, 4}}, {});
  expect_true(Op::kCount, view(x), {});
  expect_true(Op::kCount, view(x), {.axes = Axes::none()});
  expect_true(Op::kCount, view(x), {.where = mask});
  expect_true(Op::kCount, view(x), {.nan_policy = NanPolicy::kOmit});
}

TEST(Api, ExplainFollowsTheShortcutsAndRefusesWhatTheCallWould) {
  const Dims shape{1000, 6};
  const Dims strides{0, sizeof(float)};
  const View repeated{kSix.data(), DType::kFloat32, shape, strides};
  EXPECT_TRUE(explain(Op::kMax, repeated).starts_with(explain(Op::kMax, view(kSix)) + ";"));
  EXPECT_EQ(explain(Op::kSum, repeated).find("broadcast"), std::string::npos);
  const std::vector<float> many(1 << 16);
  EXPECT_NE(explain(Op::kAny, view(many)).find("stops early"), std::string::npos);
  EXPECT_EQ(explain(Op::kAny, view(kSix)).find("stops early"), std::string::npos);
  const std::array<int16_t, 6> flags{};
  EXPECT_TRUE(explain(Op::kCount, view(kSix), {.where = view(flags)})
                  .starts_with(explain(Op::kCountNonzero, view(flags)) + ";"));

  const std::vector<float> none;
  EXPECT_EQ(code_of([&] { explain(Op::kSum, view(kSix), {.axes = {1}}); }),
            ErrorCode::kInvalidAxis);
  EXPECT_EQ(code_of([&] { explain(Op::kMax, view(none)); }), ErrorCode::kInvalidValue);
  EXPECT_EQ(code_of([&] { explain(Op::kSum, view(none), {.dtype = DType::kInt8}); }),
            ErrorCode::kInvalidType);
}

TEST(Api, TakesShapesAxesAndOneOutputAsPeopleHaveThem) {
  const std::vector<float> x{1, 2, 3, 4, 5, 6};
  const std::vector<int64_t> shape{2, 3};
  const std::vector<int> axes{0};
  std::vector<float> totals(3);
  reduce_into(Op::kSum, view(x, shape), view(totals), {.axes = axes});
  EXPECT_EQ(totals, (std::vector<float>{5, 7, 9}));
  Tensor greatest(DType::kFloat32, {});
  reduce_into(Op::kMax, view(x, std::array<size_t, 2>{3, 2}), greatest);
  EXPECT_EQ(greatest.item<float>(), 6);
  EXPECT_EQ(sum(view(x, shape), {.axes = std::vector<int64_t>()}).shape(), Dims(shape));
#ifdef TENFOLD_HAS_FLOAT16
  const std::vector<_Float16> halves(x.begin(), x.end());
  EXPECT_EQ(static_cast<float>(sum(view(halves)).item<_Float16>()), 21);
#endif
}

TEST(Api, GivesIndicesOf32Bits) {
  const std::vector<float> x{1, -7, 3, 4, 2, -4};
  const auto matrix = view(x, {2, 3});
  std::vector<float> values(2);
  std::vector<uint32_t> indices(2);
  const auto found = view(values);
  const auto places = view(indices);
  const std::array<MutableView, 2> outs{found, places};
  reduce_into(Op::kAbsMaxWithIndex, matrix, outs, {.axes = {1}});
  EXPECT_EQ(values, (std::vector<float>{7, 4}));
  EXPECT_EQ(indices, (std::vector<uint32_t>{1, 0}));
  reduce_into(Op::kArgMin, matrix, places, {.axes = {1}});
  EXPECT_EQ(indices, (std::vector<uint32_t>{1, 2}));
  const Found least = min_with_index(matrix, {.index_dtype = DType::kInt32});
  EXPECT_EQ(least.values.item<float>(), -7);
  EXPECT_EQ(least.indices.item<int32_t>(), 1);

  // A slice with nothing left has the index -1, which must not wrap.
  std::vector<uint8_t> kept{1, 0};
  const auto rows = view(kept, {2, 1});
  const Options masked{.axes = {1}, .where = rows};
  EXPECT_EQ(code_of([&] { reduce_into(Op::kMaxWithIndex, matrix, outs, masked); }),
            ErrorCode::kInvalidType);
  EXPECT_EQ(indices, (std::vector<uint32_t>{1, 2}));
  kept[1] = 1;
  reduce_into(Op::kMaxWithIndex, matrix, outs, masked);
  EXPECT_EQ(values, (std::vector<float>{3, 4}));
  EXPECT_EQ(indices, (std::vector<uint32_t>{2, 0}));
  EXPECT_EQ(code_of([&] { argmax(matrix, {.index_dtype = DType::kInt16}); }),
            ErrorCode::kInvalidType);
  EXPECT_EQ(code_of([&] {
              reduce_into(Op::kArgMax, matrix, places, {.axes = {1}, .index_dtype = DType::kInt64});
            }),
            ErrorCode::kInvalidType);
}

TEST(Api, UsesOnlyTheHostsExecutorAndAllocator) {
  const std::vector<float> x(size_t{1} << 21, 1);
  std::vector<float> totals(2048);
  std::vector<std::byte> arena(size_t{8} << 20);
  std::pmr::monotonic_buffer_resource allocator(arena.data(), arena.size(),
                                                std::pmr::null_memory_resource());
  CountingExecutor executor;
  const auto shaped = view(totals);
  const MutableView out = shaped;

  const int before = global_allocations;
  auto* saved = std::pmr::set_default_resource(std::pmr::null_memory_resource());
  reduce_into(Op::kSum, view(x, {1024, 2048}), {&out, 1}, {.axes = {0}},
              {.executor = &executor, .allocator = &allocator});
  std::pmr::set_default_resource(saved);
  EXPECT_EQ(global_allocations, before);
  EXPECT_EQ(executor.most_tasks, 4);
  EXPECT_EQ(totals, std::vector<float>(2048, 1024));
}

TEST(Api, ResultsThatAreCheckedOrRedoneUseOnlyTheHostsAllocator) {
  const std::vector<int64_t> times{1'700'000'000'000'000'001, 1'700'000'000'000'000'003};
  const std::vector<uint8_t> none(2, 0);
  std::vector<std::byte> arena(size_t{1} << 20);
  std::pmr::monotonic_buffer_resource allocator(arena.data(), arena.size(),
                                                std::pmr::null_memory_resource());
  float spread = 0;
  int8_t greatest = 0;
  const MutableView spread_out{&spread, DType::kFloat32};
  const MutableView greatest_out{&greatest, DType::kInt8};

  const int before = global_allocations;
  auto* saved = std::pmr::set_default_resource(std::pmr::null_memory_resource());
  reduce_into(Op::kStd, view(times), {&spread_out, 1}, {.dtype = DType::kFloat32},
              {.allocator = &allocator});
  reduce_into(Op::kMax, view(times), {&greatest_out, 1},
              {.dtype = DType::kInt8, .where = view(none)}, {.allocator = &allocator});
  std::pmr::set_default_resource(saved);
  EXPECT_EQ(global_allocations, before);
  EXPECT_EQ(spread, 1);
  EXPECT_EQ(greatest, INT8_MIN);
}

TEST(Api, GroupsUseOnlyTheHostsAllocator) {
  const std::vector<int64_t> x(1 << 18, 3);
  std::vector<int32_t> ids(x.size());
  ids[1] = 2;
  std::vector<std::byte> arena(size_t{32} << 20);
  std::pmr::monotonic_buffer_resource allocator(arena.data(), arena.size(),
                                                std::pmr::null_memory_resource());
  CountingExecutor executor;
  std::vector<double> got(3);
  const auto shaped = view(got);
  const MutableView out = shaped;
  for (const Op op : {Op::kVar, Op::kMean}) {
    const int before = global_allocations;
    auto* saved = std::pmr::set_default_resource(std::pmr::null_memory_resource());
    reduce_into(op, view(x), {&out, 1}, {.by = view(ids), .fill_value = -1},
                {.executor = &executor, .allocator = &allocator});
    std::pmr::set_default_resource(saved);
    EXPECT_EQ(global_allocations, before);
  }
  EXPECT_EQ(got, (std::vector<double>{3, -1, 3}));
}

TEST(Api, SmallCallsNeitherAllocateNorLeaveTheThread) {
  const std::vector<float> x(4096, 1);
  std::vector<float> totals(64);
  const auto shaped = view(totals);
  const MutableView out = shaped;
  CountingExecutor executor;
  for (const int64_t axis : {0, 1}) {
    reduce_into(Op::kSum, view(x, {64, 64}), {&out, 1}, {.axes = {axis}},
                {.executor = &executor, .allocator = std::pmr::null_memory_resource()});
    EXPECT_EQ(totals, std::vector<float>(64, 64));
  }
  EXPECT_EQ(executor.most_tasks, 0);
}

TEST(Api, IgnoresAndRestoresTheRoundingMode) {
  for (const size_t count : {3, 1000, 1 << 20}) {
    const std::vector<float> x(count, 0.1F);
    const auto nearest = norm2(view(x)).item<float>();
    for (const int mode : {FE_UPWARD, FE_DOWNWARD}) {
      std::fesetround(mode);
      const auto got = norm2(view(x), {}, {.threads = 3}).item<float>();
      const int after = std::fegetround();
      std::fesetround(FE_TONEAREST);
      EXPECT_EQ(got, nearest);
      EXPECT_EQ(after, mode);
    }
  }
}

}  // namespace
}  // namespace tenfold
