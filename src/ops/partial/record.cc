#include "ops/partial/record.h"

#include <string>

#include "tenfold/hash.h"

namespace tenfold::partial {
namespace {

constexpr auto kSignature =
    std::bit_cast<uint64_t>(std::array{'t', 'f', 'p', 'a', 'r', 't', '\r', '\n'});

uint64_t checksum_of(std::span<const std::byte> bytes) {
  const Dims shape{std::ssize(bytes)};
  return hash_tensor({bytes.data(), DType::kUInt8, shape}, {}, HashMode::kOrdered).item<uint64_t>();
}

}  // namespace

void refuse_damaged(const char* problem) {
  throw Error(ErrorCode::kInvalidValue,
              std::string("saved: expected the bytes of a saved Partial, but ") + problem);
}

RecordWriter::RecordWriter(size_t expected_bytes) {
  bytes_.reserve(expected_bytes);
  put(kSignature);
  put(kVersion);
}

void RecordWriter::put_bytes(std::span<const std::byte> bytes) {
  bytes_.resize(bytes_.size() + bytes.size());
  std::ranges::copy(bytes, bytes_.end() - std::ssize(bytes));
}

std::vector<std::byte> RecordWriter::sealed() {
  put(checksum_of(bytes_));
  return std::move(bytes_);
}

RecordReader::RecordReader(std::span<const std::byte> saved) : rest_(saved) {
  if (take<uint64_t>() != kSignature) refuse_damaged("they lack its signature");
  version_ = take<uint64_t>();
  if (version_ < 1 || version_ > kVersion) {
    throw Error(ErrorCode::kInvalidValue,
                "saved: expected a Partial of format version 1 or 2, got version " +
                    std::to_string(version_));
  }
  uint64_t checksum = 0;
  expect(1, sizeof(checksum));
  std::memcpy(&checksum, saved.last(sizeof(checksum)).data(), sizeof(checksum));
  if (checksum != checksum_of(saved.first(saved.size() - sizeof(checksum)))) {
    refuse_damaged("their checksum shows that they were cut short or changed");
  }
  rest_ = rest_.first(rest_.size() - sizeof(checksum));
}

uint64_t RecordReader::take_at_most(uint64_t most) {
  const auto number = take<uint64_t>();
  if (number > most) refuse_damaged("a number in them is out of range");
  return number;
}

std::vector<uint32_t> RecordReader::take_long_sum() {
  const auto head = take<uint32_t>();
  const uint32_t count = head >> 16;
  if (count > rest_.size() / sizeof(uint32_t)) refuse_damaged("a sum in them is malformed");
  std::vector<uint32_t> words(1 + count, head);
  take_bytes(std::as_writable_bytes(std::span(words).subspan(1)));
  return words;
}

void RecordReader::expect(uint64_t count, size_t bytes) const {
  if (count > rest_.size() / bytes) refuse_damaged("they end early");
}

void RecordReader::take_bytes(std::span<std::byte> to) {
  expect(to.size(), 1);
  std::ranges::copy(rest_.first(to.size()), to.begin());
  rest_ = rest_.subspan(to.size());
}

}  // namespace tenfold::partial
