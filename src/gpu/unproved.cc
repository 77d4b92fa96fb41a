#include "gpu/unproved.h"

#include <algorithm>
#include <vector>

namespace tenfold::gpu {
namespace {

constexpr int64_t kMostTotals = 16384;  // in scratch at once
constexpr int64_t kElementsPerThread = 64;
constexpr int64_t kTotalsPerThread = 32;

UnprovedJob job_for(Session& session, const Plan& plan, const Recipe& recipe) {
  const DType real = real_of(recipe.results()[0].dtype);
  return {.first = 0,
          .count = plan.outputs * parts_of(recipe.input),
          .ways = 1,
          .length = plan.length,
          .parts = parts_of(recipe.input),
          .kept = session.indexer(plan.kept.span()),
          .reduced = session.indexer(plan.reduced.span()),
          .input = plan.input,
          .mask = plan.mask,
          .mask_bytes = plan.mask_bytes,
          .inverts_mask = recipe.inverts_mask,
          .runs = {},
          .input_dtype = recipe.input,
          .widest = widest_of(recipe.input),
          .kind = kind_of(recipe.input),
          .input_bytes = size_of(recipe.input),
          .omit_nans = recipe.nan_policy == NanPolicy::kOmit,
          .addend = addend_of(recipe.op),
          .is_mean = recipe.op == Op::kMean,
          .results = plan.targets[0].data,
          .result_scale = plan.targets[0].scale,
          .result_dtype = real,
          .result_bytes = size_of(real),
          .totals_in = nullptr,
          .totals_out = nullptr};
}

// Few long sums are shared between threads, whose totals further passes merge. The last one writes
// to `totals` if there are any.
template <class Total>
void run_passes(Session& session, UnprovedJob job, Total* totals) {
  job.ways =
      std::clamp<int64_t>(kMostTotals / job.count, 1, divide_up(job.length, kElementsPerThread));
  while (true) {
    job.totals_out = job.ways > 1 ? session.scratch<Total>(job.count * job.ways) : totals;
    session.launch(session.kernels().unproved, job);
    if (job.ways == 1) return;
    job.totals_in = job.totals_out;
    job.length = job.ways;
    job.ways = divide_up(job.ways, kTotalsPerThread);
  }
}

}  // namespace

template <class Sum>
void total_unproved(Session& session, const Plan& plan, const Recipe& recipe,
                    const TakeTotal<Sum>& take) {
  UnprovedJob job = job_for(session, plan, recipe);
  const int64_t all = job.count;
  std::vector<LongTotal<Sum>> totals(std::min(all, kMostTotals));
  auto* on_device = session.scratch<LongTotal<Sum>>(std::ssize(totals));
  for (; job.first < all; job.first += job.count) {
    job.count = std::min(all - job.first, kMostTotals);
    run_passes(session, job, on_device);
    session.copy_and_wait(totals.data(), on_device, job.count * sizeof(totals[0]));
    for (int64_t i = 0; i < job.count; ++i) {
      const int64_t number = job.first + i;
      if (totals[i].kept != UnprovedJob::kProved) {
        take(number / job.parts, static_cast<int>(number % job.parts), totals[i]);
      }
    }
  }
}
template void total_unproved(Session&, const Plan&, const Recipe&, const TakeTotal<LongSum>&);
template void total_unproved(Session&, const Plan&, const Recipe&, const TakeTotal<SquareSum>&);

void settle_unproved(Session& session, const Plan& plan, const Recipe& recipe, const Runs& runs) {
  UnprovedJob job = job_for(session, plan, recipe);
  job.runs = runs;
  with_long_sum(job.addend, [&]<class Sum>(std::type_identity<Sum> /*type*/) {
    run_passes<LongTotal<Sum>>(session, job, nullptr);
  });
}

}  // namespace tenfold::gpu
