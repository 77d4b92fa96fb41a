// Checks and arithmetic on shapes and strides.
#pragma once

#include <string>
#include <string_view>

#include "tenfold/view.h"

namespace tenfold {

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

// "(2, 3)", as Python prints it.
[[gnu::cold]] std::string describe(std::span<const int64_t> shape);
// "cpu" or "cuda:0".
[[gnu::cold]] std::string describe(Device device);

// In these, `name` is the argument that an error blames.
[[noreturn]] void refuse_dtype_number(DType dtype, std::string_view name);
inline void check_dtype(DType dtype, std::string_view name) {
  if (static_cast<size_t>(dtype) >= kDTypes.size()) refuse_dtype_number(dtype, name);
}
int64_t element_count(std::span<const int64_t> shape, std::string_view name);

// Counted from the front.
size_t checked_axis(std::span<const int64_t> shape, int64_t axis);

Dims row_major_strides(std::span<const int64_t> shape, int64_t element_bytes);

// A view that has been checked, and whose strides are spelled out.
struct Operand {
  Operand(const View& view, std::string_view name);

  // Throws unless it is where `x` is.
  void expect_beside(const Operand& x, std::string_view name) const;

  // Its stride along an axis of `x`, to which it is broadcast: 0 where it repeats.
  int64_t stride_along(size_t axis, const Operand& x) const {
    const size_t missing = x.shape.size() - shape.size();
    return axis >= missing && shape[axis - missing] > 1 ? strides[axis - missing] : 0;
  }

  View view() const { return {data, dtype, shape, strides, device}; }

  bool overlaps(const Operand& other) const { return first < other.end && other.first < end; }

  const std::byte* data;
  DType dtype;
  Device device;
  std::span<const int64_t> shape;
  Dims strides;
  int64_t count;
  const std::byte* first;  // all elements lie in [first, end)
  const std::byte* end;
};

void check_broadcasts_to(std::span<const int64_t> shape, const Operand& array,
                         std::string_view name);

// Throws unless the array is where x is, and broadcasts to it.
void check_beside(const Operand& array, const Operand& x, std::string_view name);

}  // namespace tenfold
