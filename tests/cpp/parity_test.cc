// Every kernel shape gives the scalar reference's bits.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include <cstring>

#include "cpu/reduce/kernels/kernels.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Parity : public ::testing::TestWithParam<DTypeInfo> {
 protected:
  int64_t below(int64_t limit) { return testing::below(limit, random_); }
  Values any_values() { return static_cast<Values>(below(3)); }
  Op any_op() { return operations()[below(std::ssize(operations()))].op; }

  void check(Op op, const Storage& storage, const Layout& layout, const Dims& axes,
             const Extras& extras = {}) const {
    if (!HasFailure()) expect_reference_bits(op, dtype_, storage, layout, axes, extras);
  }

  const DType dtype_ = GetParam().dtype;
  Random random_{static_cast<uint64_t>(dtype_)};
};

TEST_P(Parity, EveryTransposeAndSubsetOfAxes) {
  const Layout stored = Layout::contiguous({3, 2, 5, 17});
  const Storage storage(dtype_, count_of(stored.shape), Values::kNearOne, random_);
  Sizes order{0, 1, 2, 3};
  do {
    for (unsigned subset = 0; subset < 16; ++subset) {
      // The planner tells only these kinds of operation apart; the others take turns.
      for (const Op op : {Op::kSum, Op::kMax, Op::kArgMax, Op::kHashOrdered, any_op()}) {
        check(op, storage, stored.permuted(order), axes_in(subset, 4));
      }
    }
  } while (std::next_permutation(order.begin(), order.end()));
}

// As one row, many rows, a wide and a narrow column, and a strided row.
TEST_P(Parity, LengthsAroundEveryLeafVectorAndSubtree) {
  Sizes lengths(34);
  std::iota(lengths.begin(), lengths.end(), 1);
  for (int64_t power = 64; power <= 2048; power *= 2) {
    lengths.insert(lengths.end(), {power - 1, power, power + 1, power + power / 2 + 8});
  }
  for (const int64_t length : lengths) {
    const int64_t width = length < 100 ? 67 : 19;
    const Storage storage(dtype_, length * width, any_values(), random_,
                          static_cast<int>(length % 2));
    const auto at_end = [&](Layout layout) {
      layout.offset = length * width - count_of(layout.shape);
      return layout;
    };
    for (const OpInfo& op : operations()) {
      check(op.op, storage, at_end(Layout::contiguous({length})), {0});
      check(op.op, storage, Layout::contiguous({width, length}), {1});
      check(op.op, storage, Layout::contiguous({length, width}), {0});
      check(op.op, storage, at_end(Layout::contiguous({length, 3})), {0});
      check(op.op, storage, {{length}, {3}}, {0});
    }
  }
}

// Row i is zeros but for element i, so each element of a row is the extreme once. Among random
// values, a kernel could overlook a few and still be right. The rows end with the readable memory.
TEST_P(Parity, ShortRowsWithTheExtremeAtEveryPlace) {
  const int64_t bytes = size_of(dtype_);
  for (const int64_t row_bytes : {32, 48, 64, 80, 128, 144, 256, 272, 384, 400, 528, 1040}) {
    for (const int64_t length : {row_bytes / bytes, row_bytes / bytes + 1}) {
      const int64_t rows = round_up(length, 64) + (length % 2 == 0 ? 128 : 3);
      const Storage storage(dtype_, rows * length, any_values(), random_);
      for (int64_t i = 0; i < rows * length; ++i) {
        if (i % length != i / length % length) std::memset(storage.data() + i * bytes, 0, bytes);
      }
      for (const Op op : {Op::kMax, Op::kMin, Op::kAbsMax, Op::kAny, Op::kArgMax})
        check(op, storage, Layout::contiguous({rows, length}), {1});
    }
  }
}

TEST_P(Parity, RandomLayouts) {
  for (int i = 0; i < 400; ++i) {
    if (pass_over_next_check()) continue;
    const Layout layout = Layout::any(random_);
    const Storage storage(dtype_, layout.stored, any_values(), random_,
                          static_cast<int>(below(4) / 3));
    check(any_op(), storage, layout,
          axes_in(static_cast<unsigned>(below(32)), layout.shape.size()));
  }
}

TEST_P(Parity, RandomMasksAndNanPolicies) {
  for (int i = 0; i < 400; ++i) {
    if (pass_over_next_check()) continue;
    const Layout layout = Layout::any(random_);
    const Storage storage(dtype_, layout.stored, any_values(), random_);
    const Storage mask(DType::kBool, count_of(layout.shape), any_values(), random_);
    const Op op = any_op();
    if (!info(op).takes(Option::kWhere)) continue;
    const Extras extras = Extras::skipping(op, mask, layout.shape, random_);
    check(op, storage, layout, axes_in(static_cast<unsigned>(below(32)), layout.shape.size()),
          extras);
  }
}

