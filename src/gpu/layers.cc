// The one file that knows which layers the build has.
#include <string>

#include "core/layout.h"
#include "gpu/queue.h"
#include "tenfold/back_ends.h"

namespace tenfold {

bool has_back_end(DeviceType type) {
  if (type == DeviceType::kCuda) return TENFOLD_HAS_CUDA;
  return type == DeviceType::kSycl ? TENFOLD_HAS_SYCL : type == DeviceType::kCpu;
}

void require_back_end(DeviceType type) {
  if (has_back_end(type)) return;
  if (type != DeviceType::kCuda && type != DeviceType::kSycl) {
    throw Error(ErrorCode::kUnsupportedDevice,
                "tenfold cannot read data on " + describe(Device{type}));
  }
  const std::string name = type == DeviceType::kCuda ? "CUDA" : "SYCL";
  throw Error(ErrorCode::kUnsupportedDevice,
              "this build of tenfold cannot read data on a " + name +
                  " device. For one that can, run `pip install . -C cmake.define.TENFOLD_" + name +
                  "=ON` in its source folder, or give CMake -DTENFOLD_" + name + "=ON");
}

std::shared_ptr<gpu::Queue> gpu::open_queue(Device device,
                                            [[maybe_unused]] const Context& context) {
  require_back_end(device.type);
#if TENFOLD_HAS_CUDA
  if (device.type == DeviceType::kCuda) return open_cuda_queue(device.index, context.stream);
#endif
#if TENFOLD_HAS_SYCL
  if (device.type == DeviceType::kSycl) return open_sycl_queue(context.stream);
#endif
  return nullptr;
}

}  // namespace tenfold
