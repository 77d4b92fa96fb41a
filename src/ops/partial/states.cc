#include "ops/partial/states.h"

#include "cpu/page_cache.h"

namespace tenfold::partial {

States::States(size_t planes, int64_t outputs) : size_(outputs) {
  for (size_t i = 0; i < planes; ++i)
    planes_.emplace_back(DType::kUInt64, Dims{outputs}, cpu::page_cache());
}

States::States(Tensors columns) : size_(columns[0].size()) {
  for (Tensor& column : columns) append(std::move(column));
}

States::States(const States& other) : States(other.planes(), other.size()) { put(0, other); }

std::span<uint64_t> States::plane(size_t number) const {
  return {static_cast<uint64_t*>(planes_[number].data()), static_cast<size_t>(size_)};
}

Lanes States::from(int64_t output) const {
  Lanes lanes{};
  for (size_t i = 0; i < planes(); ++i) lanes.planes.at(i) = plane(i).data() + output;
  return lanes;
}

size_t States::held_bytes() const {
  constexpr size_t kNodeBytes = 80;
  size_t bytes = planes() * size_ * sizeof(uint64_t);
  for (const auto& [key, words] : long_sums) bytes += kNodeBytes + words.size() * sizeof(uint32_t);
  return bytes;
}

void States::append(Tensor column) {
  if (size_of(column.dtype()) == sizeof(uint64_t)) return planes_.push_back(std::move(column));
  States halves(2, size_);
  const auto* pairs = static_cast<const std::array<uint64_t, 2>*>(column.data());
  const Lanes lanes = halves.from(0);
  for (int64_t i = 0; i < size_; ++i) lanes.set(i, pairs[i]);
  for (Tensor& half : halves.planes_) planes_.push_back(std::move(half));
}

void States::put(int64_t first, const States& other) {
  for (size_t i = 0; i < planes(); ++i) std::ranges::copy(other.plane(i), plane(i).begin() + first);
  for (const auto& [key, words] : other.long_sums) long_sums[key + 2 * first] = words;
}

}  // namespace tenfold::partial