// Large enough to cross the real tuning's boundaries between threads, blocks, panels and slabs.
TEST_P(Parity, LargeInputs) {
  const int64_t count = (int64_t{1} << 20) / size_of(dtype_) + 1234;
  const Storage storage(dtype_, count, Values::kNearOne, random_);
  for (const int64_t width : {1, 3, 49, 130, 9000}) {
    const Layout matrix = Layout::contiguous({count / width, width});
    for (const Op op : {Op::kSum, Op::kHashOrdered, any_op()}) {
      check(op, storage, matrix, {0});
      check(op, storage, matrix, {1});
      check(op, storage, matrix.permuted({1, 0}), {0, 1});
      check(op, storage, Layout::contiguous({5, count / width / 5, width}), {0, 2});
    }
  }
}

// A long row is read by aligned vectors, which leaves scraps at its ends. An odd pitch gives the
// rows every alignment, and each has its greatest element near an end.
TEST_P(Parity, LongRowsAtEveryAlignment) {
  constexpr int64_t kRows = 67;
  const int bytes = size_of(dtype_);
  for (const int64_t extra : {0, 1, 37, 511}) {
    const int64_t length = cpu::kAlignedRowBytes / bytes + extra;
    const int64_t pitch = length | 1;
    const Layout layout{{kRows, length}, {pitch, 1}, 0, (kRows - 1) * pitch + length};
    const Storage storage(dtype_, layout.stored, Values::kNearOne, random_);
    for (int64_t row = 0; row < kRows; ++row) {
      const int64_t inset = below(1 + below(64 / bytes));
      const int64_t marked = row * pitch + (below(2) == 0 ? inset : length - 1 - inset);
      std::memset(storage.data() + marked * bytes, dtype_ == DType::kBool ? 1 : 0x7A, bytes);
    }
    for (const Op op : {Op::kMax, Op::kArgMax, Op::kCountNonzero, Op::kHashXor}) {
      check(op, storage, layout, {1});
    }
  }
}

// Lines whose lengths have each power of two as a factor, alone, in a batch and inside a third
// axis.
TEST_P(Parity, TransposesOfEveryAlignment) {
  for (const int64_t length : {8, 24, 80, 96, 100, 192, 2048}) {
    const int64_t width = length < 1000 ? 150 + below(100) : 9 + below(9);
    const Layout stored = Layout::contiguous({2, length, width});
    const Storage storage(dtype_, count_of(stored.shape), any_values(), random_);
    for (const Op op : {Op::kSum, Op::kHashOrdered, any_op()}) {
      check(op, storage, stored.permuted({0, 2, 1}), {1, 2});
      check(op, storage, stored.permuted({0, 2, 1}), {0, 1, 2});
      check(op, storage, stored.permuted({2, 1, 0}), {0, 1, 2});
    }
  }
}

// Lines that are too long for a slab, so that they begin at every place in a subtree.
TEST_P(Parity, TransposesOfLongLines) {
  for (const int64_t length : {301, 1026, 17001}) {
    const Layout stored =
        Layout::contiguous({length < 2000 ? 2 : 1, length, 2 + below(length < 2000 ? 12 : 3)});
    const Storage storage(dtype_, count_of(stored.shape), any_values(), random_);
    Layout flipped = stored;
    flipped.offset = stored.shape[2] - 1;
    flipped.strides[2] = -1;
    for (const Op op : {Op::kSum, any_op()}) {
      check(op, storage, stored.permuted({0, 2, 1}), {1, 2});
      check(op, storage, flipped.permuted({2, 0, 1}), {0, 1, 2});
    }
  }
}

// The same where lines are whole leaves, and so are read in place. Some rows have gaps between
// them.
TEST_P(Parity, TransposesOfLongLinesOfWholeLeaves) {
  for (const int64_t length : {2056, 4160, 16416}) {
    const int64_t width = length < 3000 ? 40 + below(60) : 17 + below(9);
    const Layout stored = Layout::contiguous({length < 5000 ? 2 : 1, length, width});
    const Storage storage(dtype_, count_of(stored.shape), any_values(), random_);
    Layout narrower = stored;
    narrower.shape[2] -= 1 + below(3);
    for (const Op op : {Op::kSum, any_op()}) {
      check(op, storage, stored.permuted({0, 2, 1}), {1, 2});
      check(op, storage, narrower.permuted({2, 0, 1}), {0, 1, 2});
    }
  }
}

