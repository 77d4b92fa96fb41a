// The public C++ API on a device, as a program would use it.
#include <cmath>

#include "gpu/queue.h"
#include "support.h"
#include "transcript.h"

namespace tenfold::testing {
namespace {

template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  const Tensor copy = tensor.to_host();
  return {copy.values<T>().begin(), copy.values<T>().end()};
}

class Api : public OnDevice {
 protected:
  const std::vector<float> six_{1, -2, 3, 4, 0, -6};
};

TEST_F(Api, ResultsStayOnTheDevice) {
  const Tensor x = upload(view(six_, {2, 3}));
  const Tensor rows = absmax(x, {.axes = {1}}, context());
  EXPECT_EQ(rows.device(), device());
  EXPECT_EQ(code_of([&] { rows.values<float>(); }), ErrorCode::kUnsupportedDevice);
  EXPECT_EQ(values_of<float>(rows), (std::vector<float>{3, 6}));
  EXPECT_EQ(mean(rows, {}, context()).to_host().item<float>(), 4.5);
}

TEST_F(Api, ReducesNothing) {
  const Tensor x(DType::kFloat32, {2, 0}, device(), context());
  EXPECT_EQ(values_of<float>(prod(x, {.axes = {1}}, context())), (std::vector<float>{1, 1}));
  EXPECT_EQ(sum(x, {.axes = {0}}, context()).to_host().size(), 0);
  EXPECT_EQ(fingerprint(x, 0, context()), fingerprint(x.to_host()));
}

TEST_F(Api, OutMayBeStridedUnalignedOrInsideTheInput) {
  const Dims shape{2};
  const Dims backwards{-12};
  Tensor x = upload(view(six_, {2, 3}));
  auto* last_row = static_cast<float*>(x.data()) + 3;
  const std::array<MutableView, 1> inside{{{last_row, x.dtype(), shape, backwards, device()}}};
  reduce_into(Op::kSum, x, inside, {.axes = {1}}, context());
  EXPECT_EQ(values_of<float>(x), (std::vector<float>{-2, -2, 3, 2, 0, -6}));

  Tensor bytes = upload(view(std::vector<uint8_t>(10, 7)));
  const std::array<MutableView, 1> odd{
      {{static_cast<uint8_t*>(bytes.data()) + 1, x.dtype(), shape, {}, device()}}};
  reduce_into(Op::kSum, x, odd, {.axes = {1}}, context());
  EXPECT_EQ(values_of<uint8_t>(bytes),  // -1 and -4
            (std::vector<uint8_t>{7, 0, 0, 0x80, 0xBF, 0, 0, 0x80, 0xC0, 7}));
}

TEST_F(Api, RefusesADtypeThatCannotHoldWhatWasFound) {
  const Tensor x = upload(view(std::vector<int32_t>{-5, 7, 300, 2}, {2, 2}));
  const Options narrow{.axes = {1}, .dtype = DType::kInt8};
  EXPECT_EQ(values_of<int8_t>(min(x, narrow, context())), (std::vector<int8_t>{-5, 2}));
  EXPECT_EQ(code_of([&] { max(x, narrow, context()); }), ErrorCode::kInvalidType);
}

TEST_F(Api, KeepsTheSpreadOfLongIntegers) {
  constexpr int64_t kNow = 1'700'000'000'000'000'000;
  const Tensor x = upload(view(std::vector<int64_t>{kNow + 1, 0, kNow + 5, -1, 0, 3}, {2, 3}));
  const Tensor gaps = upload(view(std::vector<uint8_t>{0, 1, 0}));
  const Options options{.axes = {1}, .where = gaps, .invert_where = true};
  EXPECT_EQ(values_of<double>(stddev(x, options, context())), (std::vector<double>{2, 2}));
  EXPECT_EQ(values_of<double>(stats(x, options, context()).stddev), (std::vector<double>{2, 2}));
}

TEST_F(Api, SkipsByAnIntegerMask) {
  const Tensor x = upload(view(std::vector<float>{1e30F, -NAN, 1, -NAN, -1e30F, 1e-30F, 5}));
  const Tensor mask = upload(view(std::vector<int64_t>{1, 0, INT64_MIN, 256, -1, 1 << 20, 0}));
  Options options{.where = mask};
  const auto number = [](const Tensor& result) { return result.to_host().item<int64_t>(); };
  EXPECT_EQ(number(count(x, {}, context())), 7);
  EXPECT_EQ(number(count(x, options, context())), 5);
  const Stats summary = stats(x, options, context());
  EXPECT_EQ(number(summary.count), 5);
  EXPECT_EQ(number(summary.nan_count), 1);
  EXPECT_EQ(number(summary.first_nonfinite), 3);
  options.nan_policy = NanPolicy::kOmit;
  EXPECT_EQ(number(count(x, options, context())), 4);
  options.exact = true;  // these values are too far apart for its first pass
  EXPECT_EQ(sum(x, options, context()).to_host().item<float>(), 1);
}

TEST_F(Api, ExplainsTheFirstKernel) {
  const Tensor x(DType::kFloat32, {64, 4096}, device(), context());
  const auto says = [&](Op op, const Options& options, const char* words) {
    return explain(op, x, options, context()).find(words) != std::string::npos;
  };
  EXPECT_TRUE(says(Op::kSum, {.axes = {1}}, "kernel: rows, loader: direct"));
  const Options omitting{.axes = {0}, .nan_policy = NanPolicy::kOmit};
  EXPECT_TRUE(says(Op::kSum, omitting, "kernel: columns, loader: bundled"));
  EXPECT_TRUE(says(Op::kProd, omitting, "kernel: columns, loader: general"));
  const Dims shape{1024, 256};
  const Dims strides{4, 4096};
  const View transposed{x.data(), x.dtype(), shape, strides, device()};
  EXPECT_NE(explain(Op::kSum, transposed, {}, context()).find("kernel: columns, loader: bundled"),
            std::string::npos);
  EXPECT_TRUE(says(Op::kHashOrdered, {}, "kernel: pages"));
  EXPECT_TRUE(says(Op::kCount, {}, "kernel: fill"));
}

TEST_F(Api, ARefusedNanWritesNothing) {
  const Tensor x = upload(view(std::vector<float>{1, NAN}));
  Tensor out = upload(view(std::vector<float>{5}, {}));
  EXPECT_EQ(code_of([&] {
              reduce_into(Op::kSum, x, std::array<MutableView, 1>{out},
                          {.nan_policy = NanPolicy::kRaise}, context());
            }),
            ErrorCode::kInvalidValue);
  EXPECT_EQ(out.to_host().item<float>(), 5);
}

TEST_F(Api, RefusesOperandsOnAnotherDevice) {
  const Tensor x = upload(view(six_));
  const std::array<bool, 1> flags{true};
  const auto mask = view(flags);
  Tensor out(DType::kFloat32, {});
  EXPECT_EQ(code_of([&] { sum(x, {.where = mask}, context()); }), ErrorCode::kUnsupportedDevice);
  EXPECT_EQ(
      code_of([&] { reduce_into(Op::kSum, x, std::array<MutableView, 1>{out}, {}, context()); }),
      ErrorCode::kUnsupportedDevice);
}

TEST_F(Api, TooLargeAResultIsAnErrorAndLaterCallsWork) {
  const Tensor x = upload(view(six_));
  const Dims vast{int64_t{1} << 44, 2};
  const Dims strides{0, 4};
  EXPECT_EQ(code_of([&] {
              sum({x.data(), x.dtype(), vast, strides, device()}, {.axes = {1}}, context());
            }),
            ErrorCode::kOutOfMemory);
  EXPECT_EQ(sum(x, {}, context()).to_host().item<float>(), 0);
}

TEST_F(Api, ScratchComesFromTheAllocatorAndIsSmall) {
  struct Counter : std::pmr::memory_resource {
    void* do_allocate(size_t bytes, size_t alignment) override {
      taken += bytes;
      return queue->allocate(bytes, alignment);
    }
    void do_deallocate(void* memory, size_t bytes, size_t alignment) override {
      returned += bytes;
      queue->deallocate(memory, bytes, alignment);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override {
      return this == &other;
    }

    std::shared_ptr<gpu::Queue> queue = gpu::open_queue(device(), context());
    size_t taken = 0;
    size_t returned = 0;
  } counter;
  const Tensor x = upload(view(six_));
  const Dims shape{1 << 23, 6};
  const Dims strides{0, 4};
  EXPECT_EQ(count_nonzero({x.data(), x.dtype(), shape, strides, device()}, {},
                          {.allocator = &counter, .stream = context().stream})
                .to_host()
                .item<int64_t>(),
            5 << 23);
  EXPECT_GT(counter.taken, sizeof(int64_t));
  EXPECT_LT(counter.taken, 1 << 20);
  EXPECT_EQ(counter.returned, counter.taken);

  for (const OpInfo& op : operations()) {
    for (const Options& options : {Options{.exact = op.takes(Option::kExact)},
                                   Options{.axes = {0}, .index_dtype = DType::kInt32}}) {
      const Dims smaller{1 << 13, 6};
      const View repeated{x.data(), x.dtype(), smaller, strides, device()};
      std::vector<Tensor> results = results_of(op.op, repeated, options, context());
      const Context counted{.allocator = &counter, .stream = context().stream};
      counter.taken = 0;
      const size_t most = scratch_size(op.op, repeated, options, counted);
      EXPECT_EQ(counter.taken, 0);
      reduce_into(op.op, repeated, std::vector<MutableView>(results.begin(), results.end()),
                  options, counted);
      EXPECT_LE(counter.taken, most) << op.name;
    }
  }
}

TEST_F(Api, GivesIndicesOf32Bits) {
  const Tensor x = upload(view(std::vector<float>{1, -7, 3, 4, 2, -4}, {2, 3}));
  const Options options{.axes = {1}, .index_dtype = DType::kUInt32};
  const Found peaks = absmax_with_index(x, options, context());
  EXPECT_EQ(values_of<float>(peaks.values), (std::vector<float>{7, 4}));
  EXPECT_EQ(values_of<uint32_t>(peaks.indices), (std::vector<uint32_t>{1, 0}));
  EXPECT_EQ(values_of<uint32_t>(min_with_index(x, options, context()).indices),
            (std::vector<uint32_t>{1, 2}));
}

TEST_F(Api, FingerprintsMixDevicesAndCast) {
  const std::vector<double> wide{4, 0, -6};
  Fingerprint shards({2, 3}, DType::kFloat32, 9);
  shards.update(view(std::span(six_).first(3)), 0);
  shards.update(upload(view(wide, {1, 3})), {1, 0}, Cast::kRound, context());
  EXPECT_EQ(shards.hexdigest(), fingerprint(view(six_, {2, 3}), 9));

  const std::vector<uint32_t> ones(1 << 20, UINT32_MAX);  // as near to overflow as the sums come
  EXPECT_EQ(fingerprint(upload(view(ones)), 0, context()), fingerprint(view(ones)));
}

}  // namespace
}  // namespace tenfold::testing
