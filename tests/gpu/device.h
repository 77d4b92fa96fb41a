// What the suite needs from a layer. Each has a source file that defines these.
#pragma once

#include <optional>

#include "tenfold/tenfold.h"

namespace tenfold::testing {

struct TestDevice {
  Device device;
  Context context;
  bool reads_host_memory;  // then inputs can stay beside their guard pages
};

// None if the machine has none.
const std::optional<TestDevice>& test_device();

// It waits.
void copy_to_device(void* to, const void* from, size_t bytes);

}  // namespace tenfold::testing
