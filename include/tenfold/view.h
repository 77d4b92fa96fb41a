// Descriptions of tensors that live in someone else's memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <type_traits>

#include "tenfold/dtype.h"
#include "tenfold/error.h"

namespace tenfold {

inline constexpr size_t kMaxRank = 64;

class Dims;

namespace detail {
// Such as a std::vector<int> or a std::array<size_t, 2>.
template <class Range>
concept Integers = !std::is_same_v<Range, Dims> && std::ranges::contiguous_range<const Range> &&
                   std::is_integral_v<std::ranges::range_value_t<const Range>>;

[[noreturn]] void refuse_rank();
void check_element_count(std::span<const int64_t> shape, size_t count);
}  // namespace detail

// Up to kMaxRank integers, held without allocating: a shape, strides or a list of axes.
class Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): leaves the unused entries untouched
  Dims(std::span<const int64_t> values) {
    for (const int64_t value : values) push_back(value);
  }
  template <detail::Integers Range>
  Dims(const Range& values) {
    for (const auto value : values) push_back(static_cast<int64_t>(value));
  }
  Dims(std::initializer_list<int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  Dims(const Dims& other) : Dims(std::span<const int64_t>(other)) {}
  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    size_ = 0;
    for (const int64_t value : other) push_back(value);  // quicker than memcpy for so few
    return *this;
  }

  void push_back(int64_t value) {
    if (size_ == kMaxRank) detail::refuse_rank();
    values_[size_++] = value;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const int64_t* data() const { return values_.data(); }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t operator[](size_t i) const { return values_[i]; }
  int64_t& operator[](size_t i) { return values_[i]; }
  bool operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

 private:
  std::array<int64_t, kMaxRank> values_;
  uint32_t size_ = 0;
};

// The numbers are DLPack's.
enum class DeviceType : int32_t { kCpu = 1, kCuda = 2, kSycl = 14 };

struct Device {
  DeviceType type = DeviceType::kCpu;
  int32_t index = 0;

  bool operator==(const Device& other) const = default;
};

// Strides may be negative, zero or unaligned. Leaving them out means row-major order.
struct View {
  const void* data = nullptr;
  DType dtype = DType::kFloat32;
  std::span<const int64_t> shape = {};
  std::span<const int64_t> byte_strides = {};
  Device device = {};
};

struct MutableView {
  void* data = nullptr;
  DType dtype = DType::kFloat32;
  std::span<const int64_t> shape = {};
  std::span<const int64_t> byte_strides = {};
  Device device = {};

  operator View() const { return {data, dtype, shape, byte_strides, device}; }
};

// A row-major array with its shape. It must outlive the views that it converts to.
template <class T>
struct ShapedSpan {
  T* data;
  Dims shape;
  Device device = {};

  ShapedSpan on(Device where) const { return {data, shape, where}; }

  operator View() const { return {data, dtype_of<std::remove_const_t<T>>(), shape, {}, device}; }
  operator MutableView() const { return {data, dtype_of<T>(), shape, {}, device}; }
};

// Views a std::vector, std::span or std::array as a row-major tensor.
template <std::ranges::contiguous_range Range>
auto view(Range&& values, const Dims& shape) {
  detail::check_element_count(shape, std::ranges::size(values));
  using T = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
  return ShapedSpan<T>{std::ranges::data(values), shape};
}

template <std::ranges::contiguous_range Range>
auto view(Range&& values) {
  return view(values, {static_cast<int64_t>(std::ranges::size(values))});
}

}  // namespace tenfold
