#include "cpu/reduce/few.h"

#include "cpu/parallel.h"
#include "cpu/reduce/domain/schedule.h"
#include "cpu/reduce/kernels/edge.h"
#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {
namespace {

constexpr int64_t kResultBytes = sizeof(int64_t);  // at most

class FewReducer {
 public:
  FewReducer(const Job& job, bool from_memory)
      : job_(job),
        in_rows_(job.route == Route::kFewInRows),
        lanes_(in_rows_ ? job.kernels.row_lanes : job.kernels.column_lanes),
        from_memory_(from_memory) {}

  void reduce(Stretch outputs) const {
    const int64_t end = outputs.begin + outputs.length;
    const AxisSpan kept = job_.plan.kept.span();
    for (int64_t first = outputs.begin, count = 0; first < end; first += count) {
      count = std::min(rest_of_run(kept, first), end - first);
      std::array<std::byte*, 2> places{};
      for (size_t i = 0; i < job_.recipe.result_count; ++i)
        places[i] = run_of(job_, i, first, count);
      if (places[0] != nullptr && count >= lanes_ && (count >= kShort || first + count == end)) {
        reduce_run(first, count, places);
      } else {
        count = batch_from(kept, first, end - first);
        reduce_and_place(first, count);
      }
    }
  }

 private:
  [[gnu::noinline]] void reduce_and_place(int64_t first, int64_t count) const {
    // The kernel needs a whole vector of outputs, so a shorter run is extended into these margins.
    constexpr int64_t kMargin = kMaxLanes * kResultBytes;
    alignas(kCacheLine) std::byte results[2][Writer::kBatch * kResultBytes + 2 * kMargin];
    const AxisSpan kept = job_.plan.kept_as_read();
    const int bytes = size_of(job_.recipe.results()[0].dtype);
    for (int64_t done = 0, run = 0; done < count; done += run) {
      const int64_t rest = rest_of_run(kept, first + done);
      run = std::min(rest, count - done);
      const int64_t start = done - std::max<int64_t>(lanes_ - rest, 0);
      const int64_t at = kMargin + start * bytes;
      reduce_run(first + start, std::max(run, lanes_), {results[0] + at, results[1] + at});
    }
    for (size_t i = 0; i < job_.recipe.result_count; ++i)
      place(job_, i, results[i] + kMargin, first, count);
  }

  // The outputs lie in one run of the input.
  void reduce_run(int64_t first, int64_t count, std::array<std::byte*, 2> results) const {
    const Plan& plan = job_.plan;
    const AxisSpan kept = plan.kept_as_read();
    const Few work{.from = plan.input + offset_of(kept, kInput, first),
                   .output_step = kept.back().stride[kInput],
                   .element_step = plan.reduced.span()[0].stride[kInput],
                   .count = count,
                   .from_memory = from_memory_,
                   .results = results};
    if (!in_rows_) return job_.kernels.few_in_columns(job_.recipe, work);
    const std::byte* last = work.from + (count - 1) * work.output_step;
    if (room_before(plan.input_end, last) >= static_cast<uintptr_t>(kLeaf * work.element_step)) {
      return job_.kernels.few_in_rows(job_.recipe, work);
    }
    reduce_last_rows(work);
  }

  // The rows from which a whole leaf would reach past the input are read from a copy.
  [[gnu::noinline]] void reduce_last_rows(Few work) const {
    const int64_t last_rows = std::max<int64_t>(lanes_, kLeaf);
    const int64_t before = work.count < last_rows + lanes_ ? 0 : work.count - last_rows;
    Few last = work;
    last.count -= before;
    std::array<std::byte, (2 * kLeaf + 1) * kCacheLine> copy;
    last.from = copy_up_to(job_.plan.input_end, work.from + before * work.output_step, copy.data(),
                           (last.count - 1) * work.output_step + kLeaf * work.element_step);
    for (size_t i = 0; i < job_.recipe.result_count; ++i) {
      last.results[i] += before * size_of(job_.recipe.result_list[i].dtype);
    }
    work.count = before;
    if (before > 0) job_.kernels.few_in_rows(job_.recipe, work);
    job_.kernels.few_in_rows(job_.recipe, last);
  }

  const Job& job_;
  bool in_rows_;
  int64_t lanes_;
  bool from_memory_;
};

}  // namespace

void reduce_few(const Job& job, int workers, const Context& context, const Tuning& tuning) {
  const int64_t outputs = job.plan.outputs;
  const FewReducer reducer(job, is_from_memory(job, workers, tuning));
  if (workers == 1) return reducer.reduce({0, outputs});
  const int64_t share = round_up(divide_up(outputs, task_count(job, workers, tuning)), kMaxLanes);
  parallel_for(context, workers, divide_up(outputs, share), [&](int /*worker*/, int64_t task) {
    reducer.reduce({task * share, std::min(share, outputs - task * share)});
  });
}

}  // namespace tenfold::cpu
