#include "gpu/fingerprint.h"

#include <vector>

namespace tenfold::gpu {
namespace {

// A run may begin anywhere in a page, unless the caller knows better.
PagesJob cut_into_tasks(int64_t runs, int64_t run_bytes, bool placed, const Tuning& tuning) {
  const int64_t pages = divide_up(run_bytes, kPageWords * kWordBytes) + (placed ? 1 : 0);
  PagesJob job{};
  job.placed = placed;
  job.run_bytes = run_bytes;
  job.pages_per_task =
      std::max(tuning.least_pages, divide_up(pages, divide_up(tuning.groups, runs)));
  job.tasks_per_run = divide_up(pages, job.pages_per_task);
  job.tasks = job.groups = runs * job.tasks_per_run;
  return job;
}

uint64_t read_total(Session& session, const uint64_t* sums, int64_t count) {
  std::vector<uint64_t> copies(count);
  session.copy_and_wait(copies.data(), sums, copies.size() * sizeof(*sums));
  __uint128_t total = 0;
  for (const uint64_t sum : copies) total += sum;
  return total % kPrime;
}

uint64_t sum_by_pages(Session& session, const Shard& shard, Keys keys) {
  const AxisSpan axes = shard.axes.span();
  const Axis only{1, {}};
  PagesJob job = cut_into_tasks(shard.count / axes.back().size,
                                axes.back().size * size_of(shard.to), true, session.tuning);
  job.keys = keys;
  job.input = shard.data;
  job.runs = session.indexer(axes.size() > 1 ? axes.first(axes.size() - 1) : AxisSpan(&only, 1));
  job.origin = shard.origin;
  job.groups = std::min(job.tasks, session.tuning.groups);
  job.sums = session.scratch<uint64_t>(job.groups);
  session.launch(session.kernels().sum_pages, job);
  return read_total(session, job.sums, job.groups);
}

uint64_t sum_by_elements(Session& session, const Shard& shard, Keys keys) {
  AxisList axes = shard.axes;
  std::array<int64_t, kRoles> moved{};
  axes.follow_memory(moved);
  const std::byte* input = shard.data + moved[kInput];
  const int64_t groups = std::min(divide_up(shard.count, kGroupSize), session.tuning.groups);
  const ElementsJob job{.keys = keys,
                        .input = input,
                        .axes = session.indexer(axes.span()),
                        .origin = shard.origin + moved[kOutput],
                        .count = shard.count,
                        .from = shard.from,
                        .from_bytes = size_of(shard.from),
                        .to = shard.to,
                        .to_bytes = size_of(shard.to),
                        .groups = groups,
                        .sums = session.scratch<uint64_t>(groups)};
  session.launch(session.kernels().sum_elements, job);
  return read_total(session, job.sums, groups);
}

}  // namespace

uint64_t shard_sum(Session& session, const Shard& shard, uint64_t seed) {
  const Axis& run = shard.axes.span().back();
  const int bytes = size_of(shard.to);
  const bool paged = shard.from == shard.to && run.stride[kInput] == bytes &&
                     run.stride[kOutput] == bytes &&
                     run.size * bytes >= session.tuning.paged_run_bytes;
  return (paged ? sum_by_pages : sum_by_elements)(session, shard, Keys(seed));
}

int64_t groups_for_rows(int64_t rows, int64_t row_bytes, const Tuning& tuning) {
  return cut_into_tasks(rows, row_bytes, false, tuning).groups;
}

void sum_rows(Session& session, int64_t row_bytes, ReduceJob& job) {
  PagesJob pages = cut_into_tasks(job.outputs, row_bytes, false, session.tuning);
  pages.input = job.input;
  pages.runs = job.kept;
  pages.sums = session.scratch<uint64_t>(pages.tasks);
  session.launch(session.kernels().sum_pages, pages);
  job.partials_in.states = pages.sums;
  job.length = pages.tasks_per_run;
}

}  // namespace tenfold::gpu
