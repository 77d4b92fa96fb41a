#include "os/cgroup.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <fstream>
#include <string>

namespace tenfold::os {
namespace {

// A group without a quota holds "max" (version 2) or -1 (version 1).
std::optional<int> quota_in(const std::filesystem::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream both{group / "cpu.max"}) {
    both >> quota >> period;
  } else {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<int64_t>((quota - 1) / period + 1, INT_MAX));
}

}  // namespace

std::optional<int> cgroup_core_quota(const std::filesystem::path& root) {
  std::optional<int> tightest;
  std::ifstream groups{root / "proc/self/cgroup"};
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_in(mount / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace tenfold::os
