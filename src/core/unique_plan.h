// What a call of unique() compares, and the shapes of its results, for every back end.
#pragma once

#include "core/key_format.h"
#include "core/layout.h"
#include "tenfold/unique.h"

namespace tenfold {

// An item is an element of x, or a slice along the axis.
struct UniquePlan {
  // Throws if the options do not suit x.
  UniquePlan(const Operand& x, const UniqueOptions& options);

  // Whether x holds its items one after another, each in row-major order.
  bool is_packed() const;

  Dims values_shape(int64_t groups) const;

  const std::byte* data;
  DType dtype;
  Device device;
  size_t axis = 0;
  Dims shape;  // of x with its axis moved to the front, like the strides
  Dims strides;
  Dims slice_shape;  // empty if the items are elements
  Dims inverse_shape;
  int64_t count;  // of items
  KeyFormat format;
};

// Null if the tensor was not asked for.
template <class T>
T* data_of(std::optional<Tensor>& tensor) {
  return tensor ? static_cast<T*>(tensor->data()) : nullptr;
}

}  // namespace tenfold
