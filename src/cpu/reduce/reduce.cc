// The driver: the domain's tasks go through a loader and a fold, and their states to a sink.
#include "cpu/reduce/reduce.h"

#include "core/rehearsal.h"
#include "cpu/parallel.h"
#include "cpu/reduce/domain/dense.h"
#include "cpu/reduce/domain/groups.h"
#include "cpu/reduce/few.h"
#include "cpu/reduce/fold/fold.h"
#include "cpu/reduce/load/shared_weights.h"
#include "cpu/reduce/route.h"
#include "cpu/reduce/sink/blocks.h"
#include "cpu/reduce/sink/scattered.h"
#include "cpu/reduce/small.h"
#include "cpu/reduce/strands.h"

namespace tenfold::cpu {
namespace {

// A call that needs no more scratch than this keeps it on the stack.
constexpr int64_t kLocalScratchBytes = 32 * kKiB;
// The hardware fetches past the end of one worker's scratch, and would take the next one's lines.
constexpr int64_t kGapBytes = kKiB;

template <class Domain>
struct Worker {
  Worker(const Job& job, const Schedule& schedule, std::byte* scratch)
      : arena(scratch), fold(job, schedule, arena), sink(job, arena), room(arena) {}

  Arena arena;
  Fold fold;
  typename Domain::Sink sink;
  typename Domain::Room room;
};

template <class Domain>
[[gnu::noinline]] Outcome reduce_in_tasks(const Job& job, int workers, const Context& context,
                                          const Tuning& tuning) {
  const Schedule schedule(job, workers, tuning);
  const Domain domain(job, schedule, context);

  Arena measured(nullptr);
  BlockTable(job, domain.blocks(), measured);
  const int64_t table_bytes = measured.used();
  const int64_t worker_bytes = Worker<Domain>(job, schedule, nullptr).arena.used() + kGapBytes;
  const int64_t bytes = table_bytes + worker_bytes * schedule.workers;
  alignas(kCacheLine) std::array<std::byte, kLocalScratchBytes> local;
  const Buffer heap =
      bytes > kLocalScratchBytes ? Buffer(static_cast<size_t>(bytes), context.allocator) : Buffer();
  if (is_rehearsal(context)) return {};
  std::byte* const scratch = bytes > kLocalScratchBytes ? heap.data() : local.data();
  Arena shared(scratch + worker_bytes * schedule.workers);
  const BlockTable table(job, domain.blocks(), shared);

  std::atomic<bool> refused{false};
  std::atomic<bool> in_doubt{false};
  const auto take_task = [&, scratch, worker_bytes, &plan = job.plan, &recipe = job.recipe](
                             int id, int64_t index) {
    if (id > 0) {
      // Most of a plan is room for axes that it does not have, so fetch only the members that are
      // in use.
      prefetch_all(*plan.kept.span().data(), *plan.reduced.span().data(), plan.outputs, plan.mask,
                   plan.groups, plan.targets[0], job, recipe, schedule, domain, table);
    }
    Worker<Domain> worker(job, schedule, scratch + id * worker_bytes);
    domain.for_each_share(index, worker.room, [&](const Share& share) {
      worker.sink.expect(share.panel);
      const States states =
          share.elements.length > 0 ? worker.fold(share.panel, share.elements) : States{};
      share.block == Share::kWhole
          ? worker.sink.take(share.panel, states, worker.fold.tallies())
          : table.take(share.block, share.panel, states, worker.fold.tallies());
    });
    if (worker.fold.refused()) refused.store(true, std::memory_order_relaxed);
    if (worker.sink.in_doubt()) in_doubt.store(true, std::memory_order_relaxed);
  };
  parallel_for(context, schedule.workers, domain.tasks(), take_task);
  if (domain.joins() == 0) return {refused, in_doubt};

  constexpr int64_t kBytesPerJoin = 128 * kKiB;
  const int64_t outputs = job.plan.outputs;
  const int64_t tasks = divide_up(table_bytes, kBytesPerJoin);
  const int64_t some = round_up(divide_up(outputs, tasks), kMaxLanes);
  parallel_for(context, schedule.workers, divide_up(outputs, some), [&](int id, int64_t index) {
    Arena arena(scratch + id * worker_bytes);
    typename Domain::Sink sink(job, arena);
    for (int64_t join = 0; join < domain.joins(); ++join) {
      const Panel panel =
          domain.panel_of(join, {index * some, std::min(some, outputs - index * some)});
      const auto [states, tallies] = table.join(panel, domain.blocks_of(join));
      sink.take(panel, states, tallies);
    }
    if (sink.in_doubt()) in_doubt.store(true, std::memory_order_relaxed);
  });
  return {refused, in_doubt};
}

[[gnu::noinline]] Outcome reduce_and_transpose(const Plan& plan, const Recipe& recipe,
                                               const Context& context, const Tuning& tuning) {
  const ScatteredResults results(plan, recipe, context);
  const Outcome outcome = reduce(results.dense_plan(), recipe, context, tuning);
  if (!is_rehearsal(context)) results.place();
  return outcome;
}

[[gnu::noinline]] Outcome reduce_with_shared_weights(const Plan& plan, const Recipe& recipe,
                                                     const Context& context, const Tuning& tuning) {
  const DefaultFloatMode mode;
  const SharedWeights shared(plan, recipe, context);
  return reduce(shared.plan, shared.recipe, context, tuning);
}

}  // namespace

Outcome reduce(const Plan& plan, const Recipe& recipe, const Context& context,
               const Tuning& tuning) {
  if (recipe.weighs() && SharedWeights::suit(plan, recipe, tuning))
    return reduce_with_shared_weights(plan, recipe, context, tuning);
  Recipe adapted;
  const Job job = choose_route(plan, recipe, choose_isa(context), tuning, adapted);
  const DefaultFloatMode mode;
  const bool is_real = !is_rehearsal(context);
  if (job.is_small()) return is_real ? reduce_small(job) : Outcome();
  if (job.has_few() && plan.outputs <= tuning.tiny_elements) {  // too few to weigh up threads for
    if (is_real) reduce_few(job, 1, context, tuning);
    return {};
  }
  if (ScatteredResults::are_worthwhile(plan, tuning))
    return reduce_and_transpose(plan, recipe, context, tuning);
  int workers = workers_for(job, context, tuning);
  const bool is_brief =
      context.executor == nullptr && workers > 1 && effort(job) < tuning.waking_bytes;
  if (is_brief && !look_or_guess(context, pool_is_in_demand)) workers = 1;
  if (plan.groups != nullptr) return reduce_in_tasks<GroupDomain>(job, workers, context, tuning);
  if (!job.has_few() && job.route != Route::kStrands)
    return reduce_in_tasks<DenseDomain>(job, workers, context, tuning);
  if (!job.has_few()) reduce_strands(job, workers, context, tuning);
  if (job.has_few() && is_real) reduce_few(job, workers, context, tuning);
  return {};
}

}  // namespace tenfold::cpu
