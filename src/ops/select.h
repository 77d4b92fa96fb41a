// The functions of tenfold/select.h, with a tuning that tests can change.
#pragma once

#include "cpu/select/select.h"

namespace tenfold {

void top_k_tuned(const View& x, int64_t k, const TopKOptions& options,
                 detail::Destination& destination, const Context& context,
                 const cpu::SelectTuning& tuning);
void quantile_tuned(const View& x, const View& q, const QuantileOptions& options,
                    bool gives_float64, detail::Destination& destination, const Context& context,
                    const cpu::SelectTuning& tuning);

}  // namespace tenfold
