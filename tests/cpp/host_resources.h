// An allocator and an executor that watch how a call uses them.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <thread>

#include "tenfold/reduce.h"

namespace tenfold::testing {

// Hands out dirty memory, to the thread that made it only, and can be told to run out.
class CountingAllocator final : public std::pmr::memory_resource {
 public:
  int64_t held = 0;
  int64_t peak = 0;
  int64_t allocations_left = INT64_MAX;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    EXPECT_EQ(std::this_thread::get_id(), owner_);
    if (allocations_left-- <= 0) throw std::bad_alloc();
    peak = std::max(peak, held += static_cast<int64_t>(bytes));
    return std::memset(std::pmr::new_delete_resource()->allocate(bytes, alignment), 0xA5, bytes);
  }
  void do_deallocate(void* data, size_t bytes, size_t alignment) override {
    held -= static_cast<int64_t>(bytes);
    std::pmr::new_delete_resource()->deallocate(data, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::thread::id owner_ = std::this_thread::get_id();
};

// Never frees, and has exactly so many bytes, which begin at the worst address.
class BumpAllocator final : public std::pmr::memory_resource {
 public:
  explicit BumpAllocator(size_t bytes) : left_(bytes) {}

  size_t left() const { return left_; }

 private:
  // The memory is the heap's, so that a sanitizer sees the end of each block.
  void* do_allocate(size_t bytes, size_t alignment) override {
    const size_t taken = -next_ % alignment + std::max<size_t>(bytes, 1);
    if (taken > left_) throw std::bad_alloc();
    left_ -= taken;
    next_ += taken;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* data, size_t bytes, size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(data, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  size_t left_;
  size_t next_ = 1;
};

// Runs the tasks on the calling thread, last first.
struct SerialExecutor : Executor {
  int concurrency() const override { return 5; }
  void run(int count, void (*task)(void*, int), void* closure) override {
    widest = std::max(widest, count);
    for (int i = count; i > 0; --i) task(closure, i - 1);
  }
  int widest = 0;
};

inline void reduce_on_the_heap(Op op, const View& x, std::span<const MutableView> outs,
                               const Options& options, Context context) {
  reduce_into(op, x, outs, options, context);
}

// The same with no more memory than scratch_size() asks for.
inline void reduce_in_workspace(Op op, const View& x, std::span<const MutableView> outs,
                                const Options& options, Context context) {
  BumpAllocator workspace(scratch_size(op, x, options, context));
  context.allocator = &workspace;
  reduce_into(op, x, outs, options, context);
}

}  // namespace tenfold::testing
