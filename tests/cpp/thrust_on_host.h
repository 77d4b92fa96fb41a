// Thrust's host system, as the GPU code's back end.
#pragma once

#include <thrust/system/cpp/execution_policy.h>

#include <cstring>

#include "gpu/unique/backend.h"

namespace tenfold::testing {

struct HostBackend {
  auto policy() const {
    return thrust::cpp::par(gpu::ThrustAllocator{std::pmr::get_default_resource()});
  }

  // Filled, so that padding which is not written shows.
  static Tensor tensor(DType dtype, const Dims& shape) {
    Tensor result(dtype, shape);
    std::memset(result.data(), 0xA5, result.size() * size_of(dtype));
    return result;
  }

  void read(void* to, const void* from, size_t bytes) const {
    ++reads;
    std::memcpy(to, from, bytes);
  }

  mutable int reads = 0;
};

}  // namespace tenfold::testing
