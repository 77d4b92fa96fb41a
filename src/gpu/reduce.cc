// Queues the passes of a reduction, and then whatever its results still need.
#include "gpu/reduce.h"

#include <bit>
#include <cstdlib>

#include "core/filler.h"
#include "gpu/fingerprint.h"
#include "gpu/passes.h"
#include "gpu/transfer.h"
#include "reducers/prelude.h"

namespace tenfold::gpu {
namespace {

Preparation prepare(Session& session, const Plan& plan, const Recipe& recipe) {
  Preparation preparation{};
  preparation.input = recipe.input;
  preparation.bytes = size_of(recipe.input);
  preparation.aligned = is_input_aligned(plan, recipe.input);
  preparation.converts = recipe.converts();
  preparation.looks_for_nans = recipe.nan_policy != NanPolicy::kPropagate;
  if (preparation.looks_for_nans) preparation.format = FloatFormat(real_of(recipe.input));
  preparation.filler = std::bit_cast<Bits>(skipped_bytes(recipe));
  if (recipe.nan_policy == NanPolicy::kRaise) {
    preparation.refused = session.scratch<int64_t>(1);
    fill(session, Operand({preparation.refused, DType::kInt64}, "flag"),
         std::array<std::byte, sizeof(int64_t)>().data());
  }
  return preparation;
}

// Whether the kernels can cast this result themselves; see kernels/finish.h.
bool is_cast_in_kernel(const Recipe& recipe, const Recipe::Result& result) {
  const auto [field, value, dtype] = result;
  if (field == Field::kAny || field == Field::kAll)
    return size_of(dtype) == 1 && !is_inexact(dtype);
  if (recipe.family == Family::kExtreme || !is_inexact(value)) {
    return keeps_bits(dtype, value) || (dtype == value && is_inexact(value));
  }
  return kind_of(dtype) == kind_of(value);
}

// The others go to scratch as the reducer gives them.
void choose_targets(Session& session, const Plan& plan, const Recipe& recipe, ReduceJob& job) {
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const auto [field, value, dtype] = recipe.result_list[i];
    if (field == Field::kFound) continue;
    const auto [data, scale] = plan.targets[i];
    const int alignment = size_of(real_of(dtype));
    const bool direct = is_cast_in_kernel(recipe, recipe.result_list[i]) &&
                        reinterpret_cast<uintptr_t>(data) % alignment == 0 &&
                        (scale > 1 || is_aligned(data, plan.kept.span(), kOutput, alignment));
    Target& target = job.targets[static_cast<int>(field)];
    target.dtype = direct ? dtype : value;
    target.data = direct ? data : session.scratch(plan.outputs * size_of(value));
    target.scale = direct ? static_cast<int32_t>(scale) : size_of(value);
    target.by_number = !direct;
    target.is_float = kind_of(target.dtype) == Kind::kFloat;
    if (target.is_float) job.result_format = FloatFormat(target.dtype);
  }
}

Direction direction_of(const Plan& plan) {
  const int64_t along = std::abs(plan.reduced.span().back().stride[kInput]);
  const int64_t across = plan.kept.span().back().stride[kInput];
  return across == 0 || (along > 0 && along <= across) ? Direction::kRows : Direction::kColumns;
}

// The ordered hash of long, contiguous rows starts with the fingerprint's kernel.
bool is_paged(const Plan& plan, const Recipe& recipe, const Tuning& tuning) {
  const AxisSpan reduced = plan.reduced.span();
  const int bytes = size_of(recipe.input);
  return recipe.keyed() && plan.groups == nullptr && reduced.size() == 1 &&
         reduced[0].stride[kInput] == bytes && plan.length * bytes >= tuning.paged_run_bytes;
}

// Whether each bundle of columns lies side by side, and each leaf's rows at even steps upwards.
bool is_bundled(const Plan& plan, const Recipe& recipe, int bundle, const Tuning& tuning) {
  const auto divides = [](AxisSpan axes, int count) {
    return axes.size() == 1 || axes.back().size % count == 0;
  };
  const Axis& columns = plan.kept.span().back();
  return columns.stride[kInput] == size_of(recipe.input) &&
         columns.size >= tuning.least_bundles * bundle && divides(plan.kept.span(), bundle) &&
         plan.reduced.span().back().stride[kInput] > columns.stride[kInput] &&
         divides(plan.reduced.span(), kLeaf) && plan.length >= kLeaf;
}

const ReduceKernel& first_kernel(const Plan& plan, const Recipe& recipe,
                                 const ReduceKernels& kernels, const Tuning& tuning) {
  if (recipe.prepares() || plan.groups != nullptr || !is_input_aligned(plan, recipe.input))
    return kernels.general;
  const ReduceKernel& bundled = kernels.bundled;
  return bundled.launch != nullptr && is_bundled(plan, recipe, bundled.outputs, tuning)
             ? bundled
             : kernels.direct;
}

// It merges the states that the pass before it has left.
Work later_pass(const ReduceJob& job, const ReduceKernel& kernel) {
  return {.direction = Direction::kRows,
          .outputs = job.outputs,
          .length = job.length,
          .piece = kernel.piece,
          .split_to_fill = false};
}

Bounds bounds_of(const Plan& plan) {
  auto begin = reinterpret_cast<uintptr_t>(plan.input);
  for (const Axis& axis : plan.reduced.span()) {
    begin += (axis.size - 1) * std::min<int64_t>(axis.stride[kInput], 0);
  }
  constexpr uintptr_t kWithin = kVectorBytes - 1;
  return {(begin + kWithin) & ~kWithin, reinterpret_cast<uintptr_t>(plan.input_end) & ~kWithin};
}

void cast_from_scratch(Session& session, const Plan& plan, const Target& values, Plan::Target to,
                       DType dtype) {
  AxisList axes;
  int64_t stride = plan.outputs * values.scale;
  for (const Axis& axis : plan.kept.span()) {
    axes.add(axis.size, stride /= axis.size, 0, axis.stride[kOutput]);
  }
  TransferJob job = transfer_to(session, axes.span(), to, dtype, values.dtype);
  job.from = values.data;
  session.kernels().transfer(session.queue(), job);
}

Work first_pass(const Plan& plan, const ReduceJob& job, const ReduceKernel& kernel) {
  return {.direction = direction_of(plan),
          .outputs = divide_up(job.outputs, kernel.outputs),
          .length = job.length,
          .piece = kernel.piece,
          .split_to_fill = true};
}

}  // namespace

