#include "guarded_bytes.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace tenfold::testing {

GuardedBytes::GuardedBytes(size_t bytes, Edge edge, size_t gap) : bytes_(bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t usable = ((bytes + gap) / page + 1) * page;
  mapped_ = usable + 2 * page;
  void* mapping = mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_ = static_cast<std::byte*>(mapping);
  if (mapping == MAP_FAILED || mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE) != 0) {
    throw std::bad_alloc();
  }
  data_ = mapping_ + page + (edge == Edge::kStart ? gap : usable - gap - bytes);
}

GuardedBytes::~GuardedBytes() { munmap(mapping_, mapped_); }

}  // namespace tenfold::testing
