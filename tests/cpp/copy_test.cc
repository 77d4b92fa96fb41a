// Copies between layouts, against one element at a time. Both sides end at an unreadable page.
#include "cpu/copy.h"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "guarded_bytes.h"
#include "support.h"

namespace tenfold::testing {
namespace {

// The source is dense, with its axes in this order from the slowest. The copy is row-major.
void expect_right_copy(const Sizes& shape, const std::vector<size_t>& order, int bytes,
                       Random& random) {
  Sizes strides(shape.size());
  int64_t total = bytes;
  for (auto axis = order.rbegin(); axis != order.rend(); total *= shape[*axis++])
    strides[*axis] = total;
  const GuardedBytes from(total, Edge::kEnd);
  std::generate_n(from.data(), total, [&] { return static_cast<std::byte>(below(256, random)); });

  std::vector<std::byte> expected(total);
  for (int64_t i = 0; i < total / bytes; ++i) {
    int64_t offset = 0;
    int64_t rest = i;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
      offset += rest % shape[axis] * strides[axis];
    std::memcpy(&expected[i * bytes], from.data() + offset, bytes);
  }

  for (const std::string_view isa : instruction_sets()) {
    cpu::Box box;
    int64_t inside = total;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      box.add({shape[axis], inside /= shape[axis], strides[axis]});
    const GuardedBytes to(total, Edge::kEnd);
    box.copy(bytes, cpu::choose_isa({.isa = isa}), to.data(), from.data());
    ASSERT_EQ(std::memcmp(to.data(), expected.data(), total), 0)
        << isa << ", " << bytes << " bytes, shape " << ::testing::PrintToString(shape) << ", order "
        << ::testing::PrintToString(order);
  }
}

TEST(Copy, FewChannelsEitherWay) {
  Random random(1);
  for (const int bytes : {1, 2, 4, 8, 16}) {
    for (const int64_t channels : {2, 3, 4, 5}) {
      for (const int64_t length : {7, 8, 33, 64, 131}) {
        expect_right_copy({3, length, channels}, {0, 2, 1}, bytes, random);
        expect_right_copy({3, channels, length}, {0, 2, 1}, bytes, random);
      }
    }
  }
}

TEST(Copy, EveryOrderOfShortAxesAndALongOne) {
  Random random(2);
  std::vector<size_t> order(4);
  for (const int bytes : {1, 2, 4, 8, 16}) {
    for (size_t long_axis = 0; long_axis < order.size(); ++long_axis) {
      std::iota(order.begin(), order.end(), 0);
      do {
        Sizes shape(order.size());
        for (int64_t& size : shape) size = 2 + below(4, random);
        shape[long_axis] = 14 + below(70, random);
        expect_right_copy(shape, order, bytes, random);
      } while (std::ranges::next_permutation(order).found && !HasFailure());
    }
  }
}

}  // namespace
}  // namespace tenfold::testing
