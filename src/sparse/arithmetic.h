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
TENFOLD_INLINE Complex times(Complex a, Complex b) {
  return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
}

// The sum of one column over a run of entries, in stored order. An empty run gives zero.
template <DType kDType>
TENFOLD_INLINE Stored<kDType> sum_of(const Source& source, Runs::Run run, const std::byte* column) {
  constexpr DType kWide = kWidestOf<kDType>;
  const auto stored = [&](int64_t i) {
    return load_stored<kDType>(column +
                               source.runs.position(run.begin + i) * source.values.entry_stride);
  };
  const Stored<kDType> first = run.size > 0 ? stored(0) : Stored<kDType>{};
  if (run.size <= 1) return first;
  Stored<kWide> sum = cast<kWide, kDType>(first);
  TENFOLD_KEEP_LOOP
  for (int64_t i = 1; i < run.size; ++i) sum = plus(sum, cast<kWide, kDType>(stored(i)));
  return cast<kDType, kWide>(sum);
}

}  // namespace tenfold::sparse
