#include "mapping.h"

#include <nanobind/ndarray.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace tenfold::python {
namespace {

namespace nb = nanobind;

// A signal handler may not take a mutex. It can wait for this lock, since the thread that holds it
// reads no file meanwhile, and so is never the thread that faults.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) {
    }
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

struct Registry {
  SpinLock lock;
  std::map<char*, size_t, std::greater<>> sizes;  // of each mapping, by its start
  std::atomic<int64_t> faults = 0;
  int guards = 0;  // the GIL protects this, and `previous`
  struct sigaction previous {};
};

// Never destroyed, since Python may free an array after static destructors have run.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

class Mapping {
 public:
  Mapping(int descriptor, size_t size)
      : start_(static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0))),
        size_(size) {
    if (start_ == MAP_FAILED) {
      PyErr_SetFromErrno(PyExc_OSError);
      throw nb::python_error();
    }
    const std::scoped_lock lock(registry().lock);
    registry().sizes[start_] = size;
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    const std::scoped_lock lock(registry().lock);
    registry().sizes.erase(start_);
    munmap(start_, size_);
  }

  const void* start() const { return start_; }

 private:
  char* start_;
  size_t size_;
};

nb::ndarray<nb::numpy, const uint8_t> map_file(int descriptor, size_t size) {
  auto mapping = std::make_unique<Mapping>(descriptor, size);
  const nb::capsule owner(mapping.get(),
                          [](void* held) noexcept { delete static_cast<Mapping*>(held); });
  return {mapping.release()->start(), {size}, owner};
}

bool replace_with_zeros(char* address) {
  const std::scoped_lock lock(registry().lock);
  const auto found = registry().sizes.lower_bound(address);
  if (found == registry().sizes.end()) return false;
  const auto [start, size] = *found;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  return address < start + size && mmap(start, size, PROT_READ, kFlags, -1, 0) != MAP_FAILED;
}

void on_bus_error(int number, siginfo_t* info, void* /*context*/) {
  // Systems give such a fault different codes, so its address decides.
  if (info->si_code != SI_USER && replace_with_zeros(static_cast<char*>(info->si_addr))) {
    ++registry().faults;
    return;
  }
  sigaction(number, &registry().previous, nullptr);
  static_cast<void>(raise(number));
}

// Until the matching end_guard, a file that can no longer be read reads as zeros. Both return the
// number of such faults so far. If it has risen, the caller must discard what it computed.
int64_t begin_guard() {
  if (registry().guards++ == 0) {
    struct sigaction action {};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &registry().previous);
  }
  return registry().faults;
}

int64_t end_guard() {
  if (--registry().guards == 0) sigaction(SIGBUS, &registry().previous, nullptr);
  return registry().faults;
}

}  // namespace

void add_mapping(nb::module_& module) {
  module.def("map_file", map_file);
  module.def("begin_guard", begin_guard);
  module.def("end_guard", end_guard);
}

}  // namespace tenfold::python
