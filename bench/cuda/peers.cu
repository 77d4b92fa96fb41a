// What the CUDA benchmark cannot get from torch: CUB's reductions, and a kernel that only reads.
// Each function queues its work on a stream, and returns a cudaError_t.
#include <cstdint>
#include <cub/device/device_reduce.cuh>

namespace {

constexpr int kThreads = 256;
constexpr int kLoads = 4;

__global__ void read_all(const uint4* data, int64_t vectors, uint32_t* out) {
  const int64_t first = int64_t{blockIdx.x} * kThreads * kLoads + threadIdx.x;
  uint32_t seen = 0;
#pragma unroll
  for (int i = 0; i < kLoads; ++i) {
    const int64_t at = first + i * kThreads;
    const uint4 words = at < vectors ? __ldg(data + at) : uint4{};
    seen ^= words.x ^ words.y ^ words.z ^ words.w;
  }
  if (seen == 0x12345678) *out = seen;  // rare, and keeps the loads alive
}

struct GreaterMagnitude {
  __device__ float operator()(float a, float b) const { return fmaxf(fabsf(a), fabsf(b)); }
};

// The results go first in the scratch, and CUB's own storage after them.
constexpr size_t kResultBytes = 256;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int read_only(const void* data, int64_t bytes, char* scratch, size_t, cudaStream_t stream) {
  const int64_t vectors = bytes / sizeof(uint4);
  read_all<<<(vectors - 1) / (kThreads * kLoads) + 1, kThreads, 0, stream>>>(
      static_cast<const uint4*>(data), vectors, reinterpret_cast<uint32_t*>(scratch));
  return cudaGetLastError();
}

int cub_sum(const float* data, int64_t bytes, char* scratch, size_t room, cudaStream_t stream) {
  room -= kResultBytes;
  return cub::DeviceReduce::Sum(scratch + kResultBytes, room, data,
                                reinterpret_cast<float*>(scratch), bytes / sizeof(float), stream);
}

int cub_absmax(const float* data, int64_t bytes, char* scratch, size_t room, cudaStream_t stream) {
  room -= kResultBytes;
  return cub::DeviceReduce::Reduce(scratch + kResultBytes, room, data,
                                   reinterpret_cast<float*>(scratch), bytes / sizeof(float),
                                   GreaterMagnitude(), 0.0F, stream);
}

int cub_argmax(const float* data, int64_t bytes, char* scratch, size_t room, cudaStream_t stream) {
  room -= kResultBytes;
  using Found = cub::KeyValuePair<int, float>;
  return cub::DeviceReduce::ArgMax(scratch + kResultBytes, room, data,
                                   reinterpret_cast<Found*>(scratch),
                                   static_cast<int>(bytes / sizeof(float)), stream);
}
}
#pragma GCC visibility pop
