// Cuts a reduction into tasks, runs them, and joins the blocks of each output.
#include "cpu/reduce/reduce.h"

#include <cstdlib>

#include "cpu/parallel.h"
#include "cpu/parallel_copy.h"
#include "cpu/reduce/small.h"
#include "cpu/reduce/walker.h"
#include "cpu/reduce/writer.h"
#include "reducers/prelude.h"

namespace tenfold::cpu {
namespace {

// Small calls keep their scratch on the stack.
constexpr int64_t kLocalScratchBytes = 32 * kKiB;

struct Worker {
  Worker(const Job& job, std::byte* scratch)
      : arena(scratch), walker(job, arena), writer(job, arena) {}

  Arena arena;
  Walker walker;
  Writer writer;
};

// Streams a power of two apart compete for one set of the cache. A few rows less sets them apart.
int64_t staggered(int64_t spacing, int64_t stride) {
  if (stride == 0 || stride % kKiB == 0 || spacing * stride % kKiB != 0) return spacing;
  int64_t rows = round_up(divide_up(5 * kCacheLine, stride), 4);
  if (rows * stride % kKiB == 0) rows += 1;
  return spacing >= 8 * rows ? spacing - rows : spacing;
}

// Calls visit(panel) for the outputs in [first, end).
template <class Visit>
void for_each_panel(const Job& job, int64_t first, int64_t end, const Visit& visit) {
  const Schedule& schedule = job.schedule;
  const AxisSpan kept = job.plan.kept_as_read();
  while (schedule.spread && end - first >= kStreams) {
    int64_t spacing = (end - first) / kStreams;
    if (kept.size() == 1) spacing = staggered(spacing, kept[0].stride[kInput]);
    const int64_t most = schedule.panel / kStreams;
    for (int64_t done = 0; done < spacing; done += most) {
      visit(Panel{first + done, std::min(most, spacing - done), kStreams, spacing});
    }
    first += spacing * kStreams;
  }
  // Columns that are read in place come as whole segments, or as part of one.
  const bool segmented = schedule.shape == Shape::kColumns && !schedule.packed;
  while (first < end) {
    int64_t count = std::min(schedule.panel, end - first);
    if (const int64_t rest = segmented ? rest_of_run(kept, first) : count; count > rest) {
      count = rest < kept.back().size ? rest : count - count % rest;
    }
    visit(Panel{first, count});
    first += count;
  }
}

// The states of every block of every output, and their tallies.
class BlockTable {
 public:
  explicit BlockTable(const Job& job)
      : job_(job),
        blocks_(divide_up(job.plan.length, job.schedule.block)),
        lanes_(round_up(job.plan.outputs, kMaxLanes)),
        state_bytes_(lanes_ * job.kernels.state_bytes * job.kernels.planes),
        block_bytes_(state_bytes_ +
                     (job.recipe.tallies ? lanes_ * Tallies::kBytes * Tallies::kPlanes : 0)) {}

  int64_t blocks() const { return blocks_; }
  int64_t bytes() const { return blocks_ > 1 ? blocks_ * block_bytes_ : 0; }
  void place(std::byte* memory) { memory_ = memory; }

  void save(int64_t block, const Panel& panel, States found, const Worker& worker) const {
    worker.writer.save(panel, found, states(block, 0), job_.kernels.planes,
                       job_.kernels.state_bytes);
    if (job_.recipe.tallies) {
      worker.writer.save(panel, worker.walker.tallies(), tallies(block, 0), Tallies::kPlanes,
                         Tallies::kBytes);
    }
  }

  void join_and_write(const Panel& panel, const Writer& writer) const {
    for (int64_t gap = 1; gap < blocks_; gap *= 2) {
      for (int64_t block = 0; block + gap < blocks_; block += 2 * gap) {
        job_.kernels.merge(job_.recipe, states(block, panel.first),
                           states(block + gap, panel.first), panel.count);
      }
    }
    const Tallies total = job_.recipe.tallies ? tallies(0, panel.first) : Tallies{};
    for (int64_t block = 1; block < blocks_ && job_.recipe.tallies; ++block) {
      const Tallies more = tallies(block, panel.first);
      for (int64_t i = 0; i < panel.count; ++i) {
        total.kept()[i] += more.kept()[i];
        total.first()[i] = std::min(total.first()[i], more.first()[i]);
      }
    }
    writer.write(panel, states(0, panel.first), total);
  }

 private:
  States states(int64_t block, int64_t output) const {
    const int64_t bytes = job_.kernels.state_bytes;
    return {memory_ + block * block_bytes_ + output * bytes, lanes_ * bytes};
  }

  Tallies tallies(int64_t block, int64_t output) const {
    return Tallies{{memory_ + block * block_bytes_ + state_bytes_, lanes_ * Tallies::kBytes}}
        .from_lane(output);
  }

