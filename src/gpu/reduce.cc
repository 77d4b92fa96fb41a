// Queues the passes of a reduction, and then whatever its results still need.
#include "gpu/reduce.h"

#include <bit>

#include "core/filler.h"
#include "gpu/fingerprint.h"
#include "gpu/first_pass.h"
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
  preparation.converts = for_device(recipe).converts();
  preparation.looks_for_nans = recipe.nan_policy != NanPolicy::kPropagate;
  preparation.skips = looks_at_each(recipe);
  if (preparation.looks_for_nans) preparation.format = FloatFormat(real_of(recipe.input));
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
  const bool gives_bits = recipe.family == Family::kExtreme || recipe.family == Family::kSearch;
  if (gives_bits || !is_inexact(value)) {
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

Partials new_partials(Session& session, int64_t count, int state_bytes, bool skips) {
  const int64_t kept_bytes = skips ? count * int64_t{sizeof(Kept)} : 0;
  std::byte* memory = session.scratch(kept_bytes + count * state_bytes);
  return {.states = memory + kept_bytes, .kept = reinterpret_cast<Kept*>(memory)};
}

// It merges the states that the pass before it has left.
Work later_pass(const ReduceJob& job, const ReduceKernel& kernel, const Tuning& tuning) {
  return {.direction = Direction::kRows,
          .outputs = job.outputs,
          .length = job.length,
          .piece = kernel.piece,
          .split_to_fill = job.length > tuning.most_states};
}

Bounds bounds_of(const Plan& plan, Role role, const std::byte* first, const std::byte* end) {
  auto begin = reinterpret_cast<uintptr_t>(first);
  for (const Axis& axis : plan.reduced.span()) {
    begin += (axis.size - 1) * std::min<int64_t>(axis.stride[role], 0);
  }
  constexpr uintptr_t kWithin = kVectorBytes - 1;
  return {(begin + kWithin) & ~kWithin, reinterpret_cast<uintptr_t>(end) & ~kWithin};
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
  session.launch(session.kernels().transfer, job);
}

void set_axes(Session& session, const Plan& plan, ReduceJob& job) {
  job.outputs = plan.outputs;
  job.length = job.elements = plan.length;
  job.kept = session.indexer(plan.kept.span());
  job.reduced = session.indexer(plan.reduced.span());
}

}  // namespace

void run_passes(Session& session, const Plan& plan, const Recipe& recipe, ReduceJob job) {
  const Recipe followed = for_device(recipe);
  const ReduceKernels kernels = session.kernels().reduce(followed);
  // Runs `pass`, and points the job at the states that it leaves.
  const auto run = [&](const ReduceKernel& kernel, const Work& work, ReduceJob pass) {
    pass.shape = choose_shape(work, session.tuning);
    const int64_t states = pass.outputs * pass.shape.splits;
    if (states > job.outputs)
      pass.partials_out = new_partials(session, states, kernels.state_bytes, job.preparation.skips);
    session.launch(kernel.launch, followed, pass);
    job.partials_in = pass.partials_out;
    job.length = states / job.outputs;
    job.unit *= pass.shape.split_length();
  };
  if (is_paged(plan, followed, session.tuning)) {
    sum_rows(session, plan.length * size_of(recipe.input), job);
  } else {
    const FirstPass first(plan, followed, job.runs.order != nullptr, kernels, session.tuning);
    job.preparation.filler = first.filler;
    ReduceJob pass = job;
    if (first.lines) set_axes(session, *first.lines, pass);
    run(first.kernel, first.work(job.outputs, job.length), pass);
  }
  while (job.partials_in.states != nullptr)
    run(kernels.merging, later_pass(job, kernels.merging, session.tuning), job);
}

void fetch_found(Session& session, const Plan& plan, const Recipe& recipe, const Indexer& reduced) {
  TransferJob job = transfer_to(session, plan.kept.span(), plan.targets[0],
                                recipe.results()[0].dtype, recipe.input);
  job.from = plan.input;
  job.constant = std::bit_cast<Bits>(not_found_bytes(recipe));
  job.indices = plan.targets[1].data;
  job.reduced = reduced;
  session.launch(session.kernels().transfer, job);
}

std::string explain(const Session& session, const Plan& plan, const Recipe& recipe,
                    bool is_scattered) {
  const auto threads = [](int64_t groups) {
    return ", threads: " + std::to_string(groups * kGroupSize);
  };
  if (is_paged(plan, recipe, session.tuning)) {
    const int64_t row_bytes = plan.length * size_of(recipe.input);
    return "route: device, kernel: pages, loader: direct" +
           threads(groups_for_rows(plan.outputs, row_bytes, session.tuning));
  }
  const Recipe followed = for_device(recipe);
  const FirstPass first(plan, followed, is_scattered, session.kernels().reduce(followed),
                        session.tuning);
  const Work work =
      first.work(plan.outputs,
                 plan.groups != nullptr ? divide_up(plan.length, plan.groups->count) : plan.length);
  const Shape shape = choose_shape(work, session.tuning);
  return std::string("route: ") +
         (shape.splits > 1 || first.lines ? "device in several passes" : "device") +
         (plan.groups != nullptr ? " by groups" : "") +
         ", kernel: " + (work.direction == Direction::kRows ? "rows" : "columns") +
         ", loader: " + first.kernel.loader + threads(shape.groups());
}

ReduceJob begin_job(Session& session, const Plan& plan, const Recipe& recipe) {
  ReduceJob job{};
  job.unit = 1;
  set_axes(session, plan, job);
  job.input = plan.input;
  job.bounds = bounds_of(plan, kInput, plan.input, plan.input_end);
  job.mask_bounds = bounds_of(plan, kMask, plan.mask, plan.mask_end);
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
    session.copy_and_wait(&refused, job.preparation.refused, sizeof(refused));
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
