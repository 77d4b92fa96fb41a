// The loops of ElementKernels. Included once per target.

namespace tenfold::HWY_NAMESPACE {

template <class C, class Key = typename C::Key, class V = Along<Key>>
struct NanCount {
  TENFOLD_INLINE explicit NanCount(const KeyRule& rule)
      : key(V::splat(static_cast<Key>(rule.nan))), counts(V::splat(0)) {}

  template <class Real>
  TENFOLD_INLINE void add(V keys, Real real) {
    if constexpr (C::kIsFloat) counts = count_lanes(real(hn::Eq(keys.raw, key.raw)), counts);
  }
  TENFOLD_INLINE int64_t total() const { return C::kIsFloat ? total_of(counts) : 0; }

  V key;
  V counts;
};

template <class C, class Key = typename C::Key>
struct StoreStep {
  template <class Real>
  TENFOLD_INLINE void operator()(Along<Key> keys, int64_t at, Real real) {
    store_keys(keys, to + at);
    nans.add(keys, real);
  }
  Key* to;
  NanCount<C> nans;
};

template <class C, class Key = typename C::Key>
int64_t to_keys(const KeyRule& rule, const Run& run, Key* keys) {
  StoreStep<C> step{keys, NanCount<C>(rule)};
  each_key_vector<C>(rule, run, step);
  return step.nans.total();
}

template <class C, class Key = typename C::Key>
void to_band(const KeyRule& rule, const std::byte* first, int64_t pitch, int64_t rows, Key* band,
             Key* nans) {
  using Row = BandRow<Key>;
  const KeyMaker<C, Along<Key>> make(rule);
  NanCount<C> left(rule);
  NanCount<C> right(rule);
  for (int64_t row = 0; row < rows; ++row, first += pitch, band += Row::kCount) {
    const Row keys{make(first), make(first + make.kBytes)};
    store_keys(keys, band);
    left.add(keys.low, AllLanes());
    right.add(keys.high, AllLanes());
  }
  store_keys(Row{left.counts, right.counts}, nans);
}

template <class Key, class V = Along<Key>>
struct CollectStep {
  template <class Real>
  TENFOLD_INLINE void operator()(V keys, int64_t at, Real real) {
    using Positions = Lanes<int64_t, V::kCount>;
    const auto above = real(hn::Gt(keys.raw, threshold.raw));
    const V lanes = chosen_first<Key>(lane_numbers<V>(), above);
    store_keys(widen<int64_t>(lanes) + Positions::splat(first + at), positions + count);
    count += store_chosen(keys, above, to + count);
  }
  V threshold;
  int64_t first;
  Key* to;
  int64_t* positions;
  int64_t count;
};

template <class C, class Key = typename C::Key>
int64_t collect(const KeyRule& rule, const Run& run, Key threshold, int64_t first, Key* keys,
                int64_t* positions) {
  CollectStep<Key> step{Along<Key>::splat(threshold), first, keys, positions, 0};
  each_key_vector<C>(rule, run, step);
  return step.count;
}

// Keeps the greater of each two neighbours.
template <class T>
TENFOLD_INLINE void halve(std::byte* keys, int64_t count) {
  using V = Along<T>;
  for (int64_t at = 0; at < count * static_cast<int64_t>(sizeof(T)); at += 2 * kVectorBytes) {
    const V a = V::load(keys + at);
    const V b = V::load(keys + at + kVectorBytes);
    greater(every_other<0>(a, b), every_other<1>(a, b)).store(keys + at / 2);
  }
}

// In either order, if NaNs come first, the best float is one of three extremes of the bits. Only
// those three need keys.
template <class C, class V>
TENFOLD_INLINE V greatest_of_floats(const KeyMaker<C, V>& make, const std::byte* first,
                                    const std::byte* data, int64_t vectors, bool is_stream) {
  using Signed = typename V::Lane;
  using Bits = std::make_unsigned_t<Signed>;
  V least = V::load(data);
  V greatest = least;
  auto greatest_unsigned = bits_as<Bits>(least);
  for (int64_t i = 0; i < vectors; i += 2, data += 2 * kVectorBytes) {
    if (is_stream) prefetch_for(first, data);
    const V a = V::load(data);
    const V b = V::load(data + kVectorBytes);
    least = lesser(least, lesser(a, b));
    greatest = greater(greatest, greater(a, b));
    greatest_unsigned = greater(greatest_unsigned, greater(bits_as<Bits>(a), bits_as<Bits>(b)));
  }
  return greater(greater(make(least), make(greatest)), make(bits_as<Signed>(greatest_unsigned)));
}

// These keys are as narrow as the elements, so that a vector holds more of them.
template <class C, class Key = typename C::Key>
void maxima(const KeyRule& rule, const Run& run, int64_t group, Key* keys, std::byte* spare) {
  using T = typename C::Bits;
  using V = Along<T>;
  const KeyMaker<C, V> make(rule);
  const int64_t vectors = std::max<int64_t>(group / V::kCount, 1);  // that are merged into one
  const auto [first, count, limit, is_stream] = run;
  const std::byte* end = first + count * sizeof(T);
  std::byte* to = spare;
  for (const std::byte* data = first; data < end; to += kVectorBytes) {
    if (C::kIsFloat && vectors >= 8 && rule.nan > 0) {
      greatest_of_floats(make, first, data, vectors, is_stream).store(to);
      data += vectors * kVectorBytes;
      continue;
    }
    V greatest = V::splat(std::numeric_limits<T>::min());
    for (int64_t i = 0; i < vectors; ++i, data += kVectorBytes) {
      if (is_stream) prefetch_for(first, data);
      greatest = greater(greatest, make(data));
    }
    greatest.store(to);
  }
  const int64_t groups = count / group;
  for (int64_t left = count / vectors; left > groups; left /= 2) halve<T>(spare, left);
  for (int64_t i = 0; i < groups; i += Along<Key>::kCount)
    store_keys(widen<Key>(Lanes<T, Along<Key>::kCount>::load(spare + i * sizeof(T))), keys + i);
}

template <class C, bool kStores, class Key = typename C::Key, class V = Along<Key>>
struct SiftStep {
  template <class Real>
  TENFOLD_INLINE void operator()(V keys, int64_t /*at*/, Real real) {
    const auto is_below = hn::Lt(keys.raw, low.raw);
    const auto is_inside = real(hn::Not(hn::Or(is_below, hn::Gt(keys.raw, high.raw))));
    below = count_lanes(real(is_below), below);
    nans.add(keys, real);
    if constexpr (kStores) {
      inside += store_chosen(keys, is_inside, to + inside);
    } else {
      inside += static_cast<int64_t>(hn::CountTrue(typename V::Tag(), is_inside));
    }
  }
  V low;
  V high;
  V below;
  NanCount<C> nans;
  Key* to;
  int64_t inside;
};

template <class C, bool kStores, class Key = typename C::Key>
TENFOLD_INLINE cpu::Sifted sift_as(const KeyRule& rule, const Run& run, Key low, Key high,
                                   Key* inside) {
  using V = Along<Key>;
  SiftStep<C, kStores> step{V::splat(low),     V::splat(high), V::splat(0),
                            NanCount<C>(rule), inside,         0};
  each_key_vector<C>(rule, run, step);
  return {.below = total_of(step.below), .inside = step.inside, .nans = step.nans.total()};
}

template <class C, class Key = typename C::Key>
cpu::Sifted sift(const KeyRule& rule, const Run& run, Key low, Key high, Key* inside) {
  return inside != nullptr ? sift_as<C, true>(rule, run, low, high, inside)
                           : sift_as<C, false>(rule, run, low, high, inside);
}

}  // namespace tenfold::HWY_NAMESPACE
