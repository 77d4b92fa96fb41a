#include "cpu/page_cache.h"

#include <array>
#include <atomic>
#include <bit>
#include <new>

#include "os/memory.h"

namespace tenfold::cpu {
namespace {

using os::kHugePage;

constexpr size_t kLeastCachedBytes = size_t{64} << 10;

// Sizes are rounded up to one of four steps for each power of two, so that a kept block also fits
// the next call's slightly different size.
struct SizeClass {
  static constexpr size_t kCount = 256;

  static SizeClass of(size_t bytes) {
    if (bytes > kHugePage) bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    const size_t shift = std::bit_width(bytes - 1) - 3;
    return {4 * shift + ((bytes - 1) >> shift) - 4};
  }

  size_t bytes() const { return (number % 4 + 5) << (number / 4); }
  bool is_huge() const { return bytes() >= kHugePage; }
  std::pmr::memory_resource* source() const {
    return is_huge() ? os::huge_pages() : std::pmr::new_delete_resource();
  }

  size_t number;
};

// A block's address with its size class in the low bits, or zero for none. One word can be swapped
// without a lock, and a lock could be copied by a fork while it is held.
using Block = uintptr_t;

SizeClass class_of(Block block) { return {block % SizeClass::kCount}; }
void* data_of(Block block) { return reinterpret_cast<void*>(block - class_of(block).number); }

void* new_block(SizeClass size) { return size.source()->allocate(size.bytes(), SizeClass::kCount); }

void delete_block(Block block) {
  const SizeClass size = class_of(block);
  size.source()->deallocate(data_of(block), size.bytes(), SizeClass::kCount);
}

class PageCache final : public std::pmr::memory_resource {
  static constexpr size_t kSlots = 32;

  void* do_allocate(size_t bytes, size_t alignment) override {
    if (bytes < kLeastCachedBytes) return small_->allocate(bytes, alignment);
    if (bytes > PTRDIFF_MAX / 2) throw std::bad_alloc();
    const SizeClass size = SizeClass::of(bytes);
    for (std::atomic<Block>& slot : slots_) {
      Block block = slot;
      if (class_of(block).number == size.number && slot.compare_exchange_strong(block, 0)) {
        kept_bytes_ -= static_cast<int64_t>(size.bytes());
        return data_of(block);
      }
    }
    try {
      return new_block(size);
    } catch (const std::bad_alloc&) {
      clear();
      return new_block(size);
    }
  }

  void do_deallocate(void* data, size_t bytes, size_t alignment) override {
    if (bytes < kLeastCachedBytes) return small_->deallocate(data, bytes, alignment);
    const SizeClass size = SizeClass::of(bytes);
    const Block block = reinterpret_cast<Block>(data) + size.number;
    // Under a limit, a kept block could be the reason that the caller's own allocation fails.
    const bool is_limited = os::is_mapping_limited();
    if (is_limited) clear();
    if (is_limited || size.bytes() > kMostCachedBytes ||
        (size.is_huge() && !os::let_system_reclaim(data, size.bytes()))) {
      return delete_block(block);
    }
    kept_bytes_ += static_cast<int64_t>(size.bytes());
    const size_t turn = turns_++;
    replace(turn % kSlots, block);
    for (size_t age = 1; age <= kSlots && kept_bytes_ > kMostCachedBytes; ++age) {
      replace((turn + age) % kSlots, 0);
    }
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  void clear() {
    for (size_t slot = 0; slot < kSlots; ++slot) replace(slot, 0);
  }

  void replace(size_t slot, Block block) {
    const Block old = slots_[slot].exchange(block);
    if (old == 0) return;
    kept_bytes_ -= static_cast<int64_t>(class_of(old).bytes());
    delete_block(old);
  }

  std::pmr::memory_resource* small_ = std::pmr::new_delete_resource();
  std::array<std::atomic<Block>, kSlots> slots_{};  // filled in turn, so an unused block ages out
  std::atomic<size_t> turns_{0};
  std::atomic<int64_t> kept_bytes_{0};
};

}  // namespace

std::pmr::memory_resource* page_cache() {
  static auto* const cache = new PageCache;  // never deleted: a tensor may outlive any static
  return cache;
}

}  // namespace tenfold::cpu
