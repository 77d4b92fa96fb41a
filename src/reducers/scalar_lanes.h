// The lane operations that reducers are written in, for a single lane: one element on the CPU, or
// one GPU thread. cpu/lanes-inl.h has the same operations on vectors.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/portable.h"

namespace tenfold {

template <size_t kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;

template <size_t kBytes>
using Signed = std::make_signed_t<Unsigned<kBytes>>;

// As many lanes as V has, of type T.
template <class T, class V>
using As = typename V::template With<T>;

// Unlike a bare integer, it is never promoted and it wraps on overflow.
template <class T>
struct Scalar {
  using Lane = T;
  template <class U>
  using With = Scalar<U>;

  TENFOLD_INLINE static Scalar splat(T value) { return {value}; }

  T value;
};

template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>,
                                    std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>, T>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define TENFOLD_SCALAR_OPERATOR(symbol)                                    \
  template <class T>                                                       \
  TENFOLD_INLINE Scalar<T> operator symbol(Scalar<T> a, Scalar<T> b) {     \
    return {static_cast<T>(static_cast<Wrapping<T>>(a.value)               \
                               symbol static_cast<Wrapping<T>>(b.value))}; \
  }
// NOLINTEND(bugprone-macro-parentheses)
TENFOLD_SCALAR_OPERATOR(+)
TENFOLD_SCALAR_OPERATOR(-)
TENFOLD_SCALAR_OPERATOR(*)
TENFOLD_SCALAR_OPERATOR(/)
TENFOLD_SCALAR_OPERATOR(&)
TENFOLD_SCALAR_OPERATOR(|)
TENFOLD_SCALAR_OPERATOR(^)
#undef TENFOLD_SCALAR_OPERATOR

// Comparisons give a mask. On vectors a mask serves only lanes of the type that it came from.
template <class T>
TENFOLD_INLINE bool operator<(Scalar<T> a, Scalar<T> b) {
  return a.value < b.value;
}
template <class T>
TENFOLD_INLINE bool operator==(Scalar<T> a, Scalar<T> b) {
  return a.value == b.value;
}

// These do not branch, so that loops vectorise.
TENFOLD_INLINE bool both(bool a, bool b) { return a & b; }
TENFOLD_INLINE bool either(bool a, bool b) { return a | b; }
TENFOLD_INLINE bool in_all_lanes(bool mask) { return mask; }
TENFOLD_INLINE bool in_no_lane(bool mask) { return !mask; }

// In these two, the mask may come from any lanes of the same size.
template <class T>
TENFOLD_INLINE Scalar<T> select(bool mask, Scalar<T> yes, Scalar<T> no) {
  return {mask ? yes.value : no.value};
}

template <class T>
TENFOLD_INLINE Scalar<T> if_else_zero(bool mask, Scalar<T> yes) {
  return select(mask, yes, Scalar<T>{0});
}

// a * b + c, where a * b is exact. So it does not matter whether a target fuses the two.
template <class T>
TENFOLD_INLINE Scalar<T> exact_product_plus(Scalar<T> a, Scalar<T> b, Scalar<T> c) {
  return a * b + c;
}

// Has the compiler compute vectors now, where putting it off would keep their inputs in registers.
template <class T, class U>
TENFOLD_INLINE void settle(Scalar<T>& /*a*/, Scalar<U>& /*b*/) {}

// An integer count, plus one where the mask is set.
template <class T>
TENFOLD_INLINE Scalar<T> count_in(bool mask, Scalar<T> count) {
  return count + Scalar<T>{mask};
}

// For integers, and floats that are not NaN.
template <class T>
TENFOLD_INLINE Scalar<T> lesser(Scalar<T> a, Scalar<T> b) {
  return select(b < a, b, a);
}
template <class T>
TENFOLD_INLINE Scalar<T> greater(Scalar<T> a, Scalar<T> b) {
  return select(a < b, b, a);
}

#ifdef __CUDA_ARCH__  // one instruction each, in place of two
TENFOLD_INLINE Scalar<float> lesser(Scalar<float> a, Scalar<float> b) {
  return {fminf(a.value, b.value)};
}
TENFOLD_INLINE Scalar<float> greater(Scalar<float> a, Scalar<float> b) {
  return {fmaxf(a.value, b.value)};
}
#endif

// These two give a if b is a quiet NaN.
template <class T>
TENFOLD_INLINE Scalar<T> lesser_unless_nan(Scalar<T> a, Scalar<T> b) {
  return lesser(a, b);
}
template <class T>
TENFOLD_INLINE Scalar<T> greater_unless_nan(Scalar<T> a, Scalar<T> b) {
  return greater(a, b);
}

// The same bits as another type of the same size.
template <class U, class T>
TENFOLD_INLINE Scalar<U> bits_as(Scalar<T> x) {
  return {__builtin_bit_cast(U, x.value)};
}

// The same value in a type that is at least as wide.
template <class U, class T>
TENFOLD_INLINE Scalar<U> widen(Scalar<T> x) {
  return {static_cast<U>(x.value)};
}

template <int kBits, class T>
TENFOLD_INLINE Scalar<T> shift_left(Scalar<T> x) {
  return {static_cast<T>(static_cast<Wrapping<T>>(x.value) << kBits)};
}
template <int kBits, class T>
TENFOLD_INLINE Scalar<T> shift_right(Scalar<T> x) {
  return {static_cast<T>(x.value >> kBits)};
}

// All ones for a negative integer, else 0.
template <class T>
TENFOLD_INLINE Scalar<T> spread_sign(Scalar<T> x) {
  return shift_right<8 * sizeof(T) - 1>(x);
}

// The whole product of the low 32 bits of each.
TENFOLD_INLINE Scalar<uint64_t> times_low_halves(Scalar<uint64_t> a, Scalar<uint64_t> b) {
  return {uint64_t{static_cast<uint32_t>(a.value)} * static_cast<uint32_t>(b.value)};
}

// The least integer stays as it is, which is its magnitude when read as unsigned.
template <class T>
TENFOLD_INLINE Scalar<T> absolute(Scalar<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return {std::fabs(x.value)};
  } else {
    return select(x.value < 0, Scalar<T>{0} - x, x);
  }
}

// What finish() returns: a plain number for one lane, and a vector as it is.
template <class T>
TENFOLD_INLINE T unwrapped(Scalar<T> x) {
  return x.value;
}

template <class T>
TENFOLD_INLINE bool either_is_nan(Scalar<T> a, Scalar<T> b) {
  return !both(a == a, b == b);
}

TENFOLD_INLINE Scalar<double> root(Scalar<double> x) { return {std::sqrt(x.value)}; }

}  // namespace tenfold
