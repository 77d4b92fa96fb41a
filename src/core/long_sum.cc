#include "core/long_sum.h"

namespace tenfold {

template <int kBelow, int kAbove>
void FixedSum<kBelow, kAbove>::append_to(std::vector<uint32_t>& words) const {
  if (specials_ != 0) return words.push_back(is_nan() ? kNaN : specials_);
  FixedSum magnitude = *this;
  const uint32_t sign = magnitude.drop_sign() ? kNegative : 0;
  const int count = magnitude.high_ + 1 - magnitude.low_;
  words.push_back(count <= 0 ? 0 : sign | magnitude.low_ << 8 | count << 16);
  for (int i = 0; i < count; ++i) {
    words.push_back(static_cast<uint32_t>(magnitude.limbs_[magnitude.low_ + i]));
  }
}

template <int kBelow, int kAbove>
auto FixedSum<kBelow, kAbove>::read_from(std::span<const uint32_t>& words)
    -> std::optional<FixedSum> {
  if (words.empty()) return std::nullopt;
  const uint32_t head = words[0];
  const uint32_t low = head >> 8 & 0xFF;
  const uint32_t count = head >> 16;
  FixedSum sum;
  if (count == 0) {
    if (head > kMinusInfinity && head != kNaN) return std::nullopt;
    sum.specials_ = head;
  } else {
    constexpr uint32_t kTopLimit = 1 << kBits % kLimbBits;
    if ((head & 0xFF & ~kNegative) != 0 || low + count > kLimbs || count >= words.size() ||
        words[1] == 0 || words[count] == 0 ||
        (low + count == kLimbs && words[count] >= kTopLimit)) {
      return std::nullopt;
    }
    const int64_t sign = (head & kNegative) != 0 ? -1 : 1;
    for (uint32_t i = 0; i < count; ++i) sum.limbs_[low + i] = sign * words[1 + i];
    sum.reach(static_cast<int>(low), static_cast<int>(low + count - 1));
  }
  words = words.subspan(1 + count);
  return sum;
}

template class FixedSum<1074, 1024>;
template class FixedSum<2 * 1074 + 52, 2 * 1024>;

}  // namespace tenfold
