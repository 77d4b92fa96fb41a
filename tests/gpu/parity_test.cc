// The device gives the CPU's bits, in every shape.
#include <algorithm>
#include <cstring>

#include "core/float_format.h"
#include "gpu/fingerprint.h"
#include "support.h"

namespace tenfold::testing {
namespace {

constexpr std::array kTunings{gpu::Tuning{}, kEagerTuning, kLazyTuning};

// A process compiles a SYCL kernel when it first uses it, so each operation is one test.
class Parity : public OnDevice, public ::testing::WithParamInterface<OpInfo> {
 protected:
  int64_t below(int64_t limit) { return testing::below(limit, random_); }
  Values any_values() { return static_cast<Values>(below(3)); }

  // A shape changes where a length passes a power of two; see schedule_test.cc.
  void both_sides_of_every_switch(DType dtype) {
    constexpr int64_t kMost = 1 << 15;
    const Storage storage(dtype, 3 * kMost + 64, any_values(), random_);
    const Mirror data(storage);
    for (int64_t power = 1; power <= kMost; power *= 2) {
      for (const int64_t length : {power, power + 1}) {
        const int64_t width = std::min<int64_t>(3 * kMost / length, below(2) == 0 ? 3 : 300);
        expect_cpu_bits({op_, dtype, data, Layout::contiguous({length}), {0}});
        expect_cpu_bits({op_, dtype, data, Layout::contiguous({width, length}), {1}});
        expect_cpu_bits({op_, dtype, data, Layout::contiguous({length, width}), {0}});
      }
    }
  }

  // Vector loads reach beyond their elements, so each case begins anywhere in a vector, and ends
  // with its storage.
  void rows_and_columns_at_any_alignment(DType dtype, const gpu::Tuning& tuning) {
    const int64_t depth = below(3) == 0 ? 8 * (1 + below(4)) : 1 + below(40);
    const int64_t width = below(2) == 0 ? 8 * (1 + below(12)) : 1 + below(100);
    const int64_t pitch = width + below(2) * below(9);
    const int64_t slab = depth * pitch + below(2) * below(9);
    const Layout layout{{1 + below(3), depth, width}, {slab, pitch, 1}, below(16)};
    const int64_t last = (layout.shape[0] - 1) * slab + (depth - 1) * pitch + width - 1;
    const Storage storage(dtype, layout.offset + last + 1, any_values(), random_);
    const Mirror data(storage);
    const Storage mask(DType::kBool, count_of(layout.shape), any_values(), random_, below(16));
    for (const Dims& axes : {Dims{2}, Dims{1}, Dims{0, 1}, Dims{0, 2}}) {
      expect_cpu_bits({op_, dtype, data, layout, axes}, tuning);
      if (!GetParam().takes(Option::kWhere) || below(2) == 0) continue;
      const Extras extras = Extras::skipping(op_, mask, layout.shape, random_);
      expect_cpu_bits({op_, dtype, data, layout, axes, extras}, tuning);
    }
  }

  void random_layout(DType dtype, const gpu::Tuning& tuning, bool skipping) {
    const Layout layout = Layout::any(random_);
    const Storage storage(dtype, layout.stored, any_values(), random_, below(6) == 0 ? 1 : 0);
    // Bytes that are 0 or not at random also make narrow integers of both kinds.
    const DType flag = below(2) == 0 ? DType::kBool : DType::kInt16;
    const Storage mask(DType::kBool, count_of(layout.shape) * size_of(flag), any_values(), random_);
    const Dims axes = axes_in(static_cast<unsigned>(below(32)), layout.shape.size());
    const Extras extras = skipping ? Extras::skipping(op_, mask, layout.shape, random_) : Extras{};
    expect_cpu_bits({op_, dtype, Mirror(storage), layout, axes, extras, flag}, tuning);
  }

