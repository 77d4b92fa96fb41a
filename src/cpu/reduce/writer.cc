#include "cpu/reduce/writer.h"

#include "cpu/reduce/found.h"

namespace tenfold::cpu {
namespace {

// Results go out in batches that stay in the first-level cache. A spread panel is a single batch.
constexpr int64_t kBatch = 1024;

// The most outputs in a batch that whole axes hold. Batches of those need the fewest copies.
int64_t whole_axes(AxisSpan kept) {
  int64_t outputs = 1;
  for (size_t i = kept.size() - 1; i > 0 && outputs * kept[i].size <= kBatch; --i) {
    outputs *= kept[i].size;
  }
  return outputs;
}

}  // namespace

Writer::Writer(const Job& job, Arena& arena) : job_(job) {
  const int64_t lanes =
      std::max(std::min(kBatch, job.plan.outputs), job.schedule.spread ? job.schedule.panel : 0);
  int bytes = 0;
  for (const Recipe::Result& result : job.recipe.results()) {
    bytes = std::max({bytes, size_of(result.value), size_of(result.dtype)});
  }
  values_ = arena.take(lanes * bytes);
  results_ = arena.take(lanes * bytes);
  all_kept_ = arena.take_tallies(lanes);
  if (arena.has_memory()) all_kept_.set(lanes, job.plan.length, 0);
}

void Writer::write(const Panel& panel, States states, Tallies tallies) const {
  const int64_t unit = whole_axes(job_.plan.kept.span());
  for (int64_t done = 0, count = 0; done < panel.count; done += count) {
    const int64_t first = panel.first + done;
    count = panel.count - done;
    if (panel.streams == 1 && count > kBatch) count = kBatch - (first + kBatch) % unit;
    const Panel batch{first, count, panel.streams, panel.spacing};
    const States some = states.from(done * job_.kernels.state_bytes);
    const Tallies their_tallies = job_.recipe.tallies ? tallies.from_lane(done) : all_kept_;
    if (job_.recipe.finds_values()) {
      write_found(batch, some, their_tallies);
      continue;
    }
    for (size_t result = 0; result < job_.recipe.result_count; ++result) {
      write_batch(result, batch, some, their_tallies);
    }
  }
}

void Writer::write_found(const Panel& batch, States states, Tallies tallies) const {
  finish_as(job_.kernels, job_.recipe, 1, job_.isa, states, tallies, batch.lanes(), values_,
            results_);
  ungroup(values_, batch.count, results_, sizeof(int64_t), batch);
  for (int64_t j = 0; j < batch.streams; ++j) {
    const int64_t first = batch.first + j * batch.spacing;
    const std::byte* indices = values_ + j * batch.count * sizeof(int64_t);
    find_values(job_.plan, job_.recipe, job_.isa, first, batch.count,
                reinterpret_cast<const int64_t*>(indices), results_);
    place(0, results_, first, batch.count);
    place(1, indices, first, batch.count);
  }
}

void Writer::write_batch(size_t result, const Panel& batch, States states, Tallies tallies) const {
  const int bytes = size_of(job_.recipe.results()[result].dtype);
  std::byte* run = run_of(result, batch.first, (batch.streams - 1) * batch.spacing + batch.count);
  const bool direct = run != nullptr && batch.streams == 1;

  finish_as(job_.kernels, job_.recipe, result, job_.isa, states, tallies, batch.lanes(), values_,
            direct ? run : results_);
  if (direct) return;
  if (run != nullptr) return ungroup(run, batch.spacing, results_, bytes, batch);
  if (batch.streams == 1) return place(result, results_, batch.first, batch.count);

  ungroup(values_, batch.count, results_, bytes, batch);
  for (int64_t j = 0; j < batch.streams; ++j) {
    place(result, values_ + j * batch.count * bytes, batch.first + j * batch.spacing, batch.count);
  }
}

void Writer::save(const Panel& panel, States states, States table, int planes, int bytes) const {
  for (int plane = 0; plane < planes; ++plane) {
    ungroup(table.plane<std::byte>(plane) + panel.first * bytes, panel.spacing,
            states.plane<std::byte>(plane), bytes, panel);
  }
}

// From the order of lanes to that of outputs, with the streams `spacing` elements apart.
void Writer::ungroup(std::byte* to, int64_t spacing, const std::byte* from, int bytes,
                     const Panel& panel) const {
  matrix_copier(bytes, job_.isa)(to, from, {panel.streams, spacing * bytes, bytes},
                                 {panel.count, bytes, panel.streams * bytes});
}

// Where these outputs begin, if they are contiguous.
std::byte* Writer::run_of(size_t result, int64_t first, int64_t count) const {
  const AxisSpan kept = job_.plan.kept.span();
  const int64_t stride = kept.back().stride[kOutput] * job_.plan.targets[result].scale;
  const bool dense =
      stride == size_of(job_.recipe.results()[result].dtype) && rest_of_run(kept, first) >= count;
  return dense || count == 1 ? job_.plan.address(result, first) : nullptr;
}

void Writer::place(size_t result, const std::byte* from, int64_t first, int64_t count) const {
  const AxisSpan kept = job_.plan.kept.span();
  const int bytes = size_of(job_.recipe.results()[result].dtype);
  for_each_box(kept, first, count, [&](int64_t index, size_t axis, int64_t size) {
    Box box;
    add_axes(box, kept, kOutput, axis, size, bytes, job_.plan.targets[result].scale);
    box.copy(bytes, job_.isa, job_.plan.address(result, index), from + (index - first) * bytes);
  });
}

}  // namespace tenfold::cpu
