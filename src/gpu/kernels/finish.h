// Turns an output's state into its results. Only the usual casts are made here, since each kernel
// carries a copy; the host sends the others through the transfer kernel.
#pragma once

#include "core/groups.h"
#include "gpu/kernels/prelude.h"

namespace tenfold::TENFOLD_TARGET {

template <Field kField>
inline constexpr bool kIsPosition = is_position(kField);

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
TENFOLD_DEVICE void finish_fields(const Reducer& reducer, const gpu::ReduceJob& job,
                                  const OneState<Reducer>& state, const Kept& kept,
                                  const Row& row) {
  constexpr auto kField = static_cast<Field>(kNumber);
  if constexpr (Gives<Reducer, kField>) {
    const gpu::Target& target = job.targets[kNumber];
    if (target.data != nullptr) {
      const Tally tally{
          .length = row.elements, .kept = static_cast<double>(kept.count), .first = kept.first};
      auto value = reducer.finish(FieldTag<kField>{}, state, tally);
      if constexpr (kIsPosition<kField>) {
        if (value >= 0) value = job.runs.position_of(row.start + value);
      }
      store_value(target.data + target.scale * (target.by_number ? row.number : row.output), target,
                  job.result_format, value);
    }
  }
  if constexpr (kNumber + 1 < kFields) finish_fields<kNumber + 1>(reducer, job, state, kept, row);
}

template <class Reducer>
TENFOLD_DEVICE void finish(Reducer reducer, const gpu::ReduceJob& job,
                           const OneState<Reducer>& state, const Kept& kept, const Row& row) {
  if (job.runs.has_values != nullptr)
    job.runs.has_values[row.number] = !job.runs.fills || kept.count > 0;
  if constexpr (requires { reducer.label; }) {
    if (job.groups != nullptr) reducer.label = job.runs.labels[row.group];
  }
  finish_fields(reducer, job, state, kept, row);
}

}  // namespace tenfold::TENFOLD_TARGET