  void every_result_type(DType dtype) {
    const Storage storage(dtype, 21 * 19, Values::kAnyBits, random_);
    const Mirror data(storage);
    for (const DTypeInfo& result : kDTypes) {
      if (code_of([&] { result_dtype(op_, dtype, {.dtype = result.dtype}); })) continue;
      expect_cpu_bits(
          {op_, dtype, data, Layout::contiguous({21, 19}), {below(2)}, {.result = result.dtype}});
    }
  }

  void blocks_of_a_partial(DType dtype) {
    if (!accepts(op_, dtype)) return;
    const Storage storage(dtype, 21 * 300, any_values(), random_);
    const Mirror data(storage);
    const Dims shape{21, 300};
    Options options{.axes = {below(2)}};
    if (GetParam().takes(Option::kNanPolicy) && below(2) == 0)
      options.nan_policy = NanPolicy::kOmit;
    const auto results_from = [&](const std::byte* top, Device where, const Context& how) {
      Partial partial(op_, {42, 300}, dtype, options);
      partial.update({top, dtype, shape, {}, where}, {0, 0}, {}, how);
      partial.update({storage.data(), dtype, shape}, {21, 0});
      std::vector<std::string> results;
      for (const Tensor& result : partial.finish()) results.push_back(fingerprint(result));
      return results;
    };
    EXPECT_EQ(results_from(data.data(), device(), context()), results_from(storage.data(), {}, {}))
        << info(dtype).name;
  }

