#include "cpu/reduce/sink/writer.h"

#include "cpu/reduce/sink/found.h"

namespace tenfold::cpu {

// A batch ends where an axis does, if it can, since it is then placed with fewer copies.
int64_t batch_from(AxisSpan kept, int64_t first, int64_t most) {
  if (most <= Writer::kBatch) return most;
  int64_t unit = 1;
  for (size_t i = kept.size() - 1; i > 0 && unit * kept[i].size <= Writer::kBatch; --i)
    unit *= kept[i].size;
  return Writer::kBatch - (first + Writer::kBatch) % unit;
}

void ungroup(const Panel& panel, int bytes, Isa isa, std::byte* to, int64_t spacing,
             const std::byte* from) {
  matrix_copier(bytes, isa)(to, from, {panel.streams, spacing * bytes, bytes},
                            {panel.count, bytes, panel.streams * bytes});
}

void Writer::look_for_doubt(int64_t count) const {
  const auto* bits = reinterpret_cast<const uint64_t*>(values_);
  in_doubt_ |= std::count(bits, bits + count, kInDoubtBits) > 0;
}

void Writer::take(const Panel& panel, States states, Tallies tallies) const {
  if (panel.count > kBatch) return take_in_batches(panel, states, tallies);
  if (job_.recipe.finds_values()) return write_found(panel, states, tallies);
  for (size_t result = 0; result < job_.recipe.result_count; ++result) {
    const int64_t span = (panel.streams - 1) * panel.spacing + panel.count;
    std::byte* run = run_of(job_, result, panel.first, span);
    const bool direct = run != nullptr && panel.streams == 1;
    finish(job_.recipe, result, states, tallies, panel.lanes(), direct ? run : results_);
    if (!direct) scatter(result, panel, run);
  }
}

[[gnu::noinline]] void Writer::take_in_batches(const Panel& panel, States states,
                                               Tallies tallies) const {
  for (int64_t done = 0, count = 0; done < panel.count; done += count) {
    const int64_t first = panel.first + done;
    count = batch_from(job_.plan.kept.span(), first, panel.count - done);
    take({.first = first, .count = count}, states.from(done * job_.kernels.state_bytes),
         tallies.from_lane(done));
  }
}

[[gnu::noinline]] void Writer::write_found(const Panel& batch, States states,
                                           Tallies tallies) const {
  std::byte* all_indices = results_;
  std::byte* found = values_;
  finish(job_.recipe, 1, states, tallies, batch.lanes(), all_indices);
  if (batch.streams > 1) {
    std::swap(all_indices, found);
    ungroup(batch, sizeof(int64_t), job_.isa, all_indices, batch.count, found);
  }
  for (int64_t j = 0; j < batch.streams; ++j) {
    const int64_t first = batch.first + j * batch.spacing;
    const std::byte* indices = all_indices + j * batch.count * sizeof(int64_t);
    find_values(job_.plan, job_.recipe, job_.isa, {first, batch.count}, batch.count,
                reinterpret_cast<const int64_t*>(indices), found);
    place(job_, 0, found, first, batch.count);
    place(job_, 1, indices, first, batch.count);
  }
}

// Moves finished results to their places. `run` is where they begin, if those are contiguous.
[[gnu::noinline]] void Writer::scatter(size_t result, const Panel& batch, std::byte* run) const {
  const int bytes = size_of(job_.recipe.results()[result].dtype);
  if (run != nullptr) return ungroup(batch, bytes, job_.isa, run, batch.spacing, results_);
  if (batch.streams == 1) return place(job_, result, results_, batch.first, batch.count);

  ungroup(batch, bytes, job_.isa, values_, batch.count, results_);
  for (int64_t j = 0; j < batch.streams; ++j) {
    place(job_, result, values_ + j * batch.count * bytes, batch.first + j * batch.spacing,
          batch.count);
  }
}

void place(const Job& job, size_t result, const std::byte* from, int64_t first, int64_t count,
           int64_t shift) {
  const AxisSpan kept = job.plan.kept.span();
  const int bytes = size_of(job.recipe.results()[result].dtype);
  if (std::byte* run = run_of(job, result, first, count)) {
    std::copy_n(from, count * bytes, run + shift);
    return;
  }
  for_each_box(kept, first, count, [&](int64_t index, size_t axis, int64_t size) {
    Box box;
    add_axes(box, kept, kOutput, axis, size, bytes, job.plan.targets[result].scale);
    box.copy(bytes, job.isa, job.plan.address(result, index) + shift,
             from + (index - first) * bytes);
  });
}

}  // namespace tenfold::cpu
