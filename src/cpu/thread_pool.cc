#include "cpu/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cpu/copy.h"
#include "os/threads.h"

namespace tenfold::cpu {
namespace {

// Waking a thread costs more than a reduction in cache, so threads spin for this long before they
// sleep.
constexpr auto kSpinTime = std::chrono::microseconds(100);

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Lets threads wait for a condition on atomics, with no system call while they are quick.
class Signal {
 public:
  template <class Ready>
  void wait(const Ready& ready) {
    if (ready()) return;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    // The thread that we wait for may need this core, so yield to it. A yield takes as long as a
    // small task, though, so spin for longer before the first.
    int turns = 512;
    do {
      for (; turns > 0; --turns) {
        if (ready()) return;
        relax();
      }
      std::this_thread::yield();
      turns = 64;
    } while (std::chrono::steady_clock::now() < deadline);

    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, ready);
    --sleepers_;
  }

  // Call after the condition has changed.
  void notify(int threads) {
    if (sleepers_ == 0) return;
    { const std::lock_guard lock(mutex_); }
    for (int i = 0; i < threads; ++i) wake_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<int> sleepers_{0};
};

// The threads of one process. Never destroyed, so that nothing has to be joined at exit.
class Crew {
 public:
  // Returns false, having done nothing, if another caller has the crew.
  bool try_run(int count, void (*task)(void*, int), void* closure) {
    if (busy_.exchange(true)) return false;
    hire(count - 1);
    const uint64_t all_finished = (handed_out_ += count - 1);
    task_ = task;
    closure_.store(closure, std::memory_order_relaxed);
    unclaimed_ = count - 1;
    work_.notify(count - 1);
    task(closure, 0);
    const auto is_done = [&] { return finished_ == all_finished; };
    if (!is_done()) help();  // no need to wait for a thread that is slow to wake
    done_.wait(is_done);
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void help() {
    for (int index = unclaimed_; index > 0;) {
      // Fetch the start of the closure from the caller's core while the task is being claimed.
      const auto start = reinterpret_cast<uintptr_t>(closure_.load(std::memory_order_relaxed));
      __builtin_prefetch(reinterpret_cast<const void*>(start));
      __builtin_prefetch(reinterpret_cast<const void*>(start + kCacheLine));
      if (!unclaimed_.compare_exchange_weak(index, index - 1)) continue;
      task_(closure_, index);
      ++finished_;
      done_.notify(1);
      index = unclaimed_;
    }
  }

  [[noreturn]] void serve() {
    while (true) {
      work_.wait([this] { return unclaimed_ > 0; });
      help();
    }
  }

  // If the system has no more threads to give, those we have will do the work.
  void hire(int threads) {
    const auto run = [](void* crew) { static_cast<Crew*>(crew)->serve(); };
    while (threads_ < threads && os::start_background_thread(run, this)) ++threads_;
  }

  // Moving a cache line between cores takes as long as adding a few KiB. So there is a line each
  // for what only the caller uses, what it writes for the crew, and what the crew writes for it.
  alignas(kCacheLine) std::atomic<bool> busy_{false};
  int threads_ = 0;
  uint64_t handed_out_ = 0;  // tasks, in all runs so far

  alignas(kCacheLine) void (*task_)(void*, int) = nullptr;
  std::atomic<void*> closure_{nullptr};
  std::atomic<int> unclaimed_{0};

  alignas(kCacheLine) std::atomic<uint64_t> finished_{0};

  alignas(kCacheLine) Signal work_;
  Signal done_;
};

std::atomic<Crew*> current_crew{nullptr};

// A child has none of the threads, and may have inherited a held lock: it starts afresh.
const bool survives_fork = os::on_fork_in_child([] { current_crew = nullptr; });

Crew* crew() {
  Crew* existing = current_crew;
  if (existing != nullptr || !survives_fork) return existing;
  Crew* fresh = new (std::nothrow) Crew;
  if (current_crew.compare_exchange_strong(existing, fresh)) return fresh;
  delete fresh;
  return existing;
}

std::atomic<std::chrono::steady_clock::time_point> last_wanted;

class Pool final : public Executor {
 public:
  int concurrency() const override { return get_num_threads(); }

  void run(int count, void (*task)(void*, int), void* closure) override {
    Crew* helpers = count > 1 ? crew() : nullptr;
    if (helpers != nullptr && helpers->try_run(count, task, closure)) {
      last_wanted.store(std::chrono::steady_clock::now(), std::memory_order_relaxed);
      return;
    }
    for (int i = 0; i < count; ++i) task(closure, i);
  }
};

}  // namespace

bool pool_is_in_demand() {
  const auto now = std::chrono::steady_clock::now();
  return now - last_wanted.exchange(now, std::memory_order_relaxed) < 2 * kSpinTime;
}

Executor& thread_pool() {
  static Pool pool;
  return pool;
}

}  // namespace tenfold::cpu