  const Op op_ = GetParam().op;
  Random random_{static_cast<uint64_t>(op_)};
};

TEST_P(Parity, EveryDTypeShapeAndOption) {
  for (const DTypeInfo& entry : kDTypes) {
    both_sides_of_every_switch(entry.dtype);
    for (int i = 0; i < 9; ++i) rows_and_columns_at_any_alignment(entry.dtype, kTunings[i % 3]);
    for (int i = 0; i < 36; ++i) {
      random_layout(entry.dtype, kTunings[i % 3], i % 2 == 0 && GetParam().takes(Option::kWhere));
    }
    if (GetParam().takes(Option::kDtype)) every_result_type(entry.dtype);
    blocks_of_a_partial(entry.dtype);
  }
}

// Neighbours in the table share kernels, which two processes at once would both compile.
std::vector<OpInfo> operations_apart() {
  std::vector<OpInfo> all(operations().begin(), operations().end());
  std::ranges::stable_sort(all, {}, [](const OpInfo& op) { return static_cast<int>(op.op) % 6; });
  return all;
}

INSTANTIATE_TEST_SUITE_P(, Parity, ::testing::ValuesIn(operations_apart()),
                         [](const auto& test) { return std::string(test.param.name); });

class Positions : public OnDevice {};

// Each row begins one element before the last, so row i has the marked element at position i.
TEST_F(Positions, NansAndTiesAtEveryPositionOfAGroup) {
  Random random(2);
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    const FloatFormat format(dtype);
    const int64_t length = gpu::kGroupSize * 64 / size_of(dtype);
    const Layout layout{{length, length}, {-1, 1}, length - 1};
    for (const uint64_t marker : {format.quiet_nan, format.top}) {
      const Storage storage(dtype, 2 * length, Values::kNearOne, random);
      for (const int64_t gap : {0, 1, 9, 700}) {
        std::memcpy(storage.data() + (length - 1 + gap) * size_of(dtype), &marker, size_of(dtype));
      }
      const Mirror data(storage);
      const Dims strides = layout.byte_strides(dtype);
      const View rows{data.data() + layout.offset * size_of(dtype), dtype, layout.shape, strides,
                      device()};
      const Tensor found = argmax(rows, {.axes = {1}}, context()).to_host();
      for (int64_t i = 0; i < length; ++i) ASSERT_EQ(found.values<int64_t>()[i], i);
      for (const Op op : {Op::kMaxWithIndex, Op::kMinMax}) {
        expect_cpu_bits({op, dtype, data, layout, {1}}, kEagerTuning);
      }
    }
  }
}

TEST_F(Positions, ManyPassesAndManySteps) {
  Random random(3);
  const int64_t count = (1 << 22) + 12345;
  const Storage storage(DType::kFloat32, count, Values::kNearOne, random);
  const Mirror data(storage);
  for (const gpu::Tuning& tuning : kTunings) {
    for (const Op op : {Op::kSum, Op::kAbsMax, Op::kArgMax, Op::kHashOrdered}) {
      for (const int64_t width : {1, 3, 130}) {
        const Layout matrix = Layout::contiguous({count / width, width});
        expect_cpu_bits({op, DType::kFloat32, data, matrix, {0}}, tuning);
      }
    }
  }
}

// With the lazy tuning, a thread's stack grows past the levels that are in shared memory.
TEST_F(Positions, LongColumnsThatSkip) {
  Random random(6);
  const Layout matrix = Layout::contiguous({40'000, 32});
  const Storage mask(DType::kBool, matrix.stored, Values::kAnyBits, random);
  for (const DType dtype : {DType::kBFloat16, DType::kFloat32}) {
    const Storage storage(dtype, matrix.stored, Values::kNearOne, random);
    const Extras extras{.nan_policy = NanPolicy::kOmit, .mask = &mask, .mask_layout = matrix};
    for (const gpu::Tuning& tuning : kTunings) {
      for (const Op op : {Op::kMean, Op::kVar})
        expect_cpu_bits({op, dtype, Mirror(storage), matrix, {0}, extras}, tuning);
    }
  }
}

TEST_F(Positions, TransposedAxesAreReadDownColumns) {
  Random random(7);
  const Storage mask(DType::kBool, 3 * 768 * 600, Values::kAnyBits, random);
  for (int i = 0; i < 60; ++i) {
    const DType dtype = std::array{DType::kBFloat16, DType::kFloat32, DType::kFloat64}[i % 3];
    const Op op = std::array{Op::kSum, Op::kMean, Op::kVar, Op::kLogSumExp, Op::kProd}[i % 5];
    const int64_t line = (1 + below(3, random)) << (3 + below(6, random));
    const int64_t width =
        below(2, random) == 0 ? 8 * (2 + below(74, random)) : 2 + below(599, random);
    const Layout layout =
        Layout::contiguous({1 + below(3, random), line, width}).permuted({0, 2, 1});
    const Storage storage(dtype, layout.stored, Values::kNearOne, random);
    const Extras extras = i % 4 == 0 ? Extras::skipping(op, mask, layout.shape, random) : Extras{};
    for (const Dims& axes : {Dims{1, 2}, Dims{0, 1, 2}})
      expect_cpu_bits({op, dtype, Mirror(storage), layout, axes, extras}, kTunings[i / 20]);
  }
}

TEST_F(Positions, MoreAxesThanFitInAKernelsArguments) {
  Random random(4);
  const Layout layout =
      Layout::contiguous(Sizes(12, 2)).permuted({11, 9, 7, 5, 3, 1, 10, 8, 6, 4, 2, 0});
  const Storage storage(DType::kFloat32, layout.stored, Values::kNearOne, random);
  for (const Op op : {Op::kSum, Op::kMaxWithIndex}) {
    for (const unsigned axes : {0b111111U, 0b111111111111U, 0b1U}) {
      expect_cpu_bits({op, DType::kFloat32, Mirror(storage), layout, axes_in(axes, 12)});
    }
  }
}

TEST_F(Positions, ShardsOfAFingerprint) {
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const RandomShard sample(random);
    const Mirror data(sample.storage);
    gpu::Session session(device(), context(), kTunings[trial % 3]);
    ASSERT_EQ(gpu::shard_sum(session, sample.shard(data.data()), sample.seed),
              sample.sum_by_definition())
        << "trial " << trial;
  }
}

}  // namespace
}  // namespace tenfold::testing
