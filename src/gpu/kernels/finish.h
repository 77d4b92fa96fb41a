// Turns an output's state into its results. Only the usual casts are made here, since each kernel
// carries a copy; the host sends the others through the transfer kernel.
#pragma once

#include "core/groups.h"
#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <Field kField>
inline constexpr bool kIsPosition = is_position(kField);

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

template <bool kMayBeGrouped, int kNumber = 0, class Reducer>
TENFOLD_DEVICE void finish_fields(const Reducer& reducer, const gpu::ReduceJob& job,
                                  const Partial<OneState<Reducer>>& total, const Row& row) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    const gpu::Target& target = job.targets[kNumber];
    if (target.data != nullptr) {
      const Tally tally{
          .length = row.elements, .kept = static_cast<double>(total.kept), .first = total.first};
      auto value = reducer.finish(FieldTag<kField>{}, total.state, tally);
      if constexpr (kMayBeGrouped && kIsPosition<kField>) {
        if (value >= 0) value = job.runs.position_of(row.start + value);
      }
      store_value(target.data + target.scale * (target.by_number ? row.number : row.output), target,
                  job.result_format, value);
    }
  }
  if constexpr (kNumber + 1 < kFields)
    finish_fields<kMayBeGrouped, kNumber + 1>(reducer, job, total, row);
}

template <bool kMayBeGrouped, class Reducer>
TENFOLD_DEVICE void finish(Reducer reducer, const gpu::ReduceJob& job,
                           const Partial<OneState<Reducer>>& total, const Row& row) {
  if (kMayBeGrouped && job.groups != nullptr) {
    job.runs.left[row.number] = job.runs.fills ? total.kept : 1;
    if constexpr (requires { reducer.label; }) reducer.label = job.runs.labels[row.group];
  }
  finish_fields<kMayBeGrouped>(reducer, job, total, row);
}

}  // namespace tenfold::TENFOLD_TARGET
