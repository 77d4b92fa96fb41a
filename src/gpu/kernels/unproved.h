// The second pass of correctly rounded sums. Each thread has a LongTotal in its own memory.
#pragma once

#include "gpu/kernels/elements.h"

namespace tenfold::TENFOLD_TARGET {

template <class Total>
struct UnprovedKernel {
  TENFOLD_DEVICE void operator()(const Thread& thread) const {
    const int64_t number = thread.group * kGroupSize + thread.index;
    if (number >= job.count * job.ways) return;
    const auto* totals_in = static_cast<const Total*>(job.totals_in);
    auto* totals_out = static_cast<Total*>(job.totals_out);
    const int64_t sum = number / job.ways;
    const int part = static_cast<int>((job.first + sum) % job.parts);
    const int64_t output = (job.first + sum) / job.parts;
    const Offsets row = job.kept.locate(output);
    const bool is_grouped = job.runs.starts != nullptr;
    std::byte* result = job.results + row.output * job.result_scale + part * job.result_bytes;
    const auto first_try = reinterpreted<double>(
        cast_element(DType::kFloat64, job.result_dtype, load_element(result, job.result_bytes)));
    const bool is_blank = job.runs.has_values != nullptr && !job.runs.has_values[output];
    if (first_try == first_try || is_blank) {
      if (totals_out != nullptr) totals_out[number].kept = gpu::UnprovedJob::kProved;
      return;
    }

    int64_t start = 0;
    int64_t length = job.length;
    if (is_grouped && totals_in == nullptr) {
      start = job.runs.starts[output / job.runs.width];
      length = job.runs.starts[output / job.runs.width + 1] - start;
    }
    Total total;
    TENFOLD_KEEP_LOOP
    for (int64_t i = number % job.ways; i < length && !total.sum.is_nan(); i += job.ways) {
      totals_in != nullptr
          ? total.merge(totals_in[sum * job.length + i])
          : take(total, row, job.reduced.locate(job.runs.position_of(start + i)), part);
    }
    if (totals_out != nullptr) {
      totals_out[number] = total;
      return;
    }
    const double value = total.sum.finish(job.is_mean ? total.kept : 1, job.result_dtype);
    store_element(result, job.result_bytes,
                  cast_element(job.result_dtype, DType::kFloat64, reinterpreted<Bits>(value)));
  }

  TENFOLD_DEVICE void take(Total& total, const Offsets& row, const Offsets& at, int part) const {
    if (!kept_by<1>(job, row.mask, {at.mask})[0]) return;
    const Bits element =
        cast_element(job.widest, job.input_dtype,
                     load_element(job.input + row.input + at.input, job.input_bytes));
    total.take(job.addend, job.kind, element[0], element[1], part, job.omit_nans);
  }

  gpu::UnprovedJob job;
};

}  // namespace tenfold::TENFOLD_TARGET
