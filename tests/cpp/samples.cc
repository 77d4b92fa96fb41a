#include "samples.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/fingerprint.h"
#include "core/float_format.h"

namespace tenfold::testing {
namespace {

uint64_t random_float(DType dtype, Values values, Random& random) {
  const FloatFormat format(dtype);
  const uint64_t bits = random();
  const uint64_t sign = bits & (format.magnitude_mask + 1);
  const uint64_t fraction = bits & ((uint64_t{1} << format.fraction_bits) - 1);
  const uint64_t dice = random() % 64;
  if (values != Values::kNearOne && dice < 8) return sign;
  if (values != Values::kNearOne && dice < 16) return sign | random() % format.top;
  if (values == Values::kAnyBits && dice == 16)
    return sign | format.top | (fraction >> (bits & 63));
  return sign | (format.bias - dice % 2) << format.fraction_bits | fraction;
}

uint64_t random_integer(DType dtype, Values values, Random& random) {
  const uint64_t bits = random();
  if (dtype == DType::kBool) {  // mostly true, mostly false, or any byte
    return values == Values::kAnyBits ? bits & 0x81
                                      : (bits % 32 != 0) == (values == Values::kNearOne);
  }
  if (values == Values::kNearOne) return bits | 1;  // even factors would soon wrap a product to 0
  return random() % 8 == 0 ? 0 : bits;
}

}  // namespace

Dims axes_in(unsigned subset, size_t rank) {
  Dims axes;
  for (size_t axis = 0; axis < rank; ++axis) {
    if ((subset >> axis & 1) != 0) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

int64_t count_of(const Sizes& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

bool accepts(Op op, DType dtype) {
  return op != Op::kLogSumExp || kind_of(dtype) != Kind::kComplex;
}

void fill_randomly(std::span<std::byte> bytes, DType dtype, Values values, Random& random) {
  const DType part = real_of(dtype);
  const size_t size = size_of(part);
  for (size_t at = 0; at + size <= bytes.size(); at += size) {
    const uint64_t bits = is_inexact(dtype) ? random_float(part, values, random)
                                            : random_integer(dtype, values, random);
    std::memcpy(&bytes[at], &bits, size);
  }
}

Storage::Storage(DType dtype, int64_t count, Values values, Random& random, int misalignment)
    : GuardedBytes(count * size_of(dtype), Edge::kEnd, misalignment) {
  fill_randomly({data(), bytes()}, dtype, values, random);
}

Layout Layout::contiguous(Sizes shape) {
  Sizes strides(shape.size());
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0; stride *= shape[i]) strides[i] = stride;
  return {std::move(shape), std::move(strides), 0, stride};
}

Layout Layout::permuted(const Sizes& order) const {
  Layout result{{}, {}, offset, stored};
  for (const int64_t axis : order) {
    result.shape.push_back(shape[axis]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

Layout Layout::any(Random& random) {
  static constexpr auto kSizes =
      std::to_array<int64_t>({1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 24, 33, 49, 64, 70, 129, 300, 1030});
  Sizes shape;
  for (int64_t rank = 1 + below(5, random); rank > 0; --rank) {
    const int64_t size = kSizes[below(kSizes.size(), random)];
    if (count_of(shape) * size <= 30000) shape.push_back(size);
  }
  Layout layout = Layout::contiguous(shape);
  for (size_t i = 0; i < shape.size(); ++i) {
    int64_t& size = layout.shape[i];
    int64_t& stride = layout.strides[i];
    const int64_t dice = below(16, random);
    if (dice == 0) size = (size + 1) / 2, stride *= 2;
    if (dice == 1) layout.offset += (size - 1) * stride, stride = -stride;
    if (dice == 2 && size > 1) --size, layout.offset += stride;
    if (dice == 3) stride = 0;
  }
  Sizes order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (below(2, random) == 0) std::shuffle(order.begin(), order.end(), random);
  return layout.permuted(order);
}

Dims Layout::byte_strides(DType dtype) const {
  Dims bytes;
  for (const int64_t stride : strides) bytes.push_back(stride * size_of(dtype));
  return bytes;
}

Extras Extras::skipping(Op op, const Storage& mask, const Sizes& shape, Random& random) {
  Extras extras{.nan_policy = static_cast<NanPolicy>(std::max<int64_t>(below(4, random) - 1, 0))};
  if (!info(op).takes(Option::kNanPolicy)) extras.nan_policy = NanPolicy::kPropagate;
  if (extras.nan_policy == NanPolicy::kPropagate || below(2, random) == 0) {
    extras.mask = &mask;
    extras.inverts_mask = below(3, random) == 0;
    extras.mask_layout = Layout::contiguous(shape);
    for (int64_t& stride : extras.mask_layout.strides) stride *= below(2, random);
  }
  return extras;
}

RandomShard::RandomShard(Random& random)
    : dtype(kDTypes[below(kDTypes.size(), random)].dtype),
      layout(below(3, random) > 0
                 ? Layout::any(random)
                 : Layout::contiguous({1 + below(3, random), 1 + below(40000, random)})),
      storage(dtype, layout.stored, Values::kAnyBits, random),
      seed(random() * below(2, random)) {
  for (const int64_t size : layout.shape) {
    corner.push_back(below(2, random) * below(300, random));
    whole.push_back(corner.back() + size + below(2, random) * below(9, random));
  }
}

Shard RandomShard::shard(const std::byte* copy) const {
  const Dims strides = layout.byte_strides(dtype);
  const View block{copy + layout.offset * size_of(dtype), dtype, layout.shape, strides};
  return Shard::at_corner({block, "block"}, corner, whole, dtype);
}

uint64_t RandomShard::sum_by_definition() const {
  const Keys keys(seed);
  const Sizes whole_strides = Layout::contiguous(whole).strides;
  __uint128_t total = 0;
  for (int64_t i = 0, count = count_of(layout.shape); i < count; ++i) {
    int64_t stored = layout.offset;
    int64_t position = 0;
    for (int64_t axis = std::ssize(whole), rest = i; axis-- > 0; rest /= layout.shape[axis]) {
      stored += rest % layout.shape[axis] * layout.strides[axis];
      position += (corner[axis] + rest % layout.shape[axis]) * whole_strides[axis];
    }
    for (int byte = 0; byte < size_of(dtype); ++byte) {
      const int64_t at = position * size_of(dtype) + byte;
      const auto value = static_cast<uint64_t>(storage.data()[stored * size_of(dtype) + byte]);
      total += __uint128_t{value << at % 4 * 8} *
               times_modulo(keys.column(at / 4 % 1024), keys.page(at / 4096));
    }
  }
  return total % kPrime;
}

}  // namespace tenfold::testing
