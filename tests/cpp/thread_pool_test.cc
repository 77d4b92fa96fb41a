#include "cpu/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

namespace tenfold::cpu {
namespace {

bool runs_each_task_once(int count) {
  std::vector<int> runs(count);
  thread_pool().run(
      count, [](void* closure, int i) { ++static_cast<int*>(closure)[i]; }, runs.data());
  return runs == std::vector<int>(count, 1);
}

// Each task waits for all the others, which only works if they run at the same time.
bool runs_in_parallel() {
  static constexpr int kTasks = 3;
  struct Meeting {
    std::atomic<int> arrived{0};
    std::atomic<bool> gave_up{false};
  } meeting;
  const auto meet = [](void* closure, int /*index*/) {
    auto& shared = *static_cast<Meeting*>(closure);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    for (++shared.arrived; shared.arrived < kTasks && !shared.gave_up; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) shared.gave_up = true;
    }
  };
  thread_pool().run(kTasks, meet, &meeting);
  return !meeting.gave_up;
}

TEST(ThreadPool, IsInDemandOnlyWhileCallsFollowEachOther) {
  pool_is_in_demand();
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_FALSE(pool_is_in_demand());
  // The system may hold any one pair of calls apart.
  bool was_in_demand = false;
  for (int i = 0; i < 1000 && !was_in_demand; ++i) was_in_demand = pool_is_in_demand();
  EXPECT_TRUE(was_in_demand);
}

TEST(ThreadPool, ServesManyCallersAtOnce) {
  std::atomic<int> failures{0};
  std::vector<std::thread> callers(6);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int i = 0; i < 2000; ++i) failures += runs_each_task_once(1 + i % 9) ? 0 : 1;
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPool, WakesThreadsThatHaveGoneToSleep) {
  for (int i = 0; i < 20; ++i) {
    ASSERT_TRUE(runs_in_parallel());
    std::this_thread::sleep_for(std::chrono::microseconds(30 * i));
  }
}

TEST(ThreadPool, HasThreadsInAChildForkedWhileItIsBusy) {
  // A child would inherit the locks that the address sanitizer holds while it allocates or starts a
  // thread. So every thread is running before the first fork, and none allocates.
  ASSERT_TRUE(runs_in_parallel());
  std::atomic<bool> is_busy{false};
  std::atomic<bool> stop{false};
  std::thread busy([&] {
    const auto nothing = [](void* /*closure*/, int /*index*/) {};
    for (; !stop; is_busy = true) thread_pool().run(3, nothing, nullptr);
  });
  while (!is_busy) std::this_thread::yield();
  for (int i = 0; i < 10; ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(runs_in_parallel() ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  stop = true;
  busy.join();
}

}  // namespace
}  // namespace tenfold::cpu
