#include "gpu/unique/cuda.h"

#include "gpu/cuda/thrust_backend.h"
#include "gpu/unique/unique.h"

namespace tenfold::on_cuda {

Unique unique(const UniquePlan& plan, const UniqueOptions& options, const Context& context) {
  const ThrustBackend backend(plan.device, context);
  return with_own_errors("unique", [&] { return gpu::unique(backend, plan, options); });
}

UniqueIndices get_unique_indices(const UniquePlan& plan, const UniqueIndicesOptions& options,
                                 const Context& context) {
  const ThrustBackend backend(plan.device, context);
  return with_own_errors("unique", [&] { return gpu::get_unique_indices(backend, plan, options); });
}

}  // namespace tenfold::on_cuda
