#include "gpu/sparse/cuda.h"

#include "gpu/cuda/thrust_backend.h"
#include "gpu/sparse/backend.h"

namespace tenfold::sparse {

Outcome run_on_cuda(const Plan& plan, const Context& context) {
  const OnThrust<on_cuda::ThrustBackend> backend(plan.device, context);
  return on_cuda::with_own_errors("a sparse call", [&] { return run_steps(backend, plan); });
}

}  // namespace tenfold::sparse
