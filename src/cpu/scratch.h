// Working memory: arrays from the call's allocator, and blocks on the stack.
#pragma once

#include <algorithm>
#include <array>

#include "tenfold/tensor.h"

namespace tenfold::cpu {

// An array that is not initialised. Only the calling thread may make one.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(int64_t count, const Context& context)
      : buffer_(static_cast<size_t>(count) * sizeof(T), context.allocator) {}

  T* data() const { return reinterpret_cast<T*>(buffer_.data()); }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  Buffer buffer_;
};

// Loops hand each other this many items at a time, through arrays that stay in the nearest cache.
inline constexpr int64_t kBlock = 256;

template <class T>
using Block = std::array<T, kBlock>;

template <class Visit>
void for_each_block(int64_t begin, int64_t end, const Visit& visit) {
  for (; begin < end; begin += kBlock) visit(begin, std::min(kBlock, end - begin));
}

// How many steps before a random access its prefetch comes.
inline constexpr int64_t kLookAhead = 32;

}  // namespace tenfold::cpu
