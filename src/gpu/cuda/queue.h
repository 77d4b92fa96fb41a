// A CUDA stream, as the host code sees it.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/queue.h"

namespace tenfold::on_cuda {

// Throws unless the status is success. `doing` completes "CUDA failed to ...".
void check(cudaError_t status, const char* doing);

// Makes a device the current one, for as long as it lives.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int previous_ = 0;
  bool changed_ = false;
};

class Queue final : public gpu::Queue {
 public:
  Queue(int index, cudaStream_t stream) : index_(index), stream_(stream) {}

  int index() const { return index_; }
  cudaStream_t stream() const { return stream_; }

  const gpu::KernelTable& kernels() const override;
  void copy_and_wait(void* to, const void* from, size_t bytes) override;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override;

  int index_;
  cudaStream_t stream_;
};

}  // namespace tenfold::on_cuda
