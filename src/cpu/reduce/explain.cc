// Describes what reduce() would do, for people who wonder why a call takes the time that it does.
#include "cpu/reduce/domain/dense.h"
#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/load/shared_weights.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/route.h"
#include "cpu/reduce/sink/scattered.h"

namespace tenfold::cpu {
namespace {

const char* name_of(Route route) {
  switch (route) {
    case Route::kSmallColumns:
      return "small columns";
    case Route::kSmallRows:
      return "small rows";
    case Route::kFewInRows:
      return "few in rows";
    case Route::kFewInColumns:
      return "few in columns";
    case Route::kColumns:
      return "columns";
    case Route::kRows:
      return "rows";
    case Route::kShortRows:
      return "short rows";
    case Route::kChannels:
      return "channels";
    case Route::kSlabs:
      return "transposed slabs";
    case Route::kStrands:
      return "transposed strands";
    case Route::kLines:
      return "transposed lines";
  }
  __builtin_unreachable();
}

const char* name_of(Loading loading) {
  switch (loading) {
    case Loading::kDirect:
      return "direct";
    case Loading::kSkipping:
      return "skipping";
    case Loading::kRowMask:
      return "row mask";
    case Loading::kStaged:
      return "staged";
  }
  __builtin_unreachable();
}

const char* name_of(RowKernel kernel) {
  switch (kernel) {
    case RowKernel::kAcross:
      return "across rows";
    case RowKernel::kScan:
      return "scan of rows";
    case RowKernel::kAlong:
      return "along a row";
    case RowKernel::kInOrder:
      return "along a row in order";
  }
  __builtin_unreachable();
}

// The kernel of the first piece of the first panel. Ragged ends may take another.
RowKernel first_row_kernel(const Job& job, const Schedule& schedule, const DenseDomain& domain) {
  const Task task = domain.task(0);
  const Panel panel = domain.first_panel(task);
  int64_t rows = schedule.one_by_one ? 1 : panel.lanes();
  int64_t length = schedule.slab > 0 ? schedule.slab : task.elements.length;
  if (schedule.splits(panel, length)) {
    rows *= kStreams;
    length = floor_pow2(length) / kStreams;
  }
  int64_t piece = job.plan.reduced.span().back().size;
  if (job.loading == Loading::kStaged) piece = schedule.slab > 0 ? length : schedule.stage / rows;
  return choose_row_kernel(job.kernels, job.recipe, rows, std::min(piece, length), piece >= length);
}

}  // namespace

std::string explain(const Plan& plan, const Recipe& recipe, const Context& context) {
  const Tuning tuning;
  if (ScatteredResults::are_worthwhile(plan, tuning)) {
    Plan dense = plan;
    dense.make_outputs_dense();
    return explain(dense, recipe, context) + ", then the results are transposed";
  }
  if (recipe.weighs() && SharedWeights::suit(plan, recipe, tuning)) {
    const SharedWeights shared(plan, recipe, context);
    return explain(shared.plan, shared.recipe, context) + ", with one list of weights";
  }
  Recipe adapted;
  const Job job = choose_route(plan, recipe, choose_isa(context), tuning, adapted);
  RowKernel kernel = choose_row_kernel(job.kernels, job.recipe, plan.outputs, plan.length, true);
  int64_t threads = 1;
  if (plan.groups != nullptr) {
    kernel = choose_row_kernel(job.kernels, job.recipe, plan.outputs_of_all_groups(),
                               divide_up(plan.length, plan.groups->count), true);
    threads = workers_for(job, context, tuning);
  } else if (job.has_few() || job.route == Route::kStrands) {
    kernel = RowKernel::kAcross;
    threads = workers_for(job, context, tuning);
  } else if (!job.is_small()) {
    const Schedule schedule(job, workers_for(job, context, tuning), tuning);
    const DenseDomain domain(job, schedule, context);
    if (!job.has_columns()) kernel = first_row_kernel(job, schedule, domain);
    threads = std::min<int64_t>(schedule.workers, domain.tasks());
  }
  return std::string("route: ") + name_of(job.route) +
         (plan.groups != nullptr ? " of groups" : "") + ", kernel: " +
         (job.has_few()       ? "elements to results"
          : job.has_columns() ? "columns"
                              : name_of(kernel)) +
         " (" + std::string(cpu::name_of(job.isa)) +
         "), loader: " + (job.recipe.weighs() ? "weighted" : name_of(job.loading)) +
         ", threads: " + std::to_string(threads);
}

}  // namespace tenfold::cpu
