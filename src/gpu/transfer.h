// Fills, copies and casts results on a device.
#pragma once

#include "core/plan.h"
#include "gpu/session.h"

namespace tenfold::gpu {

// A job that lacks only its source.
TransferJob transfer_to(Session& session, AxisSpan axes, Plan::Target to, DType to_dtype,
                        DType from_dtype);

// For arrays that are not empty. `element` is on the host, and has the dtype of `out`. A copy
// casts.
void fill(Session& session, const Operand& out, const std::byte* element);
void copy(Session& session, const Operand& out, const Operand& from);

}  // namespace tenfold::gpu
