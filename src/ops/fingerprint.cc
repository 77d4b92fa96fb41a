// The public fingerprint: checks the blocks, and keeps the sums that the back end gives.
#include "core/fingerprint.h"

#include <cinttypes>
#include <cstdio>

#include "core/shard.h"
#include "cpu/hash/shard_sum.h"
#include "gpu/fingerprint.h"
#include "reducers/prelude.h"
#include "tenfold/hash.h"

namespace tenfold {
namespace {

std::string_view checked_name(DType dtype) {
  check_dtype(dtype, "dtype");
  return info(dtype).name;
}

std::string digest(uint64_t label, uint64_t sum) {
  std::array<char, 21> text;
  std::snprintf(text.data(), text.size(), "tf1:%016" PRIx64, mix(plus_modulo(label, sum)));
  return text.data();
}

uint64_t sum_of(const Shard& shard, uint64_t seed, const Context& context) {
  if (shard.count == 0) return 0;
  if (shard.device.type == DeviceType::kCpu) return cpu::shard_sum(shard, seed, context);
  gpu::Session session(shard.device, context);
  return gpu::shard_sum(session, shard, seed);
}

Fingerprint::Share weigh(const Shard& shard, Cast cast, uint64_t seed, const Context& context) {
  if (shard.from != shard.to && (cast == Cast::kRefuse || !can_cast(shard.to, shard.from))) {
    throw Error(ErrorCode::kInvalidType,
                "block: expected dtype " + std::string(info(shard.to).name) + ", got " +
                    std::string(info(shard.from).name) +
                    (can_cast(shard.to, shard.from) ? "; ask for a cast to round it"
                                                    : ", which cannot be rounded to it"));
  }
  return {sum_of(shard, seed, context), shard.position_checksum(),
          static_cast<uint64_t>(shard.count)};
}

}  // namespace

std::string fingerprint(const View& x, uint64_t seed, const Context& context) {
  const Operand whole(x, "x");
  return digest(label_term(Keys(seed), info(x.dtype).name, x.shape),
                sum_of(Shard::at_index(whole, 0, x.shape, x.dtype), seed, context));
}

Fingerprint::Fingerprint(const Dims& shape, DType dtype, uint64_t seed)
    : Fingerprint(checked_name(dtype), shape, shape, dtype, seed) {}

Fingerprint::Fingerprint(std::string_view type_name, const Dims& shape, const Dims& stored_shape,
                         DType stored_dtype, uint64_t seed)
    : shape_(stored_shape),
      dtype_(stored_dtype),
      seed_(seed),
      label_(label_term(Keys(seed), type_name, shape)) {
  check_dtype(stored_dtype, "dtype");
  element_count(shape, "shape");
  element_count(stored_shape, "shape");
}

Fingerprint::Share Fingerprint::share_of(const View& block, const Dims& offset, Cast cast,
                                         const Context& context) const {
  return weigh(Shard::at_corner({block, "block"}, offset, shape_, dtype_), cast, seed_, context);
}

Fingerprint::Share Fingerprint::share_of(const View& block, int64_t offset, Cast cast,
                                         const Context& context) const {
  return weigh(Shard::at_index({block, "block"}, offset, shape_, dtype_), cast, seed_, context);
}

void Fingerprint::add(const Share& share) {
  added_ = {plus_modulo(added_.sum, share.sum),
            plus_modulo(added_.position_checksum, share.position_checksum),
            added_.elements + share.elements};
}

void Fingerprint::merge(const Fingerprint& other) {
  if (seed_ != other.seed_ || label_ != other.label_ || dtype_ != other.dtype_ ||
      shape_ != other.shape_) {
    throw Error(ErrorCode::kInvalidValue,
                "other: expected a fingerprint of the same shape, dtype and seed");
  }
  add(other.added_);
}

std::string Fingerprint::hexdigest() const {
  expect_each_once(element_count(shape_, "shape"), dtype_, added_.elements,
                   added_.position_checksum);
  return digest(label_, added_.sum);
}

}  // namespace tenfold
