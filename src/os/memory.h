// What the library asks the system about memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>

namespace tenfold::os {

inline constexpr size_t kHugePage = size_t{2} << 20;

// Memory for large arrays. Faulting one in 4 KiB at a time takes longer than computing it.
std::pmr::memory_resource* huge_pages();

// Whether memory is the library's to manage: the host has set no allocator, nor a default one.
inline bool uses_the_heap(const std::pmr::memory_resource* allocator) {
  return allocator == nullptr &&
         std::pmr::get_default_resource() == std::pmr::new_delete_resource();
}

// Lets the system take these pages back if it runs short. They stay usable, but may lose their
// contents. Returns false if the system cannot do that.
bool let_system_reclaim(void* pages, size_t bytes);

// Whether pages that are mapped count against a limit even when the system may take them back:
// under `ulimit -v` or `-d`, or where it does not overcommit.
bool is_mapping_limited();

// The machine's memory, if the system tells.
std::optional<int64_t> physical_bytes();

}  // namespace tenfold::os
