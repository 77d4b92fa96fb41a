#include "cpu/reduce/writer.h"

#include "cpu/reduce/found.h"

namespace tenfold::cpu {
namespace {

// Results go out in batches that stay in the first-level cache. A spread panel is a single batch.
constexpr int64_t kBatch = 512;

}  // namespace

Writer::Writer(const Job& job, Arena& arena) : job_(job) {
  const int64_t lanes =
      std::max(std::min(kBatch, job.plan.outputs), job.schedule.spread ? job.schedule.panel : 0);
  values_ = arena.take(lanes * size_of(DType::kComplex128));
  results_ = arena.take(lanes * size_of(DType::kComplex128));
  all_kept_ = arena.take_tallies(lanes);
  if (arena.has_memory()) all_kept_.set(lanes, job.plan.length, 0);
}

void Writer::write(const Panel& panel, States states, Tallies tallies) const {
  const std::span<const Recipe::Result> results = job_.recipe.results();
  const bool finds = results[0].field == Field::kFound;
  const int64_t most = panel.streams > 1 ? panel.count : kBatch;
  for (int64_t done = 0; done < panel.count; done += most) {
    const Panel batch{panel.first + done, std::min(most, panel.count - done), panel.streams,
                      panel.spacing};
    for (size_t result = finds ? 1 : 0; result < results.size(); ++result) {
      write_batch(result, batch, states.from(done * job_.kernels.state_bytes),
                  job_.recipe.tallies ? tallies.from_lane(done) : all_kept_);
    }
    for (int64_t j = 0; j < batch.streams && finds; ++j) {
      write_found(job_.plan, job_.recipe, job_.isa, batch.first + j * batch.spacing, batch.count);
    }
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
  const CopyMatrix copy_matrix = matrix_copier(bytes, job_.isa);
  for_each_box(kept, first, count, [&](int64_t index, size_t axis, int64_t size) {
    Box box;
    add_axes(box, kept, kOutput, axis, size, bytes, job_.plan.targets[result].scale);
    box.copy(copy_matrix, job_.plan.address(result, index), from + (index - first) * bytes);
  });
}

}  // namespace tenfold::cpu
