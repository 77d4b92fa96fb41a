#include "cpu/sparse/backend.h"

#include "core/layout.h"
#include "cpu/sparse/lines.h"
#include "os/memory.h"
#include "sparse/steps.h"

namespace tenfold::sparse {

int64_t CpuBackend::most_bytes() {
  static const int64_t bytes = os::physical_bytes().value_or(kMostPairs);
  return bytes;
}

// A system that overcommits would grant the memory, and kill the process that fills it.
Tensor CpuBackend::tensor(DType dtype, const Dims& shape) const {
  if (element_count(shape, "the result") > most_bytes() / size_of(dtype)) {
    throw Error(ErrorCode::kOutOfMemory, "an array of shape " + describe(shape) +
                                             " is too large for " + std::to_string(most_bytes()) +
                                             " bytes of memory");
  }
  return {dtype, shape, team.context.allocator};
}

Outcome run_on_cpu(const Plan& plan, const Context& context, detail::Tuning& tuning) {
  const CpuBackend backend{{context, tuning.grain}, tuning.strategy};
  if (std::optional<Outcome> outcome = run_by_lines(backend, plan)) return std::move(*outcome);
  return run_steps(backend, plan);
}

}  // namespace tenfold::sparse
