#include "cpu/reduce/writer.h"

namespace tenfold::cpu {
namespace {

// Results go out in batches that stay in the first-level cache. A spread panel is a single batch.
constexpr int64_t kBatch = 512;

}  // namespace

Writer::Writer(const Job& job, Arena& arena)
    : job_(job), cast_(job.recipe.result, job.recipe.value, job.isa) {
  const int64_t lanes =
      std::max(std::min(kBatch, job.plan.outputs), job.schedule.spread ? job.schedule.panel : 0);
  const int64_t bytes = lanes * std::max(size_of(job.recipe.value), size_of(job.recipe.result));
  values_ = arena.take(bytes);
  results_ = arena.take(bytes);
}

void Writer::write(const Panel& panel, States states) const {
  const Recipe& recipe = job_.recipe;
  const int bytes = size_of(recipe.result);
  if (panel.streams > 1) {
    job_.kernels.finish(recipe, states, panel.lanes(), values_);
    cast_(results_, values_, panel.lanes());
    if (std::byte* run = run_of(panel.first, (panel.streams - 1) * panel.spacing + panel.count)) {
      return ungroup(run, panel.spacing, results_, bytes, panel);
    }
    ungroup(values_, panel.count, results_, bytes, panel);
    for (int64_t j = 0; j < panel.streams; ++j) {
      place(values_ + j * panel.count * bytes, panel.first + j * panel.spacing, panel.count);
    }
    return;
  }
  for (int64_t done = 0; done < panel.count; done += kBatch) {
    const int64_t count = std::min(kBatch, panel.count - done);
    const States batch{states.data + done * job_.kernels.state_bytes, states.plane_bytes};
    job_.kernels.finish(recipe, batch, count, values_);
    std::byte* run = run_of(panel.first + done, count);
    cast_(run != nullptr ? run : results_, values_, count);
    if (run == nullptr) place(results_, panel.first + done, count);
  }
}

void Writer::save(const Panel& panel, States states, States table) const {
  const int bytes = job_.kernels.state_bytes;
  for (int plane = 0; plane < job_.kernels.planes; ++plane) {
    ungroup(table.data + plane * table.plane_bytes + panel.first * bytes, panel.spacing,
            states.data + plane * states.plane_bytes, bytes, panel);
  }
}

// From the order of lanes to that of outputs, with the streams `spacing` elements apart.
void Writer::ungroup(std::byte* to, int64_t spacing, const std::byte* from, int bytes,
                     const Panel& panel) const {
  matrix_copier(bytes, job_.isa)(to, from, {panel.streams, spacing * bytes, bytes},
                                 {panel.count, bytes, panel.streams * bytes});
}

// Where these outputs begin, if they are contiguous.
std::byte* Writer::run_of(int64_t first, int64_t count) const {
  const AxisSpan kept = job_.plan.kept.span();
  const bool dense = kept.back().stride[kOutput] == size_of(job_.recipe.result) &&
                     rest_of_run(kept, first) >= count;
  return dense || count == 1 ? job_.plan.output + offset_of(kept, kOutput, first) : nullptr;
}

void Writer::place(const std::byte* results, int64_t first, int64_t count) const {
  const AxisSpan kept = job_.plan.kept.span();
  const int bytes = size_of(job_.recipe.result);
  const CopyMatrix copy_matrix = matrix_copier(bytes, job_.isa);
  for_each_box(kept, first, count, [&](int64_t index, size_t axis, int64_t size) {
    Box box;
    add_axes(box, kept, kOutput, axis, size, bytes);
    box.copy(copy_matrix, job_.plan.output + offset_of(kept, kOutput, index),
             results + (index - first) * bytes);
  });
}

}  // namespace tenfold::cpu
