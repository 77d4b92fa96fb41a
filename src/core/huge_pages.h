// Memory for large arrays. Faulting one in 4 KiB at a time takes longer than computing it.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <new>

namespace tenfold {

inline constexpr size_t kHugePage = size_t{2} << 20;

// Each block begins a huge page, with the address of its allocation just before it. Asking glibc
// for that alignment would make it map and fault in a fresh block on every call.
class HugePages final : public std::pmr::memory_resource {
  void* do_allocate(size_t bytes, size_t /*alignment*/) override {
    if (bytes > PTRDIFF_MAX - kHugePage) throw std::bad_alloc();
    auto* whole = static_cast<std::byte*>(::operator new(bytes + kHugePage));
    std::byte* data = whole + (kHugePage - reinterpret_cast<uintptr_t>(whole) % kHugePage);
    std::memcpy(data - sizeof whole, static_cast<const void*>(&whole), sizeof whole);
#ifdef MADV_HUGEPAGE
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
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

inline std::pmr::memory_resource* huge_pages() {
  static auto* const pages = new HugePages;  // never deleted: a tensor may outlive any static
  return pages;
}

// Whether memory is the library's to manage: the host has set no allocator, nor a default one.
inline bool uses_the_heap(const std::pmr::memory_resource* allocator) {
  return allocator == nullptr &&
         std::pmr::get_default_resource() == std::pmr::new_delete_resource();
}

}  // namespace tenfold
