// The lane operations of reducers/scalar_lanes.h, on Highway vectors. Included once per target.

namespace tenfold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The overloads below would hide these.
using tenfold::both;
using tenfold::either;
using tenfold::in_all_lanes;
using tenfold::in_no_lane;

inline constexpr int kVectorBytes = HWY_MAX_BYTES;
inline constexpr cpu::Isa kTargetIsa = kVectorBytes == 64   ? cpu::Isa::kAvx512
                                       : kVectorBytes == 32 ? cpu::Isa::kAvx2
                                                            : cpu::Isa::kBaseline;

// kLanes values of T. Widening keeps the number of lanes, so one of these may need more than a
// register: it is then a pair of halves.
template <class T, int kLanes, bool kSplit = (kLanes * sizeof(T) > kVectorBytes)>
struct Lanes {
  using Lane = T;
  using Tag = hn::FixedTag<T, kLanes>;
  template <class U>
  using With = Lanes<U, kLanes>;
  static constexpr int kCount = kLanes;

  TENFOLD_INLINE static Lanes splat(T value) { return {hn::Set(Tag(), value)}; }

  // Any alignment will do.
  TENFOLD_INLINE static Lanes load(const std::byte* from) {
    const hn::Repartition<uint8_t, Tag> bytes;
    return {hn::BitCast(Tag(), hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)))};
  }
  TENFOLD_INLINE void store(std::byte* to) const {
    const hn::Repartition<uint8_t, Tag> bytes;
    hn::StoreU(hn::BitCast(bytes, raw), bytes, reinterpret_cast<uint8_t*>(to));
  }

  TENFOLD_INLINE auto lower() const {
    return Lanes<T, kLanes / 2>{hn::LowerHalf(hn::Half<Tag>(), raw)};
  }
  TENFOLD_INLINE auto upper() const {
    return Lanes<T, kLanes / 2>{hn::UpperHalf(hn::Half<Tag>(), raw)};
  }

  hn::Vec<Tag> raw;
};

template <class T, int kLanes>
struct Lanes<T, kLanes, true> {
  using Lane = T;
  using Half = Lanes<T, kLanes / 2>;
  template <class U>
  using With = Lanes<U, kLanes>;
  static constexpr int kCount = kLanes;
  static constexpr size_t kHalfBytes = kLanes / 2 * sizeof(T);

  TENFOLD_INLINE static Lanes splat(T value) { return {Half::splat(value), Half::splat(value)}; }

  TENFOLD_INLINE static Lanes load(const std::byte* from) {
    return {Half::load(from), Half::load(from + kHalfBytes)};
  }
  TENFOLD_INLINE void store(std::byte* to) const {
    low.store(to);
    high.store(to + kHalfBytes);
  }

  TENFOLD_INLINE Half lower() const { return low; }
  TENFOLD_INLINE Half upper() const { return high; }

  Half low;
  Half high;
};

// A whole vector of T.
template <class T>
using Along = Lanes<T, kVectorBytes / sizeof(T)>;

template <class D, class V>
TENFOLD_INLINE V multiply_low_halves(D d, V a, V b) {
  const hn::Repartition<uint32_t, D> halves;
  return hn::BitCast(d, hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b)));
}

// Highway 1.0 cannot multiply 64-bit integers.
template <class D, class V>
TENFOLD_INLINE V multiply_lanes(D d, V a, V b) {
  if constexpr (std::is_same_v<hn::TFromD<D>, uint64_t>) {
    const V cross = hn::Add(multiply_low_halves(d, hn::ShiftRight<32>(a), b),
                            multiply_low_halves(d, a, hn::ShiftRight<32>(b)));
    return hn::Add(multiply_low_halves(d, a, b), hn::ShiftLeft<32>(cross));
  } else {
    return hn::Mul(a, b);
  }
}

