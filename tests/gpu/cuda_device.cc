#include "device.h"
#include "gpu/cuda/queue.h"

namespace tenfold::testing {

const std::optional<TestDevice>& test_device() {
  static const auto device = []() -> std::optional<TestDevice> {
    cudaStream_t stream = nullptr;
    if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) return {};
    return TestDevice{{DeviceType::kCuda}, {.stream = stream}, false};
  }();
  return device;
}

void copy_to_device(void* to, const void* from, size_t bytes) {
  auto* stream = static_cast<cudaStream_t>(test_device()->context.stream);
  on_cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "copy");
  on_cuda::check(cudaStreamSynchronize(stream), "wait");
}

}  // namespace tenfold::testing
