// The domain of a dense reduction: every output has the same number of elements.
//
// A domain cuts a call into tasks, and each task into shares. Outputs that several tasks share are
// `joins`, each of some blocks in the table. The driver asks nothing else of it.
#pragma once

#include "cpu/reduce/domain/schedule.h"
#include "cpu/reduce/sink/writer.h"

namespace tenfold::cpu {

struct Task {
  Stretch outputs;
  Stretch elements;
  int64_t block;  // the subtree's number, among those of each output
};

class DenseDomain {
 public:
  using Sink = Writer;
  struct Room {
    explicit Room(Arena& /*arena*/) {}
  };

  DenseDomain(const Job& job, const Schedule& schedule, const Context& /*context*/)
      : job_(job),
        schedule_(schedule),
        chunks_(divide_up(job.plan.outputs, schedule.chunk)),
        blocks_(divide_up(job.plan.length, schedule.block)) {}

  int64_t blocks() const { return blocks_ > 1 ? blocks_ : 0; }
  int64_t joins() const { return blocks_ > 1 ? 1 : 0; }
  Stretch blocks_of(int64_t /*join*/) const { return {0, blocks_}; }
  static Panel panel_of(int64_t /*join*/, Stretch outputs) {
    return {.first = outputs.begin, .count = outputs.length};
  }

  int64_t tasks() const { return chunks_ * blocks_; }

  Task task(int64_t index) const {
    const int64_t block = index / chunks_;
    const int64_t first = index % chunks_ * schedule_.chunk;
    const int64_t begin = block * schedule_.block;
    return {.outputs = {first, std::min(schedule_.chunk, job_.plan.outputs - first)},
            .elements = {begin, std::min(schedule_.block, job_.plan.length - begin)},
            .block = block};
  }

  template <class Visit>
  void for_each_share(int64_t index, Room /*room*/, const Visit& take) const {
    const Task task = this->task(index);
    const auto visit = [&](const Panel& panel) {
      take(Share{panel, task.elements, blocks_ > 1 ? task.block : Share::kWhole});
    };
    const AxisSpan kept = job_.plan.kept_as_read();
    int64_t first = task.outputs.begin;
    const int64_t end = first + task.outputs.length;
    while (has_streams() && end - first >= kStreams) {
      int64_t spacing = (end - first) / kStreams;
      if (kept.size() == 1) spacing = staggered(spacing, kept[0].stride[kInput]);
      const int64_t most = schedule_.panel / kStreams;
      for (int64_t done = 0; done < spacing; done += most) {
        visit(Panel{.first = first + done,
                    .count = std::min(most, spacing - done),
                    .streams = kStreams,
                    .spacing = spacing});
      }
      first += spacing * kStreams;
    }
    // Columns that are read in place come as whole segments, or as part of one.
    const bool segmented = job_.route == Route::kColumns && job_.loading != Loading::kStaged;
    while (first < end) {
      int64_t count = std::min(schedule_.panel, end - first);
      if (const int64_t rest = segmented ? rest_of_run(kept, first) : count; count > rest) {
        count = rest < kept.back().size ? rest : count - count % rest;
      }
      visit(Panel{.first = first, .count = count});
      first += count;
    }
  }

  Panel first_panel(const Task& task) const {
    const int64_t count = std::min(schedule_.panel, task.outputs.length);
    const int64_t streams = has_streams() && count >= kStreams ? kStreams : 1;
    return {.first = task.outputs.begin, .count = count / streams, .streams = streams};
  }

 private:
  bool has_streams() const { return job_.route == Route::kRows && !schedule_.in_one_stream; }

  // Streams a power of two apart compete for one set of the cache. A few rows less sets them apart.
  static int64_t staggered(int64_t spacing, int64_t stride) {
    if (stride == 0 || stride % kKiB == 0 || spacing * stride % kKiB != 0) return spacing;
    int64_t rows = round_up(divide_up(5 * kCacheLine, stride), 4);
    if (rows * stride % kKiB == 0) rows += 1;
    return spacing >= 8 * rows ? spacing - rows : spacing;
  }

  const Job& job_;
  const Schedule& schedule_;
  int64_t chunks_;
  int64_t blocks_;
};

}  // namespace tenfold::cpu
