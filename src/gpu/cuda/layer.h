// The CUDA layer under the kernels; see kernels/prelude.h.
#pragma once

#include <algorithm>

#include "gpu/cuda/queue.h"

#define TENFOLD_TARGET on_cuda
#define TENFOLD_DEVICE __device__ __forceinline__

namespace tenfold::on_cuda {

struct Thread {
  template <class Words>
  TENFOLD_DEVICE Words exchange(Words words, int distance) const {
    TENFOLD_UNROLL
    for (int i = 0; i < Words::kSize; ++i) words[i] = __shfl_xor_sync(~0U, words[i], distance);
    return words;
  }

  TENFOLD_DEVICE void barrier() const { __syncthreads(); }

  template <class T>
  TENFOLD_DEVICE T* shared() const {
    __shared__ T items[gpu::kGroupSize];
    return items;
  }

  int index;
  int64_t group;
};

using Vector = uint4;

TENFOLD_DEVICE Vector load_vector(const std::byte* from) {
  return __ldg(reinterpret_cast<const Vector*>(from));
}

// Into the cache that all processors share. It takes no register while it is in flight.
TENFOLD_DEVICE void prefetch([[maybe_unused]] const std::byte* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

// Two groups to a processor leave a thread 128 registers, which nearly every kernel fits in. Three
// or four would make them spill, and that takes more bandwidth than the extra threads bring.
template <class Kernel>
__global__ void __launch_bounds__(gpu::kGroupSize, 2)
    run(const __grid_constant__ Kernel kernel, int64_t first_group) {
  kernel(Thread{static_cast<int>(threadIdx.x), first_group + blockIdx.x});
}

template <class Kernel>
void launch(gpu::Queue& any_queue, int64_t groups, const Kernel& kernel) {
  const auto& queue = static_cast<Queue&>(any_queue);
  const DeviceScope scope(queue.index());
  constexpr int64_t kMostGroups = INT32_MAX;
  for (int64_t first = 0; first < groups; first += kMostGroups) {
    void* arguments[] = {const_cast<Kernel*>(&kernel), &first};
    const auto count = static_cast<unsigned>(std::min(kMostGroups, groups - first));
    check(cudaLaunchKernel(run<Kernel>, count, gpu::kGroupSize, arguments, 0, queue.stream()),
          "launch a kernel");
  }
}

}  // namespace tenfold::on_cuda
