// Arrays in any layout, some of them impossible, with arithmetic that owes nothing to the library.
#pragma once

#include <memory>
#include <numeric>

#include "choices.h"

namespace tenfold::testing {

struct FuzzedArray {
  static constexpr int64_t kMostElements = 1 << 17;
  static constexpr int64_t kMostBytes = 1 << 22;

  // Its axes are in any order, flipped and spaced out, but no two elements share memory.
  FuzzedArray(DType dtype, Sizes sizes, Choices& choices)
      : dtype(dtype), shape(std::move(sizes)), strides(shape.size()) {
    is_row_major = !choices.one_in(2) && !choices.one_in(2);
    Sizes order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    uint64_t step = element_bytes();  // may wrap for a shape that is refused anyway
    for (int64_t i = 0; i < std::ssize(order); ++i) {
      if (!is_row_major) std::swap(order[i], order[i + choices.below(std::ssize(order) - i)]);
      const int64_t size = shape[order[i]];
      const int64_t twist = is_row_major ? 0 : choices.below(8);
      if (twist == 4) step *= 2;
      if (twist == 5) step += 1 + choices.below(16);
      strides[order[i]] = static_cast<int64_t>(twist == 6 ? -step : step);
      // A stride that is never taken may be anything.
      if (twist == 7 && (size == 1 || is_empty())) strides[order[i]] = choices.extreme();
      step *= size;
    }
  }

  // Broadcasts, overlaps, or reaches too far.
  void disturb(Choices& choices) {
    for (int64_t& stride : strides) {
      const int64_t twist = choices.below(16);
      if (twist < 11) continue;
      is_row_major = false;
      stride = twist < 14 ? 0 : twist == 14 ? choices.below(64) - 32 : choices.extreme();
    }
  }

  int64_t element_bytes() const {
    return static_cast<size_t>(dtype) < kDTypes.size() ? size_of(dtype) : 1;
  }
  bool is_empty() const { return std::ranges::count(shape, 0) > 0; }

  // By the limits in the docs.
  bool is_valid() const {
    __int128_t product = 1;
    for (size_t i = 0; i < shape.size(); ++i) {
      product *= shape[i] == 0 ? 1 : shape[i];
      if (product < 0 || product > int64_t{1} << 58) return false;
      if (!is_empty() && std::max(reach(i), -reach(i)) > int64_t{1} << 56) return false;
    }
    return shape.size() <= kMaxRank && static_cast<size_t>(dtype) < kDTypes.size();
  }

  // Gives it exactly the bytes that it spans, unless it is invalid or too large to go through.
  bool allocate() {
    if (!is_valid() || count_of(shape) > kMostElements) return false;
    if (is_empty()) return true;
    int64_t bytes = element_bytes();
    for (size_t i = 0; i < shape.size(); ++i) bytes += std::abs(static_cast<int64_t>(reach(i)));
    if (bytes > kMostBytes) return false;
    for (size_t i = 0; i < shape.size(); ++i) origin -= std::min<__int128_t>(reach(i), 0);
    memory = std::make_shared<std::vector<std::byte>>(bytes, std::byte{0xA5});
    return true;
  }

  // Where each element is in `memory`, with the axes taken in this order.
  Sizes offsets(const Sizes& axes) const {
    if (is_empty()) return {};
    Sizes all{origin};
    for (const int64_t axis : axes) {
      Sizes longer(all.size() * shape[axis]);
      int64_t* next = longer.data();
      for (const int64_t offset : all) {
        for (int64_t i = 0; i < shape[axis]; ++i) *next++ = offset + i * strides[axis];
      }
      all = std::move(longer);
    }
    return all;
  }

  Sizes offsets() const {
    Sizes axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return offsets(axes);
  }

  std::vector<std::byte> gather(const Sizes& places) const {
    const size_t size = element_bytes();
    std::vector<std::byte> elements(places.size() * size);
    for (size_t i = 0; i < places.size(); ++i) {
      std::copy_n(memory->data() + places[i], size, elements.data() + i * size);
    }
    return elements;
  }

  void scatter(const void* elements) const {
    const auto* next = static_cast<const std::byte*>(elements);
    for (const int64_t offset : offsets()) {
      std::copy_n(next, element_bytes(), memory->data() + offset);
      next += element_bytes();
    }
  }

  // What its memory should hold after a call that writes this result, or with null, nothing.
  std::vector<std::byte> memory_after(const Tensor* result) const {
    FuzzedArray copy = *this;
    copy.memory = std::make_shared<std::vector<std::byte>>(*memory);
    if (result != nullptr) copy.scatter(result->data());
    return std::move(*copy.memory);
  }

  MutableView view() const {
    return {memory->data() + origin, dtype, shape,
            is_row_major ? std::span<const int64_t>() : strides};
  }

  DType dtype;
  Sizes shape;
  Sizes strides;      // in bytes
  bool is_row_major;  // then its views leave the strides out
  std::shared_ptr<std::vector<std::byte>> memory = std::make_shared<std::vector<std::byte>>(1);
  int64_t origin = 0;

 private:
  __int128_t reach(size_t axis) const { return (__int128_t{shape[axis]} - 1) * strides[axis]; }
};

}  // namespace tenfold::testing
