// How many threads a call may use.
#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string>
#include <utility>

#include "os/system.h"
#include "tenfold/context.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

std::atomic<int> thread_count{0};  // 0 until it is first read or set
thread_local int own_limit = 0;

// 0 if it is unset or no positive number. OpenMP allows a list, whose first entry counts.
int from_variable(const char* name) {
  const char* value = std::getenv(name);
  std::string_view text = value != nullptr ? value : "";
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text = text.substr(0, text.find_first_of(", "));
  int threads = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), threads);
  return parsed.ptr == text.data() + text.size() ? std::max(threads, 0) : 0;
}

int default_threads() {
  int threads = from_variable("TENFOLD_NUM_THREADS");
  if (threads == 0) threads = from_variable("OMP_NUM_THREADS");
  if (threads == 0) threads = os::usable_cores();
  return std::clamp(threads, 1, kMaxThreads);
}

}  // namespace

int get_num_threads() {
  int threads = thread_count.load(std::memory_order_relaxed);
  if (threads == 0) {
    const int chosen = default_threads();
    if (thread_count.compare_exchange_strong(threads, chosen)) threads = chosen;
  }
  return own_limit > 0 ? std::min(threads, own_limit) : threads;
}

int detail::limit_own_threads(int threads) { return std::exchange(own_limit, threads); }

void set_num_threads(int threads) {
  if (threads < 1 || threads > kMaxThreads) {
    throw Error(ErrorCode::kInvalidValue, "threads: expected 1 to " + std::to_string(kMaxThreads) +
                                              ", got " + std::to_string(threads));
  }
  thread_count = threads;
}

}  // namespace tenfold
