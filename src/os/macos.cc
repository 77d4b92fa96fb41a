#include <sys/sysctl.h>

#include <thread>

#include "os/system.h"

namespace tenfold::os {

// The performance cores. A task on an efficiency core would keep all the others waiting.
int usable_cores() {
  int cores = 0;
  size_t size = sizeof cores;
  const bool is_known = sysctlbyname("hw.perflevel0.logicalcpu", &cores, &size, nullptr, 0) == 0;
  return is_known ? cores : static_cast<int>(std::thread::hardware_concurrency());
}

// macOS on Arm has one size of page.
void prefer_huge_pages(void* /*pages*/, size_t /*bytes*/) {}

bool overcommits() { return true; }

}  // namespace tenfold::os
