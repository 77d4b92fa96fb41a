// The two modes of hash_tensor.

namespace tenfold::TENFOLD_TARGET {

struct Xor {
  template <class V>
  TENFOLD_INLINE V operator()(V a, V b) const {
    return a ^ b;
  }
};

// The state is kPlanes lanes of S.
template <class T, class S, int kPlanes>
struct XorBase {
  using Input = T;
  static constexpr int kParts = 1;
  static constexpr bool kOrdered = false;
  template <class V>
  using State = Array<As<S, V>, kPlanes>;

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  template <class V>
  TENFOLD_INLINE Array<V, kPlanes> merge(Array<V, kPlanes> a, const Array<V, kPlanes>& b) const {
    TENFOLD_UNROLL
    for (int i = 0; i < kPlanes; ++i) a[i] = a[i] ^ b[i];
    return a;
  }
};

// Extending to 64 bits commutes with xor, so it waits for the end. float64 is taken as it is.
template <class T>
struct IntegerXor : XorBase<T, T, 1> {
  explicit IntegerXor(const Recipe& recipe) : is_signed(kind_of(recipe.source) == Kind::kSigned) {}

  template <class V>
  TENFOLD_INLINE Array<V, 1> leaf(const Leaf<V>& x) const {
    return {pairwise(Xor{}, Itself{}, x)};
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Scalar<T>, 1>& state,
                                 Tally) const {
    return is_signed ? widen<int64_t>(state[0]).value
                     : widen<uint64_t>(bits_as<Unsigned<sizeof(T)>>(state[0])).value;
  }

  bool is_signed;
};

// For floats narrower than float64. The state is the xor of their float64 fields, kept in narrow
// lanes: {sign and fraction, exponent}. It is all integer work, so no processor gets a say on NaN.
template <DType kDType, class T = Signed<size_of(kDType)>,
          class S = std::conditional_t<sizeof(T) == 1, int16_t, T>>
struct FloatXor : XorBase<T, S, 2> {
  static constexpr int kFraction = kFormat<kDType>.fraction_bits;
  static constexpr S kLeastNormal = S{1} << kFraction;
  static constexpr S kTop = kFormat<kDType>.top;
  static constexpr S kLastFinite = kTop - (kFormat<kDType>.has_infinity ? 1 : 0);
  static constexpr S kRebias = 1023 - kFormat<kDType>.bias;
  static constexpr S kSignAndFraction = kSignBit<S> | (kLeastNormal - 1);

  explicit FloatXor(const Recipe& /*recipe*/) {}

  // Shifts a subnormal's leading one up to where the hidden bit would be.
  template <int kStep, class V>
  TENFOLD_INLINE static void normalise(V& magnitude, V& exponent) {
    if constexpr (kStep * 2 <= kFraction) normalise<kStep * 2>(magnitude, exponent);
    auto has_room = magnitude < V::splat(kLeastNormal >> (kStep - 1));
    magnitude = select(has_room, shift_left<kStep>(magnitude), magnitude);
    exponent = exponent - if_else_zero(has_room, V::splat(kStep));
  }

  template <class V>
  TENFOLD_INLINE static Array<V, 2> fields_of(V bits) {
    const V zero = V::splat(0);
    V magnitude = bits & V::splat(kAllButSign<T>);
    V exponent = V::splat(kRebias);
    normalise<1>(magnitude, exponent);
    exponent = select(magnitude == zero, zero, exponent + shift_right<kFraction>(magnitude));
    V quiet = if_else_zero(V::splat(kTop) < magnitude, V::splat(kLeastNormal / 2));
    return {((bits & V::splat(kSignBit<S>)) | magnitude | quiet) & V::splat(kSignAndFraction),
            select(V::splat(kLastFinite) < magnitude, V::splat(0x7FF), exponent)};
  }

  // Adding kRebias to a normal number's exponent is a linear map of its bits, and then an xor with
  // kRebias. So it commutes with xor, given whether an odd number of zeros have skipped it.
  template <class V>
  TENFOLD_INLINE static Array<V, 2> fields_of_normals(const Leaf<V>& x, V odd_zeros) {
    V bits = pairwise(Xor{}, Itself{}, x);
    V exponent = shift_right<kFraction>(bits & V::splat(kAllButSign<T>)) + V::splat(kRebias);
    return {bits & V::splat(kSignAndFraction), exponent ^ V::splat(kRebias) ^ odd_zeros};
  }

  // Zero for the least and the greatest exponent only.
  struct Normality {
    template <class V>
    TENFOLD_INLINE V operator()(V bits) const {
      return (bits + V::splat(kLeastNormal)) & V::splat(kTop - kLeastNormal);
    }
  };