// Highway 1.0 lacks this comparison.
template <class V>
TENFOLD_INLINE auto unordered(V a, V b) {
#if HWY_TARGET == HWY_AVX2
  using Mask = decltype(hn::IsNaN(a));
  if constexpr (std::is_same_v<V, hn::Vec256<float>>)
    return Mask{_mm256_cmp_ps(a.raw, b.raw, _CMP_UNORD_Q)};
  if constexpr (std::is_same_v<V, hn::Vec256<double>>)
    return Mask{_mm256_cmp_pd(a.raw, b.raw, _CMP_UNORD_Q)};
#elif HWY_TARGET == HWY_AVX3
  using Mask = decltype(hn::IsNaN(a));
  if constexpr (std::is_same_v<V, hn::Vec512<float>>)
    return Mask{_mm512_cmp_ps_mask(a.raw, b.raw, _CMP_UNORD_Q)};
  if constexpr (std::is_same_v<V, hn::Vec512<double>>)
    return Mask{_mm512_cmp_pd_mask(a.raw, b.raw, _CMP_UNORD_Q)};
#endif
  return hn::Or(hn::IsNaN(a), hn::IsNaN(b));
}

// Defines a function of Lanes by what it does to one register: `x` and `y`, whose tag is `d`.
#define TENFOLD_UNARY(name, expression)                                      \
  template <class T, int kLanes, bool kSplit>                                \
  TENFOLD_INLINE Lanes<T, kLanes, kSplit> name(Lanes<T, kLanes, kSplit> a) { \
    if constexpr (kSplit) {                                                  \
      return {name(a.low), name(a.high)};                                    \
    } else {                                                                 \
      auto x = a.raw;                                                        \
      return {expression};                                                   \
    }                                                                        \
  }
#define TENFOLD_BINARY(name, expression)                                     \
  template <class T, int kLanes, bool kSplit>                                \
  TENFOLD_INLINE Lanes<T, kLanes, kSplit> name(Lanes<T, kLanes, kSplit> a,   \
                                               Lanes<T, kLanes, kSplit> b) { \
    if constexpr (kSplit) {                                                  \
      return {name(a.low, b.low), name(a.high, b.high)};                     \
    } else {                                                                 \
      [[maybe_unused]] const hn::FixedTag<T, kLanes> d;                      \
      auto x = a.raw;                                                        \
      const auto y = b.raw;                                                  \
      return {expression};                                                   \
    }                                                                        \
  }

TENFOLD_UNARY(absolute, hn::Abs(x))
TENFOLD_UNARY(root, hn::Sqrt(x))
TENFOLD_UNARY(unwrapped, x)
TENFOLD_UNARY(spread_sign, hn::BroadcastSignBit(x))
TENFOLD_BINARY(operator+, hn::Add(x, y))
TENFOLD_BINARY(operator-, hn::Sub(x, y))
TENFOLD_BINARY(operator*, multiply_lanes(d, x, y))
TENFOLD_BINARY(times_low_halves, multiply_low_halves(d, x, y))
TENFOLD_BINARY(operator/, hn::Div(x, y))
TENFOLD_BINARY(operator&, hn::And(x, y))
TENFOLD_BINARY(operator|, hn::Or(x, y))
TENFOLD_BINARY(operator^, hn::Xor(x, y))
TENFOLD_BINARY(lesser, hn::Min(x, y))
TENFOLD_BINARY(greater, hn::Max(x, y))
// Given a NaN, x86 picks its second operand, and Arm the number.
TENFOLD_BINARY(lesser_unless_nan, hn::Min(y, x))
TENFOLD_BINARY(greater_unless_nan, hn::Max(y, x))

// A mask is a vector whose lanes are all ones or all zeros.
#if HWY_TARGET != HWY_AVX3
TENFOLD_BINARY(operator<, hn::VecFromMask(d, hn::Lt(x, y)))
TENFOLD_BINARY(operator==, hn::VecFromMask(d, hn::Eq(x, y)))
TENFOLD_BINARY(either_is_nan, hn::VecFromMask(d, unordered(x, y)))
#endif
TENFOLD_BINARY(both, hn::And(x, y))
TENFOLD_BINARY(either, hn::Or(x, y))

// Only vectors have the next three. This gives y where the mask x is not set, and 0 where it is.
TENFOLD_BINARY(unless, hn::AndNot(x, y))
TENFOLD_UNARY(inverted, hn::Not(x))

