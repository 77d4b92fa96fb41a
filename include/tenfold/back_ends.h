// Which kinds of device this build can read data on, be there one or not.
#pragma once

#include "tenfold/view.h"

namespace tenfold {

bool has_back_end(DeviceType type);

// Throws if there is none, and says how to get a build that has.
void require_back_end(DeviceType type);

}  // namespace tenfold
