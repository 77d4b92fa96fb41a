// The CPU quota that a container puts on this process.
#pragma once

#include <filesystem>
#include <optional>

namespace tenfold::os {

// In cores, rounded up: the tightest quota of the process's cgroup (v1 or v2) and those above it.
std::optional<int> cgroup_core_quota(const std::filesystem::path& root = "/");

}  // namespace tenfold::os
