// Thrust on the caller's CUDA stream.
#pragma once

#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include "core/layout.h"
#include "gpu/cuda/queue.h"
#include "gpu/tuning.h"
#include "gpu/unique/backend.h"

namespace tenfold::on_cuda {

#ifdef __CUDACC__
// In Thrust's for_each, every thread copies a visitor that has arrays in it to its own memory.
template <class Visit>
__global__ void visit_each(const __grid_constant__ Visit visit, int64_t count) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads)
    visit(i);
}
#endif

class ThrustBackend {
 public:
  ThrustBackend(Device device, const Context& context)
      : device_(device),
        context_(context),
        queue_(gpu::open_queue(device, context)),
        scope_(device.index) {}

  // Plain `par` would wait for the stream after every algorithm.
  auto policy() const {
    cudaGetLastError();  // CUB would take an error that the caller has handled for its own
    gpu::ThrustAllocator allocator{context_.allocator != nullptr ? context_.allocator
                                                                 : queue_.get()};
    return thrust::cuda::par_nosync(std::move(allocator))
        .on(static_cast<cudaStream_t>(context_.stream));
  }

#ifdef __CUDACC__
  template <class Visit>
  void launch_for_each(int64_t count, Visit visit) const {
    if (count == 0) return;
    const auto groups =
        static_cast<unsigned>(std::min(divide_up(count, gpu::kGroupSize), gpu::Tuning{}.groups));
    void* arguments[] = {&visit, &count};
    check(cudaLaunchKernel(visit_each<Visit>, groups, gpu::kGroupSize, arguments, 0,
                           static_cast<cudaStream_t>(context_.stream)),
          "launch a kernel");
  }
#endif

  Tensor tensor(DType dtype, const Dims& shape) const { return {dtype, shape, device_, context_}; }

  void read(void* to, const void* from, size_t bytes) const {
    queue_->copy_and_wait(to, from, bytes);
  }

 private:
  Device device_;
  const Context& context_;
  std::shared_ptr<gpu::Queue> queue_;
  DeviceScope scope_;
};

template <class Call>
auto with_own_errors(const std::string& name, const Call& call) {
  try {
    return call();
  } catch (const thrust::system_error& error) {
    throw Error(ErrorCode::kDeviceFailure, "CUDA failed to run " + name + ": " + error.what());
  }
}

}  // namespace tenfold::on_cuda
