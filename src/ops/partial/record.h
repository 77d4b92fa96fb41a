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

template <class T>
concept Storable = std::is_trivially_copyable_v<T> && sizeof(T) % sizeof(uint64_t) == 0;

// An exact norm is saved as version 2, and all else as version 1, which any release can load.
inline constexpr uint64_t kExactNormVersion = 2;

[[noreturn]] void refuse_damaged(const char* problem);

class RecordWriter {
 public:
  explicit RecordWriter(uint64_t version);

  template <Storable T>
  void put(const T& value) {
    put_words(std::bit_cast<std::array<uint32_t, sizeof(T) / sizeof(uint32_t)>>(value));
  }
  void put_words(std::span<const uint32_t> words);

  std::vector<std::byte> sealed();

 private:
  std::vector<uint32_t> words_;
};

class RecordReader {
 public:
  // Throws unless the envelope is whole.
  explicit RecordReader(std::span<const std::byte> saved);
  RecordReader(const RecordReader&) = delete;

  template <Storable T>
  T take() {
    T value;
    std::memcpy(static_cast<void*>(&value), take_bytes(sizeof(T)), sizeof(T));
    return value;
  }
  uint64_t take_at_most(uint64_t most);

  uint64_t version() const { return version_; }

  // The words that have not been taken. A caller may drop some from the front.
  std::span<const uint32_t>& rest() { return rest_; }

 private:
  const void* take_bytes(size_t bytes);

  std::vector<uint32_t> words_;
  std::span<const uint32_t> rest_;
  uint64_t version_;
};

}  // namespace tenfold::partial
