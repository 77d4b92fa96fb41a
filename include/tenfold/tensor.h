// A result that owns its memory.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>

#include "tenfold/context.h"
#include "tenfold/view.h"

namespace tenfold {

// Memory from a resource, aligned to a cache line and not initialised.
class Buffer {
 public:
  Buffer() = default;
  Buffer(size_t bytes, std::pmr::memory_resource* allocator);  // null: the default resource

  std::byte* data() const { return data_.get(); }

 private:
  struct Release {
    std::pmr::memory_resource* allocator;
    size_t bytes;
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Release> data_{nullptr, {nullptr, 0}};
};

// From this size on, malloc hands freed memory back to the system, which must zero it for the next
// call. So tenfold keeps some such results' memory, unless the context has an allocator.
inline constexpr size_t kLargeResultBytes = size_t{30} << 20;

// A row-major tensor.
class Tensor {
 public:
  Tensor(DType dtype, const Dims& shape, std::pmr::memory_resource* allocator = nullptr);
  // On a device, it is freed in the order of the context's stream, which must outlive it.
  Tensor(DType dtype, const Dims& shape, Device device, const Context& context);

  Tensor(Tensor&& other) = default;
  Tensor& operator=(Tensor&& other) noexcept;

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  int64_t size() const { return size_; }
  Device device() const { return device_; }
  void* data() { return buffer_.data(); }
  const void* data() const { return buffer_.data(); }

  // A copy on the CPU. It waits for the stream.
  Tensor to_host() const;

  // Throws unless the tensor is on the CPU, and T is its element type.
  template <class T>
  std::span<const T> values() const {
    expect(dtype_of<T>(), size_);
    return {static_cast<const T*>(data()), static_cast<size_t>(size_)};
  }

  // Throws unless the tensor is on the CPU, and holds exactly one T.
  template <class T>
  T item() const {
    expect(dtype_of<T>(), 1);
    return *static_cast<const T*>(data());
  }

  operator View() const { return {data(), dtype_, shape_, {}, device_}; }
  operator MutableView() { return {data(), dtype_, shape_, {}, device_}; }

 private:
  void expect(DType dtype, int64_t size) const;

  DType dtype_;
  Dims shape_;
  int64_t size_;
  Device device_;
  std::shared_ptr<std::pmr::memory_resource> queue_;  // must outlive the buffer
  Buffer buffer_;
};

}  // namespace tenfold
