#include "torch_threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

#include "tenfold/error.h"

namespace tenfold::python {
namespace {

// Both return 0 on success.
using RangeTask = void (*)(int64_t begin, int64_t end, void* closure);
using ParallelFor = int32_t (*)(int64_t begin, int64_t end, int64_t grain, RangeTask, void*);
using GetNumThreads = int32_t (*)(uint32_t* threads);

// Calls read these without the GIL.
std::atomic<ParallelFor> torch_parallel_for{nullptr};
std::atomic<GetNumThreads> torch_get_num_threads{nullptr};

// Whether this process is a forked child, even if the fork came before this module was loaded.
// Linux records that as PF_FORKNOEXEC, in the ninth field of the status line. Elsewhere the answer
// is no, which does no harm: only GNU's OpenMP hangs after a fork.
bool was_forked() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));  // the second is a name in brackets
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

int thread_limit() {
  const int ours = get_num_threads();
  const GetNumThreads get = torch_get_num_threads;
  uint32_t theirs = 0;
  if (get == nullptr || get(&theirs) != 0) return ours;
  return static_cast<int>(std::clamp<uint32_t>(theirs, 1, ours));
}

class TorchThreads final : public Executor {
 public:
  int concurrency() const override { return thread_limit(); }

  void run(int count, void (*task)(void*, int), void* closure) override {
    auto run_range = [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) task(closure, static_cast<int>(index));
    };
    const RangeTask call = [](int64_t begin, int64_t end, void* range) {
      (*static_cast<decltype(run_range)*>(range))(begin, end);
    };
    if (torch_parallel_for.load()(0, count, 1, call, &run_range) != 0) {
      throw Error(ErrorCode::kDeviceFailure, "torch could not run its threads");
    }
  }
} torch_threads;

}  // namespace

void find_torch_threads(const char* path) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  torch_get_num_threads = reinterpret_cast<GetNumThreads>(dlsym(library, "torch_get_num_threads"));

  // In a child, GNU OpenMP waits for ever for the parent's threads.
  const auto forget = [] { torch_parallel_for = nullptr; };
  if (was_forked() || pthread_atfork(nullptr, nullptr, forget) != 0) return;
  torch_parallel_for = reinterpret_cast<ParallelFor>(dlsym(library, "torch_parallel_for"));
}

Context torch_context() {
  if (torch_parallel_for == nullptr) return {.threads = thread_limit()};
  return {.executor = &torch_threads};
}

}  // namespace tenfold::python
