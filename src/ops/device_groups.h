// Finds the groups of ids or offsets that are on a device. It waits for the device, to check them.
#pragma once

#include "core/layout.h"
#include "cpu/scratch.h"
#include "tenfold/tensor.h"

namespace tenfold {

struct DeviceGroups {
  static DeviceGroups of_offsets(const Operand& offsets, int64_t length, const Context& context);
  static DeviceGroups of_ids(const Operand& ids, int64_t groups, const Context& context);

  cpu::Scratch<int64_t> starts;  // as in Groups
  std::optional<Tensor> order;   // the same, as int32 on the device
};

}  // namespace tenfold
