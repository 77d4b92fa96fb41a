// The comparisons of lanes-inl.h for AVX-512, which compares into a mask register.
//
// GCC does not see through the way from there to a vector and back. So a comparison gives its mask
// in both forms, and the compiler drops the one that is not used. Kept as `auto`, a mask stays in
// its register. Assigned to a vector, it is like that of any other target.

namespace tenfold::HWY_NAMESPACE {

template <class T, int kLanes, bool kSplit>
struct Compared : Lanes<T, kLanes, false> {
  using Tag = hn::FixedTag<T, kLanes>;

  TENFOLD_INLINE explicit Compared(hn::Mask<Tag> mask)
      : Lanes<T, kLanes, false>{hn::VecFromMask(Tag(), mask)}, flags(mask) {}

  template <class Vector>
  TENFOLD_INLINE Compared(hn::Mask<Tag> mask, Vector vector)
      : Lanes<T, kLanes, false>{{reinterpret_cast<decltype(hn::Vec<Tag>::raw)>(vector)}},
        flags(mask) {}

  // For other lanes of the same size.
  template <class U>
  TENFOLD_INLINE auto flags_for() const {
    return hn::RebindMask(hn::FixedTag<U, kLanes>(), flags);
  }

  hn::Mask<Tag> flags;
};

template <class T, int kLanes>
struct Compared<T, kLanes, true> : Lanes<T, kLanes, true> {
  using Side = Compared<T, kLanes / 2, (kLanes / 2 * sizeof(T) > kVectorBytes)>;

  TENFOLD_INLINE Compared(Side a, Side b) : Lanes<T, kLanes, true>{a, b}, first(a), second(b) {}

  Side first;
  Side second;
};

// With the compiler's own operators, a narrow vector is compared without a mask register.
template <class T, int kLanes>
TENFOLD_INLINE auto as_native(Lanes<T, kLanes, false> x) {
  using Native [[gnu::vector_size(sizeof(x.raw.raw))]] = T;
  return reinterpret_cast<Native>(x.raw.raw);
}

#define TENFOLD_COMPARISON(name, ...)                                           \
  template <class T, int kLanes, bool kSplit>                                   \
  TENFOLD_INLINE Compared<T, kLanes, kSplit> name(Lanes<T, kLanes, kSplit> a,   \
                                                  Lanes<T, kLanes, kSplit> b) { \
    if constexpr (kSplit) {                                                     \
      return {name(a.low, b.low), name(a.high, b.high)};                        \
    } else {                                                                    \
      return Compared<T, kLanes, false>(__VA_ARGS__);                           \
    }                                                                           \
  }
#define TENFOLD_LOGIC(name, combine)                                               \
  template <class T, int kLanes, bool kSplit>                                      \
  TENFOLD_INLINE Compared<T, kLanes, kSplit> name(Compared<T, kLanes, kSplit> a,   \
                                                  Compared<T, kLanes, kSplit> b) { \
    if constexpr (kSplit) {                                                        \
      return {name(a.first, b.first), name(a.second, b.second)};                   \
    } else {                                                                       \
      return Compared<T, kLanes, false>(combine(a.flags, b.flags));                \
    }                                                                              \
  }

TENFOLD_COMPARISON(operator<, hn::Lt(a.raw, b.raw), as_native(a) < as_native(b))
TENFOLD_COMPARISON(operator==, hn::Eq(a.raw, b.raw), as_native(a) == as_native(b))
TENFOLD_COMPARISON(either_is_nan, unordered(a.raw, b.raw))
TENFOLD_LOGIC(both, hn::And)
TENFOLD_LOGIC(either, hn::Or)
TENFOLD_LOGIC(unless, hn::AndNot)

#undef TENFOLD_COMPARISON
#undef TENFOLD_LOGIC

template <class T, int kLanes>
TENFOLD_INLINE Compared<T, kLanes, false> inverted(Compared<T, kLanes, false> mask) {
  return Compared<T, kLanes, false>(hn::Not(mask.flags));
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE bool in_all_lanes(Compared<T, kLanes, kSplit> mask) {
  if constexpr (kSplit) {
    return in_all_lanes(both(mask.first, mask.second));
  } else {
    return hn::AllTrue(hn::FixedTag<T, kLanes>(), mask.flags);
  }
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE bool in_no_lane(Compared<T, kLanes, kSplit> mask) {
  if constexpr (kSplit) {
    return in_no_lane(either(mask.first, mask.second));
  } else {
    return hn::AllFalse(hn::FixedTag<T, kLanes>(), mask.flags);
  }
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> select(Compared<M, kLanes, kSplit> mask,
                                               Lanes<T, kLanes, kSplit> yes,
                                               Lanes<T, kLanes, kSplit> no) {
  if constexpr (kSplit) {
    return {select(mask.first, yes.low, no.low), select(mask.second, yes.high, no.high)};
  } else {
    return {hn::IfThenElse(mask.template flags_for<T>(), yes.raw, no.raw)};
  }
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> if_else_zero(Compared<M, kLanes, kSplit> mask,
                                                     Lanes<T, kLanes, kSplit> yes) {
  return select(mask, yes, Lanes<T, kLanes, kSplit>::splat(0));
}

template <class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> unless(Compared<T, kLanes, kSplit> mask,
                                               Lanes<T, kLanes, kSplit> no) {
  return select(mask, Lanes<T, kLanes, kSplit>::splat(0), no);
}

template <class M, class T, int kLanes, bool kSplit>
TENFOLD_INLINE Lanes<T, kLanes, kSplit> count_in(Compared<M, kLanes, kSplit> mask,
                                                 Lanes<T, kLanes, kSplit> count) {
  return select(mask, count + Lanes<T, kLanes, kSplit>::splat(1), count);
}

}  // namespace tenfold::HWY_NAMESPACE
