#include "ops/partial/record.h"

#include <string>

#include "tenfold/hash.h"

namespace tenfold::partial {
namespace {

constexpr auto kSignature =
    std::bit_cast<uint64_t>(std::array{'t', 'f', 'p', 'a', 'r', 't', '\r', '\n'});

uint64_t checksum_of(std::span<const uint32_t> words) {
  const Dims shape{static_cast<int64_t>(words.size_bytes())};
  return hash_tensor({words.data(), DType::kUInt8, shape}, {}, HashMode::kOrdered).item<uint64_t>();
}

}  // namespace

void refuse_damaged(const char* problem) {
  throw Error(ErrorCode::kInvalidValue,
              std::string("saved: expected the bytes of a saved Partial, but ") + problem);
}

RecordWriter::RecordWriter(uint64_t version) {
  put(kSignature);
  put(version);
}

void RecordWriter::put_words(std::span<const uint32_t> words) {
  for (const uint32_t word : words) words_.push_back(word);
}

std::vector<std::byte> RecordWriter::sealed() {
  put(checksum_of(words_));
  const std::span<const std::byte> bytes = std::as_bytes(std::span(words_));
  return {bytes.begin(), bytes.end()};
}

RecordReader::RecordReader(std::span<const std::byte> saved)
    : words_(saved.size() / sizeof(uint32_t)), rest_(words_) {
  if (!words_.empty()) std::memcpy(words_.data(), saved.data(), rest_.size_bytes());
  if (take<uint64_t>() != kSignature) refuse_damaged("they lack its signature");
  version_ = take<uint64_t>();
  if (version_ < 1 || version_ > kExactNormVersion) {
    throw Error(ErrorCode::kInvalidValue,
                "saved: expected a Partial of format version 1 or 2, got version " +
                    std::to_string(version_));
  }
  if (rest_.size() < 2 || saved.size() % sizeof(uint32_t) != 0) refuse_damaged("they end early");
  uint64_t checksum = 0;
  std::memcpy(&checksum, rest_.last(2).data(), sizeof(checksum));
  if (checksum != checksum_of(std::span(words_).first(words_.size() - 2))) {
    refuse_damaged("their checksum shows that they were cut short or changed");
  }
  rest_ = rest_.first(rest_.size() - 2);
}

uint64_t RecordReader::take_at_most(uint64_t most) {
  const auto number = take<uint64_t>();
  if (number > most) refuse_damaged("a number in them is out of range");
  return number;
}

const void* RecordReader::take_bytes(size_t bytes) {
  if (rest_.size_bytes() < bytes) refuse_damaged("they end early");
  const void* first = rest_.data();
  rest_ = rest_.subspan(bytes / sizeof(uint32_t));
  return first;
}

}  // namespace tenfold::partial
