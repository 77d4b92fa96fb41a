// The CPU back end of `histogram`.
#pragma once

#include "tenfold/detail/histogram.h"

namespace tenfold::cpu {

using detail::Histogram;

struct BinRange {
  double low;
  double high;
};

Histogram histogram(const std::byte* data, DType dtype, int64_t count, BinRange range,
                    const Context& context);

}  // namespace tenfold::cpu
