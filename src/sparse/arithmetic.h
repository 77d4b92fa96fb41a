// Sums of duplicates, and products, for every back end. Both are taken in the widest type of the
// values' kind, and then rounded.
#pragma once

#include "reducers/prelude.h"
#include "sparse/entries.h"

#pragma push_macro("TENFOLD_TARGET")
#undef TENFOLD_TARGET
#define TENFOLD_TARGET sparse
#include "reducers/cast-inl.h"
#pragma pop_macro("TENFOLD_TARGET")

namespace tenfold::sparse {

using Complex = Stored<DType::kComplex128>;

template <class T>
TENFOLD_INLINE T plus(T a, T b) {
  return (Scalar<T>{a} + Scalar<T>{b}).value;
}
TENFOLD_INLINE Complex plus(Complex a, Complex b) { return {a[0] + b[0], a[1] + b[1]}; }

template <class T>
TENFOLD_INLINE T times(T a, T b) {
  return (Scalar<T>{a} * Scalar<T>{b}).value;
}

TENFOLD_INLINE bool is_finite(double x) { return std::fabs(x) < kInfinity; }

// a b + c d. One product can overflow where the sum of the two does not.
TENFOLD_INLINE double sum_of_products(double a, double b, double c, double d) {
  const double sum = a * b + c * d;
  if (is_finite(sum)) [[likely]] {
    return sum;
  }
  const double rescued = 4 * ((a / 2) * (b / 2) + (c / 2) * (d / 2));
  return is_finite(rescued) ? rescued : sum;
}

TENFOLD_INLINE Complex times(Complex a, Complex b) {
  return {sum_of_products(a[0], b[0], -a[1], b[1]), sum_of_products(a[0], b[1], a[1], b[0])};
}

// A float64 sum with room for any exponent: while it is huge, it is kept in a larger unit.
class RoomySum {
 public:
  TENFOLD_INLINE void add(double term) {
    if (!is_scaled_ && !is_finite(sum_ + term)) {
      is_scaled_ = true;
      sum_ *= kDown;
    }
    sum_ += is_scaled_ ? term * kDown : term;
    if (is_scaled_ && std::fabs(sum_) < 0x1p900) {
      is_scaled_ = false;
      sum_ *= kUp;
    }
  }

  TENFOLD_INLINE double value() const { return is_scaled_ ? sum_ * kUp : sum_; }

 private:
  static constexpr double kUp = 0x1p64;
  static constexpr double kDown = 0x1p-64;

  double sum_ = 0;
  bool is_scaled_ = false;
};

TENFOLD_INLINE const std::byte* member(const Source& source, Runs::Run run, const std::byte* column,
                                       int64_t i) {
  return column + source.runs.position(run.begin + i) * source.values.entry_stride;
}

// Adds a column of float64 again if its plain sum is not finite, which may be so only on the way.
TENFOLD_INLINE double without_overflow(double plain, const Source& source, Runs::Run run,
                                       const std::byte* column) {
  if (is_finite(plain)) [[likely]] {
    return plain;
  }
  RoomySum sum;
  TENFOLD_KEEP_LOOP
  for (int64_t i = 0; i < run.size; ++i) {
    sum.add(load_stored<DType::kFloat64>(member(source, run, column, i)));
  }
  return sum.value();
}

// The sum of one column over a run of entries, in stored order. An empty run gives zero.
template <DType kDType>
TENFOLD_INLINE Stored<kDType> sum_of(const Source& source, Runs::Run run, const std::byte* column) {
  constexpr DType kWide = kWidestOf<kDType>;
  const auto stored = [&](int64_t i) {
    return load_stored<kDType>(member(source, run, column, i));
  };
  const Stored<kDType> first = run.size > 0 ? stored(0) : Stored<kDType>{};
  if (run.size <= 1) return first;
  Stored<kWide> sum = cast<kWide, kDType>(first);
  TENFOLD_KEEP_LOOP
  for (int64_t i = 1; i < run.size; ++i) sum = plus(sum, cast<kWide, kDType>(stored(i)));
  if constexpr (kDType == DType::kFloat64) sum = without_overflow(sum, source, run, column);
  if constexpr (kDType == DType::kComplex128) {
    sum = {without_overflow(sum[0], source, run, column),
           without_overflow(sum[1], source, run, column + sizeof(double))};
  }
  return cast<kDType, kWide>(sum);
}

}  // namespace tenfold::sparse