  const Job& job_;
  int64_t blocks_;
  int64_t lanes_;
  int64_t state_bytes_;
  int64_t block_bytes_;
  std::byte* memory_ = nullptr;
};

[[gnu::noinline]] void run(const Job& job, const Context& context) {
  const Schedule& schedule = job.schedule;
  const int64_t outputs = job.plan.outputs;
  BlockTable table(job);

  const int64_t worker_bytes = Worker(job, nullptr).arena.used();
  const int64_t bytes = worker_bytes * schedule.workers + table.bytes();
  alignas(kCacheLine) std::array<std::byte, kLocalScratchBytes> local;
  const Buffer heap =
      bytes > kLocalScratchBytes ? Buffer(static_cast<size_t>(bytes), context.allocator) : Buffer();
  std::byte* const scratch = bytes > kLocalScratchBytes ? heap.data() : local.data();
  table.place(scratch + worker_bytes * schedule.workers);

  const int64_t chunks = divide_up(outputs, schedule.chunk);
  parallel_for(context, schedule.workers, chunks * table.blocks(), [&](int id, int64_t task) {
    Worker worker(job, scratch + id * worker_bytes);
    const int64_t block = task / chunks;
    const int64_t begin = block * schedule.block;
    const Stretch stretch{begin, std::min(schedule.block, job.plan.length - begin)};
    const int64_t first = task % chunks * schedule.chunk;
    for_each_panel(job, first, std::min(first + schedule.chunk, outputs), [&](const Panel& panel) {
      const States states = worker.walker.reduce(panel, stretch);
      table.blocks() > 1 ? table.save(block, panel, states, worker)
                         : worker.writer.write(panel, states, worker.walker.tallies());
    });
  });
  if (table.blocks() == 1) return;

  constexpr int64_t kBytesPerJoin = 128 * kKiB;
  const int64_t share =
      round_up(divide_up(outputs, divide_up(table.bytes(), kBytesPerJoin)), kMaxLanes);
  parallel_for(context, schedule.workers, divide_up(outputs, share), [&](int id, int64_t task) {
    const Panel panel{task * share, std::min(share, outputs - task * share)};
    table.join_and_write(panel, Worker(job, scratch + id * worker_bytes).writer);
  });
}

// Whether outputs that share a cache line are computed far apart, perhaps by different threads.
bool scatters(const Plan& plan, const Tuning& tuning) {
  const AxisSpan kept = plan.kept.span();
  const auto nearest = std::ranges::min_element(
      kept, {}, [](const Axis& axis) { return std::abs(axis.stride[kOutput]); });
  int64_t apart = 1;
  for (const Axis& axis : std::span(nearest + 1, kept.end())) apart *= axis.size;
  return apart >= tuning.scattered_outputs && plan.outputs >= 32 * tuning.scattered_outputs;
}

// Leaves the results in the order that they come in, and transposes them afterwards.
[[gnu::noinline]] bool reduce_and_transpose(const Plan& plan, const Recipe& recipe,
                                            const Context& context, const Tuning& tuning) {
  Plan dense = plan;
  dense.make_outputs_dense();
  std::array<Buffer, kMaxResults> results;
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const int bytes = size_of(recipe.result_list[i].dtype);
    results[i] = Buffer(plan.outputs * bytes, context.allocator);
    dense.targets[i] = {results[i].data(), bytes};
  }
  const bool accepted = reduce(dense, recipe, context, tuning);
  const AxisSpan kept = plan.kept.span();
  for (size_t i = 0; i < recipe.result_count; ++i) {
    const auto bytes = static_cast<int>(dense.targets[i].scale);
    std::array<Extent, kMaxRank> extents;
    int64_t stride = plan.outputs * bytes;
    for (size_t k = 0; k < kept.size(); ++k) {
      extents[k] = {kept[k].size, kept[k].stride[kOutput] * plan.targets[i].scale,
                    stride /= kept[k].size};
    }
    copy_in_parallel(std::span(extents).first(kept.size()), bytes, context, plan.targets[i].data,
                     results[i].data());
  }
  return accepted;
}

}  // namespace

std::string explain(const Plan& plan, const Recipe& recipe, const Context& context) {
  const Isa isa = choose_isa(context);
  const Kernels& kernels = *with_family(recipe.family, [&]<Family kFamily>(FamilyTag<kFamily>) {
    return &family_kernels<kFamily>(recipe, isa);
  });
  const Schedule schedule(plan, recipe, kernels, thread_limit(context), {});
  return std::string("route: ") + (schedule.shape == Shape::kRows ? "rows" : "columns") +
         ", loader: " + (schedule.packed ? "staged" : "direct") +
         ", threads: " + std::to_string(schedule.workers);
}

bool reduce(const Plan& plan, const Recipe& recipe, const Context& context, const Tuning& tuning) {
  const Isa isa = choose_isa(context);
  const Kernels& kernels = *with_family(recipe.family, [&]<Family kFamily>(FamilyTag<kFamily>) {
    return &family_kernels<kFamily>(recipe, isa);
  });
  const DefaultFloatMode mode;
  if (try_reduce_small(plan, recipe, kernels, isa, tuning.small_bytes)) return true;
  if (plan.outputs * plan.length <= tuning.tiny_elements) return reduce_sequentially(plan, recipe);
  if (scatters(plan, tuning)) return reduce_and_transpose(plan, recipe, context, tuning);

  std::atomic<bool> refused{false};
  run({plan, recipe, kernels, isa, Schedule(plan, recipe, kernels, thread_limit(context), tuning),
       Preparer(recipe, isa, refused)},
      context);
  return !refused;
}

}  // namespace tenfold::cpu
