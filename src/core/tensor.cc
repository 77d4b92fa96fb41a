#include "tenfold/tensor.h"

#include <new>

#include "core/layout.h"
#include "os/memory.h"

namespace tenfold {
namespace {

constexpr size_t kCacheLine = 64;

size_t byte_count(DType dtype, int64_t count) {
  check_dtype(dtype, "dtype");
  return static_cast<size_t>(count * size_of(dtype));
}

}  // namespace

Buffer::Buffer(size_t bytes, std::pmr::memory_resource* allocator) {
  if (bytes >= 2 * os::kHugePage && os::uses_the_heap(allocator)) allocator = os::huge_pages();
  const Release release{allocator != nullptr ? allocator : std::pmr::get_default_resource(), bytes};
  try {
    data_ = {static_cast<std::byte*>(release.allocator->allocate(bytes, kCacheLine)), release};
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::kOutOfMemory, "cannot allocate " + std::to_string(bytes) + " bytes");
  }
}

void Buffer::Release::operator()(std::byte* data) const {
  allocator->deallocate(data, bytes, kCacheLine);
}

Tensor::Tensor(DType dtype, const Dims& shape, std::pmr::memory_resource* allocator)
    : dtype_(dtype),
      shape_(shape),
      size_(element_count(shape, "shape")),
      buffer_(byte_count(dtype, size_), allocator) {}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  buffer_ = std::move(other.buffer_);  // first, while the old one's queue lives
  queue_ = std::move(other.queue_);
  dtype_ = other.dtype_;
  shape_ = other.shape_;
  size_ = other.size_;
  device_ = other.device_;
  return *this;
}

void Tensor::expect(DType dtype, int64_t size) const {
  if (device_.type != DeviceType::kCpu) {
    throw Error(ErrorCode::kUnsupportedDevice,
                "the tensor is on " + describe(device_) + ": call to_host() first");
  }
  if (dtype != dtype_) {
    throw Error(ErrorCode::kInvalidType, "the tensor holds " + std::string(info(dtype_).name) +
                                             ", not " + std::string(info(dtype).name));
  }
  if (size != size_) {
    throw Error(ErrorCode::kInvalidValue, "expected one element, got shape " + describe(shape_));
  }
}

}  // namespace tenfold
