#include "cpu/select/picks.h"

#include "reducers/prelude.h"

namespace tenfold::cpu {
namespace {

// The elements that have these keys.
template <class Key>
void decode(const Input& input, const Key* keys, int64_t count, std::byte* elements) {
  with_width(input.bytes, [&input, keys, count, elements]<class Bits>(Bits /*width*/) {
    const auto flip = static_cast<Bits>(input.rule.flip);
    const Bits magnitude = is_inexact(input.recipe.source) ? std::numeric_limits<Bits>::max() : 0;
    const Key* __restrict from = keys;
    std::byte* __restrict to = elements;
    for (int64_t i = 0, end = count; i < end; ++i) {
      const Key negative = from[i] >> (8 * sizeof(Key) - 1);
      const auto bits = static_cast<Bits>(from[i] ^ (negative & magnitude) ^ flip);
      std::memcpy(to + i * sizeof(Bits), &bits, sizeof(Bits));
    }
  });
}

// It has no branch, so that a loop over it vectorises.
double between(double low, double high, double weight) {
  const double gap = high - low;
  // Starting from the nearer end keeps the result between the two.
  const double near = weight < 0.5 ? low + gap * weight : high - gap * (1 - weight);
  const double usual = weight == 0.5 ? (low + high) / 2 : near;
  const bool has_overflowed = !(std::abs(usual) <= std::numeric_limits<double>::max());
  const double safe = has_overflowed ? low * (1 - weight) + high * weight : usual;
  return weight == 0 || (low == high && weight > 0) ? low : safe;
}

}  // namespace

template <class Key>
QuantileCall<Key>::QuantileCall(const Slices& slices, const Quantiles& given)
    : KeyedInput<Key>(slices),
      wanted(given),
      widen(DType::kFloat64, slices.recipe.source, this->isa),
      round(given.dtype, is_inexact(given.dtype) ? DType::kFloat64 : slices.recipe.source,
            this->isa) {}

template <class Key>
void QuantileCall<Key>::write(size_t q, Stretch slices, const Picks<Key>& picks) const {
  const Plan& plan = this->plan;
  const int64_t count = slices.length;
  Block<double> elements;
  Block<double> low;
  Block<double> high;
  const auto bytes_of = [](Block<double>& block) { return reinterpret_cast<std::byte*>(&block); };
  decode(*this, picks.low.data(), count, bytes_of(elements));
  if (is_inexact(wanted.dtype)) {
    widen(bytes_of(low), bytes_of(elements), count);
    decode(*this, picks.high.data(), count, bytes_of(elements));
    widen(bytes_of(high), bytes_of(elements), count);
    for (int64_t i = 0; i < count; ++i) elements[i] = between(low[i], high[i], picks.weights[i]);
  }

  const int size = size_of(wanted.dtype);
  const int64_t shift = static_cast<int64_t>(q) * plan.outputs * size;
  const AxisSpan kept = plan.kept.span();
  if (kept.size() == 1 && kept[0].stride[kOutput] == 1)
    return round(plan.address(0, slices.begin) + shift, bytes_of(elements), count);
  round(bytes_of(low), bytes_of(elements), count);
  Block<int64_t> offsets;
  list_offsets(kept, kOutput, slices.begin, count, int64_t{0}, offsets.data(), 1);
  with_element_size(size, [&](auto bytes) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(plan.targets[0].data + shift + offsets[i] * bytes, bytes_of(low) + i * bytes,
                  bytes);
  });
}

template struct QuantileCall<int32_t>;
template struct QuantileCall<int64_t>;

}  // namespace tenfold::cpu
