// What attention does between its two products, and after them. Included once per target.

namespace tenfold::HWY_NAMESPACE {

// Scales the scores and applies the mask, in place. Returns the greatest.
template <class T>
TENFOLD_INLINE T mask_scores(T* scores, int64_t reach, T scale, const cpu::MaskRow mask) {
  using V = Along<T>;
  const V masked = V::splat(-kInfinity);
  const V lowest =
      V::splat(static_cast<T>(std::max<double>(mask.lowest, std::numeric_limits<T>::lowest())));
  Greatest<T> greatest;
  each_vector<V>(reach, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
    V x = load_vector(scores + i) * V::splat(scale);
    if (mask.flags != nullptr) {
      using Bits = As<Unsigned<sizeof(T)>, V>;
      Bits flags = widen<typename Bits::Lane>(load_bits<As<uint8_t, V>>(mask.flags + i, extent));
      x = select(flags == Bits::splat(0), masked, x);
    } else if (mask.addends != nullptr) {
      V addend = load_floats<Plain<T>>(mask.addends, i, extent);
      x = select(either(addend < lowest, addend == lowest), masked, x + addend);
    }
    x = filled(x, extent, -kInfinity);
    greatest.see(x, x);
    store_vector(scores + i, x);
  });
  return greatest.value();
}

template <class T>
double weigh_scores(std::byte* bytes, int64_t reach, int64_t keys, double scale,
                    const cpu::MaskRow& mask) {
  using V = Along<T>;
  T* const scores = reinterpret_cast<T*>(bytes);
  const V no_part = V::splat(-0.0);
  const T greatest = mask_scores(scores, reach, static_cast<T>(scale), mask);
  const int64_t weighed = std::isfinite(greatest) ? round_up(reach, V::kCount) : 0;
  for (int64_t i = weighed; i < keys; i += V::kCount) store_vector(scores + i, no_part);
  if (weighed == 0) return greatest == -kInfinity ? 0 : kNaN;

  // A subnormal weight would take some processors a hundred cycles in each multiplication.
  const V least = V::splat(std::numeric_limits<T>::min() * static_cast<T>(kExpScale));
  const Row row{bytes, bytes, nullptr, weighed, 0, nullptr, nullptr, nullptr};
  FixedTotal<T> totals[1];
  add_powers<Plain<T>>(row, greatest, totals, [=](int64_t i, V gap, V power) TENFOLD_LAMBDA {
    V weight = unless(power < least, power) * V::splat(1 / kExpScale);
    store_vector(scores + i, select(gap == V::splat(-kInfinity), no_part, weight));
  });
  return 1 / totals[0].less(0);
}

template <class Format>
bool place_scaled(std::byte* to, const std::byte* sums, int64_t count, double factor) {
  using T = Computed<Format>;
  using V = Along<T>;
  V nans = V::splat(0);
  each_vector<V>(count, [&](int64_t i, auto extent) TENFOLD_LAMBDA {
    // A masked key can change the sign of a zero sum. Adding 0 makes every zero positive.
    V x = load_floats<Plain<T>>(sums, i, extent) * V::splat(static_cast<T>(factor)) + V::splat(0);
    nans = nans | is_nan(x);
    store_floats<Format>(to, i, x, extent);
  });
  return in_no_lane(nans);
}

}  // namespace tenfold::HWY_NAMESPACE
