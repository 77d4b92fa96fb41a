// A test double of the CUDA runtime, which runs kernels on the host. This is what tests may ask it.
// docs/gpu-kernels.md lists the rules that it enforces.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace tenfold::emulator {

inline constexpr int kDevices = 2;

// Work is counted as it runs, which is when something waits for its stream.
struct Counters {
  int64_t shuffles = 0;  // of 32 bits, once for each thread that takes part
  int64_t launches = 0;  // of kernels; Thrust's algorithms are not counted
  int64_t allocations = 0;
};

Counters counters();

// How many of these bytes, which lie in one allocation, a 16-byte __ldg has read.
int64_t bytes_read_by_vectors(const void* begin, size_t bytes);

// Starts both of the above again.
void reset_counters();

// Of all devices.
int64_t live_allocations();

// Whether any thread has made the device's context.
bool has_context(int device);

// The next cudaFreeAsync frees nothing, and returns this.
void fail_next_free(cudaError_t status);

}  // namespace tenfold::emulator
