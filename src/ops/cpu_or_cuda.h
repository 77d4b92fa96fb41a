// The choice of back end for unique and the sparse functions, which have none for SYCL.
#pragma once

#include <string>

#include "core/layout.h"
#include "tenfold/back_ends.h"

namespace tenfold {

// Throws unless the argument is on the CPU, or on a CUDA device that this build can read.
inline bool is_on_cuda(Device device, std::string_view name) {
  if (device.type != DeviceType::kCpu && device.type != DeviceType::kCuda) {
    throw Error(ErrorCode::kUnsupportedDevice,
                std::string(name) + ": expected data on the CPU or a CUDA device, got data on " +
                    describe(device));
  }
  require_back_end(device.type);
  return device.type == DeviceType::kCuda;
}

}  // namespace tenfold
