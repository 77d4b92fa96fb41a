#include "cpu/unique/groups.h"

#include "cpu/copy.h"

namespace tenfold::cpu {

Dims stacked(int64_t count, const Dims& slice_shape) {
  Dims shape{count};
  for (const int64_t size : slice_shape) shape.push_back(size);
  return shape;
}

void gather_items(const ItemKeys& items, const int64_t* positions, int64_t count, std::byte* to) {
  const auto copy = [=, from = items.data](auto bytes) {
    for (int64_t i = 0; i < std::min(count, kLookAhead); ++i)
      __builtin_prefetch(from + positions[i] * bytes);
    for (int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(from + positions[std::min(i + kLookAhead, count - 1)] * bytes);
      std::memcpy(to + i * bytes, from + positions[i] * bytes, bytes);
    }
  };
  const auto bytes = static_cast<size_t>(items.format.item_bytes);
  if (std::has_single_bit(bytes) && bytes <= 16) {
    with_element_size(static_cast<int>(bytes), copy);
  } else {
    copy(bytes);
  }
}

void Groups::allocate(int64_t groups) {
  count = groups;
  std::pmr::memory_resource* allocator = team_.context.allocator;
  const int64_t length = request_.padded ? items_.count : groups;
  if (request_.values) {
    pad(values.emplace(*request_.values, stacked(length, request_.slice_shape), allocator));
  }
  if (request_.first) first.emplace(DType::kInt64, Dims{groups}, allocator);
  if (request_.counts) {
    pad(counts.emplace(request_.padded ? DType::kInt32 : DType::kInt64, Dims{length}, allocator));
  }
  if (request_.inverse) inverse.emplace(DType::kInt64, *request_.inverse, allocator);
  if (request_.positions) positions.emplace(DType::kInt32, Dims{items_.count}, allocator);
}

void Groups::pad(Tensor& tensor) const {
  if (!request_.padded) return;
  const int64_t size = size_of(tensor.dtype());
  std::byte* padding = static_cast<std::byte*>(tensor.data()) + count * size;
  team_.share(items_.count - count, [&](int64_t begin, int64_t end) {
    std::fill(padding + begin * size, padding + end * size, std::byte{0});
  });
}

void Groups::put(int64_t first_group, const GroupBlock& block) {
  const int64_t size = block.count;
  const KeyFormat format = items_.format;
  if (values && decodes_keys()) {
    with_bits(format, [&]<class Bits>(Bits /*zero*/) {
      std::transform(block.keys.data(), block.keys.data() + size,
                     data_of<Bits>(values) + first_group,
                     [format](uint64_t key) { return format.integer_key(static_cast<Bits>(key)); });
    });
  } else if (values) {
    gather_items(items_, block.first.data(), size,
                 data_of<std::byte>(values) + first_group * format.item_bytes);
  }
  if (first) std::copy_n(block.first.data(), size, data_of<int64_t>(first) + first_group);
  if (counts && request_.padded) {
    std::copy_n(block.sizes.data(), size, data_of<int32_t>(counts) + first_group);
  } else if (counts) {
    std::copy_n(block.sizes.data(), size, data_of<int64_t>(counts) + first_group);
  }
}

}  // namespace tenfold::cpu
