// Arithmetic modulo kPrime, in unsigned 64-bit lanes. Every result is below the prime.

namespace tenfold::TENFOLD_TARGET {

// For a + b below twice the prime. 2^64 is kPrimeGap, and so is minus the prime once it wraps.
template <class V>
TENFOLD_INLINE V add_modulo(V a, V b) {
  V sum = a + b;
  return sum + if_else_zero(either(sum < a, V::splat(kPrime - 1) < sum), V::splat(kPrimeGap));
}

// Few processors multiply vectors of 64-bit integers.
template <class V>
TENFOLD_INLINE V times_gap(V x) {
  static_assert(kPrimeGap == 64 - 4 - 1);
  return shift_left<6>(x) - shift_left<2>(x) - x;
}

// One lane must multiply. With the shifts, shift_modulo has (x << 56) - (x >> 8) in it, which the
// ptxas of CUDA 13.0 takes for a rotation, and so adds the two.
TENFOLD_INLINE Scalar<uint64_t> times_gap(Scalar<uint64_t> x) { return {x.value * kPrimeGap}; }

// high * 2^64 + low, for a `high` below 2^56.
template <class V>
TENFOLD_INLINE V reduce_modulo(V high, V low) {
  return add_modulo(low, times_gap(high));
}

template <int kBits, class V>
TENFOLD_INLINE V shift_modulo(V x) {
  return reduce_modulo(shift_right<64 - kBits>(x), shift_left<kBits>(x));
}

template <class V>
TENFOLD_INLINE V times_key(V x, uint64_t key) {
  const V half = V::splat(0xFFFFFFFF);
  const V key_low = V::splat(key);
  const V key_high = V::splat(key >> 32);
  V x_high = shift_right<32>(x);
  V lowest = times_low_halves(x, key_low);
  V first = times_low_halves(x_high, key_low) + shift_right<32>(lowest);
  V second = times_low_halves(x, key_high) + (first & half);
  return reduce_modulo(
      times_low_halves(x_high, key_high) + shift_right<32>(first) + shift_right<32>(second),
      shift_left<32>(second) | (lowest & half));
}

// A sum of words times keys, a limb at a time. It must carry every kProductsPerSum words.
template <class V>
struct KeyedSum {
  TENFOLD_INLINE KeyedSum() : low(V::splat(0)), high(low), top(low) {}

  // Only the low half of each argument counts.
  TENFOLD_INLINE void add(V word, V low_limb, V high_limb) {
    low = low + times_low_halves(word, low_limb);
    high = high + times_low_halves(word, high_limb);
  }
  TENFOLD_INLINE void add(V word, uint64_t key) {
    add(word, V::splat(key & kLimbMask), V::splat(key >> kLimbBits));
  }

  TENFOLD_INLINE void carry() {
    high = high + shift_right<kLimbBits>(low);
    top = top + shift_right<kLimbBits>(high);
    low = low & V::splat(kLimbMask);
    high = high & V::splat(kLimbMask);
  }

  // These two follow a carry. The sum is rest() + top * 2^56.
  TENFOLD_INLINE V rest() const { return low | shift_left<kLimbBits>(high); }
  TENFOLD_INLINE V residue() const { return add_modulo(shift_modulo<2 * kLimbBits>(top), rest()); }

  V low;
  V high;
  V top;
};

}  // namespace tenfold::TENFOLD_TARGET
