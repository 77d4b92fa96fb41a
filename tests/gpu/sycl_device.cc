#include "device.h"
#include "tenfold/sycl.h"

namespace tenfold::testing {
namespace {

sycl::queue& queue() {
  static sycl::queue in_order{sycl::property::queue::in_order()};
  return in_order;
}

}  // namespace

// Any machine can have a SYCL device, so the lack of one is a failure.
const std::optional<TestDevice>& test_device() {
  static const std::optional<TestDevice> device{
      {kSyclDevice, on(queue()), queue().get_device().is_cpu()}};
  return device;
}

void copy_to_device(void* to, const void* from, size_t bytes) {
  queue().memcpy(to, from, bytes).wait_and_throw();
}

}  // namespace tenfold::testing
