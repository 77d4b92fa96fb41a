// The sparse functions: check the arguments, and call the back end.
#include "tenfold/sparse.h"

#include "cpu/sparse/backend.h"
#include "gpu/sparse/cuda.h"
#include "ops/cpu_or_cuda.h"

namespace tenfold::sparse {
namespace {

Outcome run_plainly(const detail::Call& call, const Context& context) {
  detail::Tuning tuning;
  return detail::run(call, context, tuning);
}

// NOLINTNEXTLINE(bugprone-unchecked-optional-access): each task sets the parts that its caller
// takes
Tensor take(std::optional<Tensor>& part) { return std::move(*part); }

CooTensor take_coo(Outcome&& outcome) {
  return {take(outcome.indices), take(outcome.first), outcome.shape};
}

CompressedTensor take_like(const Compressed& a, Outcome&& outcome) {
  return {take(outcome.offsets), take(outcome.indices), take(outcome.first), outcome.shape,
          a.by_columns};
}

}  // namespace

Outcome detail::run(const Call& call, const Context& context, Tuning& tuning) {
  const Plan plan(call);
  if (is_on_cuda(plan.device, call.name(plan.lead))) {
    if constexpr (TENFOLD_HAS_CUDA) return run_on_cuda(plan, context);
  }
  return run_on_cpu(plan, context, tuning);
}

void check(const Coo& a, const Context& context) { run_plainly({Task::kCheck, {a}}, context); }

CooTensor coalesce(const Coo& a, const Context& context) {
  return take_coo(run_plainly({Task::kCoalesce, {a}}, context));
}

Tensor hash_indices(const Coo& a, const Context& context) {
  Outcome outcome = run_plainly({Task::kHash, {a}}, context);
  return take(outcome.first);
}

CooTensor multiply(const Coo& a, const Coo& b, const Options& options, const Context& context) {
  return take_coo(run_plainly({Task::kMultiply, {a, b}, options}, context));
}

CooTensor multiply(const Coo& a, const View& b, const Options& options, const Context& context) {
  return take_coo(run_plainly({Task::kMultiply, {a, b}, options}, context));
}

CooTensor mask(const Coo& x, const Coo& pattern, const Options& options, const Context& context) {
  return take_coo(run_plainly({Task::kMask, {x, pattern}, options}, context));
}

CooTensor mask(const View& x, const Coo& pattern, const Options& options, const Context& context) {
  return take_coo(run_plainly({Task::kMask, {x, pattern}, options}, context));
}

Positions intersect(const Coo& a, const Coo& b, const Options& options, const Context& context) {
  Outcome outcome = run_plainly({Task::kIntersect, {a, b}, options}, context);
  return {take(outcome.first), take(outcome.second)};
}

Aligned align(const Coo& a, const Coo& b, const Options& options, const Context& context) {
  Outcome outcome = run_plainly({Task::kAlign, {a, b}, options}, context);
  Tensor b_values = take(outcome.second);
  return {take_coo(std::move(outcome)), std::move(b_values)};
}

void check(const Compressed& a, const Context& context) {
  run_plainly({Task::kCheck, {a}}, context);
}

CompressedTensor coalesce(const Compressed& a, const Context& context) {
  return take_like(a, run_plainly({Task::kCoalesce, {a}}, context));
}

CompressedTensor multiply(const Compressed& a, const Compressed& b, const Options& options,
                          const Context& context) {
  return take_like(a, run_plainly({Task::kMultiply, {a, b}, options}, context));
}

CompressedTensor multiply(const Compressed& a, const View& b, const Options& options,
                          const Context& context) {
  return take_like(a, run_plainly({Task::kMultiply, {a, b}, options}, context));
}

CompressedTensor mask(const Compressed& x, const Compressed& pattern, const Options& options,
                      const Context& context) {
  return take_like(x, run_plainly({Task::kMask, {x, pattern}, options}, context));
}

CompressedTensor mask(const View& x, const Compressed& pattern, const Options& options,
                      const Context& context) {
  return take_like(pattern, run_plainly({Task::kMask, {x, pattern}, options}, context));
}

Positions intersect(const Compressed& a, const Compressed& b, const Options& options,
                    const Context& context) {
  Outcome outcome = run_plainly({Task::kIntersect, {a, b}, options}, context);
  return {take(outcome.first), take(outcome.second)};
}

}  // namespace tenfold::sparse