#undef TENFOLD_UNARY
#undef TENFOLD_BINARY

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE auto is_nan(Lanes<T, kLanes, kSplit> x) {
  return either_is_nan(x, x);
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE bool in_all_lanes(Lanes<T, kLanes, kSplit> mask) {
  if constexpr (kSplit) {
    return in_all_lanes(mask.low & mask.high);
  } else {
    return hn::AllTrue(hn::FixedTag<T, kLanes>(), hn::MaskFromVec(mask.raw));
  }
}

template <class T, class U, int kLanes>
TENFOLD_INLINE void settle([[maybe_unused]] Lanes<T, kLanes, false>& a,
                           [[maybe_unused]] Lanes<U, kLanes, false>& b) {
#if HWY_ARCH_X86 && !HWY_COMPILER_CLANG
  asm volatile("" : "+v"(a.raw.raw), "+v"(b.raw.raw));
#endif
}

// The compiler must have it in a register at this point. Only vectors have this.
template <class T, int kLanes>
TENFOLD_INLINE void settle([[maybe_unused]] Lanes<T, kLanes, false>& x) {
#if HWY_ARCH_X86 && !HWY_COMPILER_CLANG
  asm volatile("" : "+v"(x.raw.raw));
#endif
}

// The same value, but the compiler does not know it. Only vectors have this.
template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> opaque(Lanes<T, kLanes, kSplit> x) {
  if constexpr (kSplit) {
    return {opaque(x.low), opaque(x.high)};
  } else {
#if HWY_ARCH_X86 && !HWY_COMPILER_CLANG && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(x.raw.raw));
#endif
    return x;
  }
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE bool in_no_lane(Lanes<T, kLanes, kSplit> mask) {
  if constexpr (kSplit) {
    return in_no_lane(mask.low | mask.high);
  } else {
    return hn::AllFalse(hn::FixedTag<T, kLanes>(), hn::MaskFromVec(mask.raw));
  }
}

template <class U, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<U, kLanes> bits_as(Lanes<T, kLanes, kSplit> x) {
  static_assert(sizeof(U) == sizeof(T));
  if constexpr (kSplit) {
    return {bits_as<U>(x.low), bits_as<U>(x.high)};
  } else {
    return {hn::BitCast(hn::FixedTag<U, kLanes>(), x.raw)};
  }
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> select(Lanes<M, kLanes, kSplit> mask,
                                               Lanes<T, kLanes, kSplit> yes,
                                               Lanes<T, kLanes, kSplit> no) {
  if constexpr (kSplit) {
    return {select(mask.low, yes.low, no.low), select(mask.high, yes.high, no.high)};
#if HWY_TARGET == HWY_AVX2 && !HWY_COMPILER_CLANG
  } else if constexpr (std::is_floating_point_v<T>) {
    // Given the intrinsic, GCC 12 compares the mask with 0 once more.
    asm("vblendvps %3, %2, %1, %0"
        : "=x"(no.raw.raw)
        : "x"(no.raw.raw), "x"(yes.raw.raw), "x"(mask.raw.raw));
    return no;
#endif
  } else {
    return {hn::IfVecThenElse(bits_as<T>(mask).raw, yes.raw, no.raw)};
  }
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> if_else_zero(Lanes<M, kLanes, kSplit> mask,
                                                     Lanes<T, kLanes, kSplit> yes) {
  return bits_as<T>(mask) & yes;
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> exact_product_plus(Lanes<T, kLanes, kSplit> a,
                                                           Lanes<T, kLanes, kSplit> b,
                                                           Lanes<T, kLanes, kSplit> c) {
  if constexpr (kSplit) {
    return {exact_product_plus(a.low, b.low, c.low), exact_product_plus(a.high, b.high, c.high)};
  } else {
    return {hn::MulAdd(a.raw, b.raw, c.raw)};
  }
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> count_in(Lanes<M, kLanes, kSplit> mask,
                                                 Lanes<T, kLanes, kSplit> count) {
  return count - bits_as<T>(mask);
}

template <class U, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<U, kLanes> widen(Lanes<T, kLanes, kSplit> x) {
  if constexpr (std::is_same_v<U, T>) {
    return x;
  } else if constexpr (sizeof(U) == 8 && sizeof(T) < 4) {  // Highway takes this in two steps
    return widen<U>(widen<std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>(x));
  } else if constexpr (kLanes * sizeof(U) > kVectorBytes) {
    return {widen<U>(x.lower()), widen<U>(x.upper())};
  } else {
    return {hn::PromoteTo(hn::FixedTag<U, kLanes>(), x.raw)};
  }
}

// Rounds to float32. Only vectors have this.
template <int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<float, kLanes> narrow(Lanes<double, kLanes, kSplit> x) {
  const hn::FixedTag<float, kLanes> d;
  if constexpr (kSplit) {
    return {hn::Combine(d, narrow(x.high).raw, narrow(x.low).raw)};
  } else {
    return {hn::DemoteTo(d, x.raw)};
  }
}

// Unsigned 64-bit lanes with the same total, in as many bytes. Only vectors have this.
template <class T, int kLanes>
TENFOLD_INLINE auto add_neighbours(Lanes<T, kLanes, false> x) {
  if constexpr (sizeof(T) == 8) {
    return x;
  } else if constexpr (sizeof(T) == 1) {
    return Lanes<uint64_t, kLanes / 8>{hn::SumsOf8(x.raw)};
  } else {
    using Pairs = Lanes<Unsigned<2 * sizeof(T)>, kLanes / 2>;
    auto pairs = hn::BitCast(typename Pairs::Tag(), x.raw);
    const auto low = hn::And(pairs, Pairs::splat(static_cast<T>(-1)).raw);
    return add_neighbours(Pairs{hn::Add(low, hn::ShiftRight<8 * sizeof(T)>(pairs))});
  }
}

// Every other lane of a and then of b, beginning with lane kFirst. Only vectors have this.
template <int kFirst, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> every_other(Lanes<T, kLanes, kSplit> a,
                                                    Lanes<T, kLanes, kSplit> b) {
  if constexpr (kSplit) {
    return {every_other<kFirst>(a.low, a.high), every_other<kFirst>(b.low, b.high)};
  } else if constexpr (kFirst == 0) {
    return {hn::ConcatEven(hn::FixedTag<T, kLanes>(), b.raw, a.raw)};
  } else {
    return {hn::ConcatOdd(hn::FixedTag<T, kLanes>(), b.raw, a.raw)};
  }
}

// 0, 1, 2 and so on. Only vectors have this.
template <class V>
TENFOLD_INLINE V lane_numbers(int first = 0) {
  if constexpr (sizeof(V) > kVectorBytes) {
    using Half = typename V::Half;
    return {lane_numbers<Half>(first), lane_numbers<Half>(first + Half::kCount)};
  } else {
    return {hn::Iota(typename V::Tag(), first)};
  }
}

// A mask of the lanes below `count`. Only vectors have this.
template <class V>
TENFOLD_INLINE V first_lanes(int count) {
  if constexpr (sizeof(V) > kVectorBytes) {
    using Half = typename V::Half;
    return {first_lanes<Half>(count), first_lanes<Half>(std::max(count - Half::kCount, 0))};
  } else {
    return {hn::VecFromMask(typename V::Tag(), hn::FirstN(typename V::Tag(), count))};
  }
}

template <int kBits, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> shift_left(Lanes<T, kLanes, kSplit> x) {
  if constexpr (kSplit) {
    return {shift_left<kBits>(x.low), shift_left<kBits>(x.high)};
  } else {
    return {hn::ShiftLeft<kBits>(x.raw)};
  }
}

template <int kBits, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> shift_right(Lanes<T, kLanes, kSplit> x) {
  if constexpr (kSplit) {
    return {shift_right<kBits>(x.low), shift_right<kBits>(x.high)};
  } else {
    return {hn::ShiftRight<kBits>(x.raw)};
  }
}

}  // namespace tenfold::HWY_NAMESPACE

#if HWY_TARGET == HWY_AVX3
#include "cpu/mask_registers-inl.h"
#endif
