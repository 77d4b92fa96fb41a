// Where and with what a call runs.
#pragma once

#include <memory_resource>
#include <string_view>

namespace tenfold {

// The host's thread pool, for programs that do not want a second one.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual int concurrency() const = 0;

  // Calls task(closure, i) once for each i in [0, count), in any order and on any threads, and
  // returns when all have ended. Tasks neither throw nor wait for each other.
  virtual void run(int count, void (*task)(void* closure, int index), void* closure) = 0;
};

struct Context {
  int threads = 0;  // at most this many; 0 means the executor's concurrency or get_num_threads()
  Executor* executor = nullptr;
  // Used on the calling thread only. For data on a device it must give that device's memory, in
  // the stream's order: memory comes back while work that uses it is still queued.
  std::pmr::memory_resource* allocator = nullptr;
  std::string_view isa = {};  // caps the instruction set, as TENFOLD_ISA does
  void* stream = nullptr;     // for data on a device: a cudaStream_t, or a sycl::queue's address
};

inline constexpr int kMaxThreads = 1024;

// The default is TENFOLD_NUM_THREADS, else OMP_NUM_THREADS, else the cores this process may use.
int get_num_threads();
void set_num_threads(int threads);

namespace detail {
// For the bindings: get_num_threads() is then at most this on the calling thread, or with 0 as
// before. Returns the last such limit.
int limit_own_threads(int threads);
}  // namespace detail

// The instruction set that calls with this context use: "baseline", "avx2", "avx512" or "neon".
std::string_view active_isa(const Context& context = {});

}  // namespace tenfold