void run_passes(Session& session, const Plan& plan, const Recipe& recipe, ReduceJob job) {
  const ReduceKernels kernels = session.kernels().reduce(recipe);
  if (is_paged(plan, recipe, session.tuning)) {
    sum_rows(session, plan.length * size_of(recipe.input), job);
  }
  while (true) {
    const bool first = job.partials_in == nullptr;
    const ReduceKernel& kernel =
        first ? first_kernel(plan, recipe, kernels, session.tuning) : kernels.merging;
    job.shape = choose_shape(first ? first_pass(plan, job, kernel) : later_pass(job, kernel),
                             session.tuning);
    const int64_t splits = job.shape.splits;
    job.partials_out =
        splits > 1 ? session.scratch(job.outputs * splits * kernels.partial_bytes) : nullptr;
    kernel.launch(session.queue(), recipe, job);
    if (splits == 1) return;
    job.partials_in = job.partials_out;
    job.length = splits;
    job.unit *= int64_t{job.shape.span} << job.shape.way_bits;
  }
}

void fetch_found(Session& session, const Plan& plan, const Recipe& recipe, const Indexer& reduced) {
  TransferJob job = transfer_to(session, plan.kept.span(), plan.targets[0],
                                recipe.results()[0].dtype, recipe.input);
  job.from = plan.input;
  job.constant = std::bit_cast<Bits>(not_found_bytes(recipe));
  job.indices = plan.targets[1].data;
  job.reduced = reduced;
  session.kernels().transfer(session.queue(), job);
}

std::string explain(const Session& session, const Plan& plan, const Recipe& recipe) {
  const auto threads = [](int64_t groups) {
    return ", threads: " + std::to_string(groups * kGroupSize);
  };
  if (is_paged(plan, recipe, session.tuning)) {
    const int64_t row_bytes = plan.length * size_of(recipe.input);
    return "route: device, kernel: pages, loader: direct" +
           threads(groups_for_rows(plan.outputs, row_bytes, session.tuning));
  }
  const ReduceKernels kernels = session.kernels().reduce(recipe);
  const ReduceKernel& kernel = first_kernel(plan, recipe, kernels, session.tuning);
  ReduceJob job{};
  job.outputs = plan.outputs;
  job.length = plan.groups != nullptr ? divide_up(plan.length, plan.groups->count) : plan.length;
  const Work work = first_pass(plan, job, kernel);
  const Shape shape = choose_shape(work, session.tuning);
  return std::string("route: ") + (shape.splits > 1 ? "device in several passes" : "device") +
         (plan.groups != nullptr ? " by groups" : "") +
         ", kernel: " + (work.direction == Direction::kRows ? "rows" : "columns") +
         ", loader: " + kernel.loader + threads(shape.groups());
}

ReduceJob begin_job(Session& session, const Plan& plan, const Recipe& recipe) {
  ReduceJob job{};
  job.unit = 1;
  job.outputs = plan.outputs;
  job.length = job.elements = plan.length;
  job.kept = session.indexer(plan.kept.span());
  job.reduced = session.indexer(plan.reduced.span());
  job.input = plan.input;
  job.bounds = bounds_of(plan);
  job.mask = plan.mask;
  job.mask_bytes = plan.mask_bytes;
  job.inverts_mask = recipe.inverts_mask;
  job.preparation = prepare(session, plan, recipe);
  choose_targets(session, plan, recipe, job);
  return job;
}

void cast_results(Session& session, const Plan& plan, const Recipe& recipe, const ReduceJob& job) {
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const Recipe::Result& result = recipe.result_list[i];
    const Target& target = job.targets[static_cast<int>(result.field)];
    if (target.by_number) cast_from_scratch(session, plan, target, plan.targets[i], result.dtype);
  }
}

bool has_met_nan(Session& session, const ReduceJob& job) {
  int64_t refused = 0;
  if (job.preparation.refused != nullptr) {
    session.queue().copy_and_wait(&refused, job.preparation.refused, sizeof(refused));
  }
  return refused != 0;
}

bool reduce(Session& session, const Plan& plan, const Recipe& recipe) {
  const ReduceJob job = begin_job(session, plan, recipe);
  run_passes(session, plan, recipe, job);
  cast_results(session, plan, recipe, job);
  if (recipe.finds_values()) fetch_found(session, plan, recipe, job.reduced);
  return !has_met_nan(session, job);
}

}  // namespace tenfold::gpu
