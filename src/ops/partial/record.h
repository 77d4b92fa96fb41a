// The envelope of a saved Partial: a signature, a version, little-endian numbers and a checksum.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace tenfold::partial {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kVersion = 2;

[[noreturn]] void refuse_damaged(const char* problem);

class RecordWriter {
 public:
  explicit RecordWriter(size_t expected_bytes);

  template <class T>
  void put(const T& value) {
    static_assert(sizeof(T) % sizeof(uint64_t) == 0);
    put_bytes(std::as_bytes(std::span(&value, 1)));
  }
  void put_bytes(std::span<const std::byte> bytes);

  std::vector<std::byte> sealed();

 private:
  std::vector<std::byte> bytes_;
};

// It borrows the bytes.
class RecordReader {
 public:
  // Throws unless the envelope is whole.
  explicit RecordReader(std::span<const std::byte> saved);

  template <class T>
  T take() {
    T value;
    take_bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  void take_bytes(std::span<std::byte> to);
  uint64_t take_at_most(uint64_t most);
  // As many words as its first says that it has.
  std::vector<uint32_t> take_long_sum();

  // Throws unless so many things of this size are left.
  void expect(uint64_t count, size_t bytes) const;

  uint64_t version() const { return version_; }
  bool is_done() const { return rest_.empty(); }

 private:
  std::span<const std::byte> rest_;
  uint64_t version_;
};

}  // namespace tenfold::partial
