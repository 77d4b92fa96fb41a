// Memory beside an unreadable page, where a stray read or write is a crash.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenfold::testing {

enum class Edge : uint8_t { kStart, kEnd };

class GuardedBytes {
 public:
  // The page is `gap` bytes from that edge.
  GuardedBytes(size_t bytes, Edge edge, size_t gap = 0);
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;
  ~GuardedBytes();

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }

 private:
  std::byte* mapping_;
  size_t mapped_;
  std::byte* data_;
  size_t bytes_;
};

}  // namespace tenfold::testing
