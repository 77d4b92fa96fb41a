#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "os/cgroup.h"
#include "os/system.h"

namespace tenfold::os {

// Those of the affinity mask, within the container's quota.
int usable_cores() {
  int cores = static_cast<int>(std::thread::hardware_concurrency());
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) == 0) cores = CPU_COUNT(&mask);
  return std::min(cores, cgroup_core_quota().value_or(cores));
}

void prefer_huge_pages(void* pages, size_t bytes) { madvise(pages, bytes, MADV_HUGEPAGE); }

bool overcommits() { return std::ifstream("/proc/sys/vm/overcommit_memory").get() != '2'; }

}  // namespace tenfold::os
