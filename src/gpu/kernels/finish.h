// Turns an output's state into its results. Only the usual casts are made here, since each kernel
// carries a copy; the host sends the others through the transfer kernel.
#pragma once

#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <class T>
TENFOLD_DEVICE void store(std::byte* to, T value) {
  *reinterpret_cast<T*>(to) = value;
}

TENFOLD_DEVICE void store_value(std::byte* to, const gpu::Target& target, const FloatFormat& format,
                                double value) {
  using enum DType;
  if (target.dtype == kFloat64) return store(to, cast<kFloat64, kFloat64>(value));
  if (target.dtype == kFloat32) return store(to, cast<kFloat32, kFloat64>(value));
  const int64_t bits = encode_minifloat(format, value);
  format.width == 16 ? store<uint16_t>(to, bits) : store<uint8_t>(to, bits);
}

TENFOLD_DEVICE void store_value(std::byte* to, const gpu::Target& target,
                                const FloatFormat& /*format*/, Array<double, 2> value) {
  using enum DType;
  target.dtype == kComplex64 ? store(to, cast<kComplex64, kComplex128>(value))
                             : store(to, cast<kComplex128, kComplex128>(value));
}

// An integer, or the bits of an extreme.
template <class T>
TENFOLD_DEVICE void store_value(std::byte* to, const gpu::Target& target, const FloatFormat& format,
                                T value) {
  store(to, target.is_float ? with_plain_nan(format, value) : value);
}

template <int kNumber = 0, class Reducer>
TENFOLD_DEVICE void finish(const Reducer& reducer, const gpu::ReduceJob& job,
                           const Partial<OneState<Reducer>>& total, int64_t output,
                           int64_t offset) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    const gpu::Target& target = job.targets[kNumber];
    if (target.data != nullptr) {
      const Tally tally{
          .length = job.elements, .kept = static_cast<double>(total.kept), .first = total.first};
      store_value(target.data + target.scale * (target.by_number ? output : offset), target,
                  job.result_format, reducer.finish(FieldTag<kField>{}, total.state, tally));
    }
  }
  if constexpr (kNumber + 1 < kFields) finish<kNumber + 1>(reducer, job, total, output, offset);
}

}  // namespace tenfold::TENFOLD_TARGET
