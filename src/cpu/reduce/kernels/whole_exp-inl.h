// Integers differ by whole numbers, so the exponentials in their logsumexp come from a table.

namespace tenfold::HWY_NAMESPACE {

class ScaledExpOfWhole {
 public:
  TENFOLD_INLINE ScaledExpOfWhole() : table_(table()) {}

  // x may be anything in a lane whose result is not used, as in those past the last column.
  template <class V>
  TENFOLD_INLINE V operator()(V x) const {
    if constexpr (std::is_same_v<V, Real>) {
      return scaled_exp(x);
    } else {
      const V steps = select(absolute(x) < V::splat(kLast), absolute(x), V::splat(kLast));
      const auto index =
          bits_as<int64_t>(steps + V::splat(kIntegerWindow)) & As<int64_t, V>::splat(1023);
      return {hn::GatherIndex(typename V::Tag(), table_, index.raw)};
    }
  }

 private:
  static constexpr int kLast = 750;  // whose exponential has vanished

  static const double* table() {
    static const std::array<double, kLast + 1> kValues = make_table();
    return kValues.data();
  }

  static std::array<double, kLast + 1> make_table() {
    std::array<double, kLast + 1> values;
    for (int i = 0; i <= kLast; ++i) values[i] = scaled_exp(Real{-static_cast<double>(i)}).value;
    return values;
  }

  const double* table_;
};

}  // namespace tenfold::HWY_NAMESPACE
