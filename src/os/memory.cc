#include "os/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "os/system.h"

namespace tenfold::os {
namespace {

// Each block begins a huge page, with the address of its allocation just before it. Asking glibc
// for that alignment would make it map and fault in a fresh block on every call.
class HugePages final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    if (bytes > PTRDIFF_MAX - kHugePage) throw std::bad_alloc();
    auto* whole = static_cast<std::byte*>(::operator new(bytes + kHugePage));
    std::byte* data = whole + (kHugePage - reinterpret_cast<uintptr_t>(whole) % kHugePage);
    std::memcpy(data - sizeof whole, static_cast<const void*>(&whole), sizeof whole);
    prefer_huge_pages(data, bytes / kHugePage * kHugePage);
    return data;
  }

  void do_deallocate(void* data, size_t /*bytes*/, size_t /*alignment*/) override {
    void* whole = nullptr;
    std::memcpy(static_cast<void*>(&whole), static_cast<std::byte*>(data) - sizeof whole,
                sizeof whole);
    ::operator delete(whole);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Read as the library loads, because those who ask are freeing memory, and must not allocate.
const bool never_overcommits = !overcommits();

}  // namespace

std::pmr::memory_resource* huge_pages() {
  static auto* const pages = new HugePages;  // never deleted: a tensor may outlive any static
  return pages;
}

bool let_system_reclaim(void* pages, size_t bytes) { return madvise(pages, bytes, MADV_FREE) == 0; }

bool is_mapping_limited() {
  const auto is_set = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return never_overcommits || is_set(RLIMIT_AS) || is_set(RLIMIT_DATA);
}

std::optional<int64_t> physical_bytes() {
  const int64_t pages = sysconf(_SC_PHYS_PAGES);
  if (pages <= 0) return std::nullopt;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace tenfold::os