// Tiles of every shape, whose rows and columns each span several axes.
TEST_P(Parity, TransposesOfShortAxes) {
  for (int i = 0; i < 60; ++i) {
    Sizes shape{2 + below(2), 2 + below(4), 2 + below(8), 2 + below(i % 2 == 0 ? 18 : 90)};
    std::shuffle(shape.begin(), shape.end(), random_);
    Sizes order{0, 1, 2, 3};
    std::shuffle(order.begin(), order.end(), random_);
    const Storage storage(dtype_, count_of(shape), Values::kNearOne, random_);
    check(Op::kHashOrdered, storage, Layout::contiguous(shape).permuted(order), {0, 1, 2, 3});
  }
}

// As of an image whose channels stay together, with short lines and with long ones.
TEST_P(Parity, TransposesOfShortRuns) {
  for (const int64_t length : {70, 5003}) {
    const Sizes shape{length, length < 100 ? 150 : 2 + below(9), 2 + below(6)};
    const Storage storage(dtype_, count_of(shape), any_values(), random_);
    for (const Op op : {Op::kSum, any_op()})
      check(op, storage, Layout::contiguous(shape).permuted({1, 0, 2}), {0, 1, 2});
  }
}

TEST_P(Parity, TransposesWhoseLinesAreWholePages) {
  const Sizes shape{4, 1024, 9 + below(70)};
  const Storage storage(dtype_, count_of(shape), Values::kNearOne, random_);
  check(Op::kHashOrdered, storage, Layout::contiguous(shape).permuted({2, 1, 0}), {0, 1, 2});
}

TEST_P(Parity, RepeatsAlongABroadcastAxis) {
  const Storage storage(dtype_, 37 * 16, any_values(), random_);
  for (const OpInfo& op : operations()) {
    const int64_t repeats = 9 + below(300);
    check(op.op, storage, {{repeats, 37}, {0, 1}}, {0});
    check(op.op, storage, {{37, repeats, 1 << below(5)}, {16, 0, 1}}, {1, 2});
    check(op.op, storage, {{37, 2 + below(90)}, {1, 0}}, {0, 1});
  }
}

// Subtrees repeat for a while, and then begin again from the middle of a leaf.
TEST_P(Parity, RepeatsAlongAnInnerAxis) {
  const Storage storage(dtype_, 400, any_values(), random_);
  for (const Op op : {Op::kSum, Op::kVar, any_op(), any_op()}) {
    const int64_t repeats = 1024 + below(300);
    check(op, storage, {{5, repeats}, {1, 0}}, {0, 1});
    check(op, storage, {{9, 3, repeats / 4, 2 << below(4)}, {40, 9, 0, 1}}, {1, 2, 3});
    check(op, storage, {{5, repeats / 8, 37}, {40, 0, 1}}, {0, 1});
    check(op, storage, {{16, 2, repeats}, {1, 16, 0}}, {0, 1, 2});
  }
}

// Under the tiny tuning, these are enough to be read as one stream.
TEST_P(Parity, ExtremesOfShortRunsThatLieBackToBack) {
  for (const Op op : {Op::kMax, Op::kMinMax, Op::kAbsMax}) {
    const int64_t run = (65 + below(440)) / size_of(dtype_);
    const Layout layout = Layout::contiguous({2, 1 + below(3), 130 + below(50), run});
    const Storage storage(dtype_, layout.stored, any_values(), random_);
    check(op, storage, layout, {3});
    check(op, storage, layout, {1, 3});
  }
}

TEST_P(Parity, SumsOfRowsThatLieBackToBack) {
  for (const Op op : {Op::kNorm2, Op::kVar, Op::kStats}) {
    const Layout layout =
        Layout::contiguous({33 + below(30), (528 + below(900)) / size_of(dtype_)});
    check(op, Storage(dtype_, layout.stored, any_values(), random_), layout, {1});
  }
}

TEST_P(Parity, EveryResultType) {
  const Storage storage(dtype_, 21 * 19, Values::kWild, random_);
  for (const OpInfo& op : operations()) {
    for (const DTypeInfo& result : kDTypes) {
      if (!op.takes(Option::kDtype) || !accepts(op.op, dtype_)) break;
      const DType natural = result_dtype(op.op, dtype_);
      if (is_inexact(natural) && result.kind < kind_of(natural)) continue;
      check(op.op, storage, Layout::contiguous({21, 19}), {below(2)}, {.result = result.dtype});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Parity, ::testing::ValuesIn(kDTypes),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace tenfold::testing
