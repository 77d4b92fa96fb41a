#include "gpu/cuda/queue.h"

#include <map>
#include <mutex>
#include <string>

namespace tenfold::on_cuda {
namespace {

// The default pool gives its memory back at every synchronisation, and asking the driver again
// takes longer than most reductions. Ours keeps this much.
constexpr uint64_t kKeptBytes = uint64_t{64} << 20;

cudaMemPool_t make_pool(int index) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = index;
  // The first call may come while a graph is being captured.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check(cudaThreadExchangeStreamCaptureMode(&mode), "make a memory pool");
  cudaMemPool_t pool = nullptr;
  uint64_t kept = kKeptBytes;
  cudaError_t status = cudaMemPoolCreate(&pool, &properties);
  if (status == cudaSuccess) {
    status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  }
  cudaThreadExchangeStreamCaptureMode(&mode);
  check(status, "make a memory pool");
  return pool;
}

cudaMemPool_t pool_of(int index) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = pools[index];
  if (pool == nullptr) pool = make_pool(index);
  return pool;
}

}  // namespace

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so that it does not fail a later call too
  throw Error(
      status == cudaErrorMemoryAllocation ? ErrorCode::kOutOfMemory : ErrorCode::kDeviceFailure,
      std::string("CUDA failed to ") + doing + ": " + cudaGetErrorString(status));
}

DeviceScope::DeviceScope(int index) {
  check(cudaGetDevice(&previous_), "find a device");
  changed_ = previous_ != index;
  if (changed_) check(cudaSetDevice(index), "select the device");
}

DeviceScope::~DeviceScope() {
  if (changed_) cudaSetDevice(previous_);
}

void Queue::copy_and_wait(void* to, const void* from, size_t bytes) {
  const DeviceScope scope(index_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy a result");
  check(cudaStreamSynchronize(stream_), "finish the stream's work");
}

void* Queue::do_allocate(size_t bytes, size_t /*alignment*/) {
  const DeviceScope scope(index_);
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, std::max<size_t>(bytes, 1), pool_of(index_), stream_),
        "allocate memory");
  return memory;
}

void Queue::do_deallocate(void* memory, size_t /*bytes*/, size_t /*alignment*/) {
  try {
    const DeviceScope scope(index_);
    check(cudaFreeAsync(memory, stream_), "free memory");
  } catch (const Error&) {
    // Destructors call this. A device that has failed will fail the next call too.
  }
}

}  // namespace tenfold::on_cuda

std::shared_ptr<tenfold::gpu::Queue> tenfold::gpu::open_cuda_queue(int index, void* stream) {
  const on_cuda::DeviceScope scope(index);  // fails now if there is no such device
  return std::make_shared<on_cuda::Queue>(index, static_cast<cudaStream_t>(stream));
}
