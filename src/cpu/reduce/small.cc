#include "cpu/reduce/small.h"

#include "cpu/reduce/fold/feed.h"
#include "cpu/reduce/fold/tree.h"
#include "cpu/reduce/load/loader.h"
#include "cpu/reduce/route.h"
#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kLevels = std::bit_width(static_cast<uint64_t>(divide_up(kSmallLength, kLeaf)));
constexpr int64_t kPlaneBytes = kSmallOutputs * sizeof(double);
constexpr int64_t kMostStaged = Tuning{}.tiny_elements;
static_assert(kMostStaged <= kSmallLength);

// `spacing` is from one row to the next, whichever way the rows run. Returns Outcome::in_doubt.
[[gnu::always_inline]] inline bool fold_and_write(const Job& job, const std::byte* data,
                                                  int64_t spacing, const std::byte* limit,
                                                  Tallies tallies) {
  const Plan& plan = job.plan;
  alignas(kCacheLine) std::array<std::byte, kLevels * kSmallPlanes * kPlaneBytes> levels;
  Stack stack{.bottom = {levels.data(), kPlaneBytes},
              .level_bytes = job.kernels.planes * kPlaneBytes};
  // The work is filled a field at a time. Given braces, GCC first clears it with an instruction
  // that is slow to start.
  if (job.has_columns()) {
    Columns work;
    work.operands[kInput].space_evenly(&data, spacing, plan.length, limit);
    work.width = plan.outputs;
    work.rows = plan.length;
    feed(job, work, stack);
  } else {
    std::array<const std::byte*, kSmallOutputs> rows;
    // Most vectors have eight rows or fewer, which this pads in a few instructions.
    std::fill_n(rows.begin(), 8, data);
    for (int64_t i = 1; i < plan.outputs; ++i) rows[i] = data + i * spacing;
    pad_rows(rows.data(), std::max<int64_t>(plan.outputs, 8), job.kernels.row_lanes);
    Rows work;
    work.operands[kInput] = {.rows = rows.data(), .limit = limit};
    work.count = plan.outputs;
    work.length = plan.length;
    feed(job, work, true, stack);
  }
  const States states = collapse(job, plan.outputs, stack);

  alignas(kCacheLine) std::array<std::byte, Writer::most_bytes(kSmallOutputs)> scratch;
  Arena arena(scratch.data());
  const Writer writer(job, arena);
  writer.take({.first = 0, .count = plan.outputs}, states, tallies);
  return writer.in_doubt();
}

[[gnu::noinline]] bool fold_and_write_copy(const Job& job, const std::byte* copy, Tallies tallies) {
  return fold_and_write(job, copy, job.plan.length * size_of(job.recipe.source), nullptr, tallies);
}

[[gnu::noinline]] Outcome reduce_staged(const Job& job) {
  constexpr int64_t kCopyBytes = kMostStaged * size_of(DType::kComplex128) + Arena::kSlack;
  constexpr int64_t kTallyBytes = 2 * (kPlaneBytes + Arena::kSlack);
  alignas(kCacheLine)
      std::array<std::byte, Stager::most_bytes(kMostStaged) + kCopyBytes + kTallyBytes>
          scratch;
  Arena arena(scratch.data());
  const Tile tile{.outputs = {0, job.plan.outputs}, .elements = {0, job.plan.length}};
  Stager stager(job.plan, job.recipe, job.isa, arena, tile.count());
  std::byte* copy = arena.take(tile.count() * size_of(job.recipe.source));
  const Tallies tallies = arena.take_tallies(job.recipe, job.plan.outputs);
  tallies.clear(job.plan.outputs);
  stager.stage(copy, tile);
  stager.tally(tile, tallies, 1);
  return {.refused = stager.refused(), .in_doubt = fold_and_write_copy(job, copy, tallies)};
}

[[gnu::noinline]] bool reduce_in_place(const Job& job) {
  const AxisList& between_rows = job.has_columns() ? job.plan.reduced : job.plan.kept;
  return fold_and_write(job, job.plan.input, between_rows.span()[0].stride[kInput],
                        job.plan.input_end, {});
}

}  // namespace

Outcome reduce_small(const Job& job) {
  if (job.loading == Loading::kStaged) return reduce_staged(job);
  return {.in_doubt = reduce_in_place(job)};
}

}  // namespace tenfold::cpu
