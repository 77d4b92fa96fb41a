// Calls on a SYCL device. This header needs SYCL's, so tenfold.h leaves it out.
#pragma once

#include <sycl/sycl.hpp>

#include "tenfold/tenfold.h"

namespace tenfold {

// Marks a view of USM memory. The queue says which device that is.
inline constexpr Device kSyclDevice{DeviceType::kSycl};

// The queue may be in order or not. It must last as long as the context.
inline Context on(sycl::queue& queue) { return {.stream = &queue}; }

}  // namespace tenfold