  template <class V>
  TENFOLD_INLINE Array<As<S, V>, 2> leaf(Leaf<V> x) const {
    if constexpr (sizeof(T) > 1) {  // float8 has too many subnormals
      const V zero = V::splat(0);
      if (in_all_lanes(zero < pairwise(Lesser{}, Normality{}, x))) [[likely]] {
        return fields_of_normals(x, zero);
      }
      V odd_zeros = zero;
      V least = V::splat(kRebias);
      TENFOLD_UNROLL
      for (int i = 0; i < kLeaf; ++i) {
        V if_zero = if_else_zero((x[i] & V::splat(kAllButSign<T>)) == zero, V::splat(kRebias));
        odd_zeros = odd_zeros ^ if_zero;
        least = lesser(least, Normality{}(x[i]) | if_zero);
      }
      if (in_all_lanes(zero < least)) return fields_of_normals(x, odd_zeros);
    }
    auto state = fields_of(widen<S>(x[0]));
    TENFOLD_UNROLL
    for (int i = 1; i < kLeaf; ++i) state = this->merge(state, fields_of(widen<S>(x[i])));
    return state;
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Scalar<S>, 2>& state,
                                 Tally) const {
    return uint64_t{state[0].value < 0} << 63 | static_cast<uint64_t>(state[1].value) << 52 |
           static_cast<uint64_t>(state[0].value & (kLeastNormal - 1)) << (52 - kFraction);
  }
};

// The state is the fingerprint's sum. An element is kPartCount lanes of T, an unsigned type.
template <class T, int kPartCount = 1>
struct OrderedHash {
  using Input = T;
  static constexpr int kParts = kPartCount;
  static constexpr bool kOrdered = true;
  template <class V>
  using State = Array<As<uint64_t, V>, 1>;
  static constexpr int kLeafWords = kLeaf * kParts * sizeof(T) / kWordBytes;

  explicit OrderedHash(const Recipe& recipe) : label(recipe.label) {}

  template <class V>
  TENFOLD_INLINE V pad(V /*first*/, int /*part*/) const {
    return V::splat(0);
  }

  // In the low halves of the lanes.
  template <class V>
  TENFOLD_INLINE static As<uint64_t, V> word_of(const Leaf<V, kParts>& x, int i) {
    if constexpr (sizeof(T) == 8) {
      return i % 2 == 0 ? x[i / 2] : shift_right<32>(x[i / 2]);
    } else if constexpr (sizeof(T) == 4) {
      return widen<uint64_t>(x[i]);
    } else if constexpr (sizeof(T) == 2) {
      return widen<uint64_t>(paired(x[2 * i], x[2 * i + 1]));
    } else {
      return widen<uint64_t>(
          paired(paired(x[4 * i], x[4 * i + 1]), paired(x[4 * i + 2], x[4 * i + 3])));
    }
  }

  template <class V, class Pair = Unsigned<2 * sizeof(typename V::Lane)>>
  TENFOLD_INLINE static As<Pair, V> paired(V low, V high) {
    return widen<Pair>(low) | shift_left<4 * sizeof(Pair)>(widen<Pair>(high));
  }

  // A leaf never straddles two pages.
  template <class V>
  TENFOLD_INLINE State<V> leaf(const Leaf<V, kParts>& x, Place place) const {
    const Keys keys(0);
    const auto first = static_cast<uint64_t>(place.position) / kLeaf * kLeafWords;
    KeyedSum<As<uint64_t, V>> sum;
    TENFOLD_UNROLL
    for (int i = 0; i < kLeafWords; ++i) {
      sum.add(word_of<V>(x, i), keys.column(first % kPageWords + i));
      if ((i + 1) % kProductsPerSum == 0 || i + 1 == kLeafWords) sum.carry();
    }
    return {times_key(sum.residue(), keys.page(first / kPageWords))};
  }

  template <class S>
  TENFOLD_INLINE S merge(const S& a, const S& b) const {
    return {add_modulo(a[0], b[0])};
  }

  TENFOLD_INLINE uint64_t finish(FieldTag<Field::kValue>, const Array<Total, 1>& state,
                                 Tally) const {
    return mix(add_modulo(state[0], Total{label}).value);
  }

  uint64_t label;
};

template <class Reducer, class Visit>
auto with_plain(const Visit& visit) {
  return visit(Plain<typename Reducer::Input>{}, std::type_identity<Reducer>{});
}

template <class Visit>
auto with_reducer(FamilyTag<Family::kXor> /*family*/, const Recipe& recipe, const Visit& visit) {
  using enum DType;
  switch (recipe.source) {
    case kFloat8E4M3FN:
      return with_plain<FloatXor<kFloat8E4M3FN>>(visit);
    case kFloat8E5M2:
      return with_plain<FloatXor<kFloat8E5M2>>(visit);
    case kFloat16:
      return with_plain<FloatXor<kFloat16>>(visit);
    case kBFloat16:
      return with_plain<FloatXor<kBFloat16>>(visit);
    case kFloat32:
      return with_plain<FloatXor<kFloat32>>(visit);
    case kComplex64:
      return with_plain<BothParts<FloatXor<kFloat32>>>(visit);
    case kComplex128:
      return with_plain<BothParts<IntegerXor<int64_t>>>(visit);
    case kBool:
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64:
    case kUInt8:
    case kUInt16:
    case kUInt32:
    case kUInt64:
    case kFloat64:  // its bits need no widening
      break;
  }
  return with_width(size_of(recipe.source),
                    [&]<class T>(T /*width*/) { return with_plain<IntegerXor<T>>(visit); });
}

template <class Visit>
auto with_reducer(FamilyTag<Family::kOrderedHash> /*family*/, const Recipe& recipe,
                  const Visit& visit) {
  if (recipe.source == DType::kComplex128) return with_plain<OrderedHash<uint64_t, 2>>(visit);
  return with_width(size_of(recipe.source), [&]<class T>(T /*width*/) {
    return with_plain<OrderedHash<Unsigned<sizeof(T)>>>(visit);
  });
}

}  // namespace tenfold::TENFOLD_TARGET
