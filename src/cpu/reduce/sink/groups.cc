#include "cpu/reduce/sink/groups.h"

#include <cstring>

#include "cpu/reduce/sink/found.h"

namespace tenfold::cpu {

GroupWriter::GroupWriter(const Job& job, Arena& arena)
    : Writer(job, arena),
      groups_(*job.plan.groups),
      recipe_(job.recipe),
      indices_(arena.take<int64_t>(2 * kBatch)),
      run_lengths_(arena.take<double>(kBatch)) {
  for (Recipe::Result& result : std::span(recipe_.result_list).first(recipe_.result_count)) {
    if (is_position(result.field)) result.dtype = DType::kInt64;
  }
}

void GroupWriter::expect(const Panel& panel) const {
  const std::byte* run = run_of(job_, 0, panel.first, panel.width);
  if (run == nullptr || (panel.width == 1 && !panel.is_ragged) || panel.count > kBatch) return;
  const int64_t bytes =
      panel.count / std::ssize(panel.groups) * size_of(job_.recipe.result_list[0].dtype);
  for (const int64_t group : panel.groups) {
    const std::byte* place = run + job_.plan.shift_of(0, group);
    for (int64_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(place + at, 1);
    __builtin_prefetch(place + bytes - 1, 1);
  }
}

void GroupWriter::take(const Panel& panel, States states, Tallies tallies) {
  recipe_.length = panel.is_ragged ? kAsKept : groups_.length_of(panel.groups[0]);
  if (recipe_.keyed()) recipe_.label = label_of_slice(recipe_.input, recipe_.length);
  if (panel.count <= kBatch) return take_batch(panel, states, tallies);
  for (int64_t done = 0; done < panel.count; done += kBatch) {
    const int64_t count = std::min(kBatch, panel.count - done);
    take_batch(
        {.first = panel.first + done, .count = count, .groups = panel.groups, .width = count},
        recipe_.length > 0 ? states.from(done * job_.kernels.state_bytes) : states,
        tallies.from_lane(done));
  }
}

void GroupWriter::take_batch(const Panel& batch, States states, Tallies tallies) {
  has_empty_run_ = false;
  if (batch.is_ragged) {
    tallies = {.kept = run_lengths_};
    const int64_t* starts = groups_.starts + batch.groups[0];
    int64_t signs = 0;
    int64_t* const lengths = indices_;
    for (int64_t i = 0, count = batch.count; i < count; ++i) {
      lengths[i] = starts[i + 1] - starts[i];
      signs |= lengths[i] - 1;
    }
    has_empty_run_ = signs < 0;
    Converter(DType::kFloat64, DType::kInt64, job_.isa)(reinterpret_cast<std::byte*>(tallies.kept),
                                                        reinterpret_cast<std::byte*>(indices_),
                                                        batch.count);
  }
  // From the last, so that indices come before the values that they find.
  for (size_t result = recipe_.result_count; result-- > 0;) {
    if (recipe_.length != 0) make_results(result, batch, states, tallies);
    write(result, batch, tallies);
  }
}

void GroupWriter::make_results(size_t result, const Panel& batch, States states,
                               Tallies tallies) const {
  const auto [field, value, dtype] = job_.recipe.result_list[result];
  if (field == Field::kFound) return find_elements(batch);
  if (!is_position(field)) return finish(recipe_, result, states, tallies, batch.count, results_);
  finish(recipe_, result, states, tallies, batch.count, reinterpret_cast<std::byte*>(indices_));
  make_positions(batch, groups_.positions, indices_ + kBatch);
  Converter(dtype, DType::kInt64, job_.isa)(
      results_, reinterpret_cast<std::byte*>(indices_ + kBatch), batch.count);
}

// Turns the indices within groups into the positions that `list` has for their places.
void GroupWriter::make_positions(const Panel& batch, const int64_t* list, int64_t* to) const {
  const int64_t* from = indices_;
  for (int64_t member = 0; member < batch.count / batch.width; ++member) {
    const int64_t start = groups_.starts[batch.group(member)];
    for (int64_t i = 0; i < batch.width; ++i, ++from) {
      const int64_t place = start + *from;
      *to++ = *from < 0 ? -1 : list != nullptr ? list[place] : place;
    }
  }
}

void GroupWriter::find_elements(const Panel& batch) const {
  int64_t* positions = indices_ + kBatch;
  make_positions(batch, groups_.order, positions);
  find_values(job_.plan, job_.recipe, job_.isa, {batch.first, batch.width}, batch.count, positions,
              results_);
}

// Places the finished results, and the blanks.
void GroupWriter::write(size_t result, const Panel& batch, Tallies tallies) const {
  const Plan& plan = job_.plan;
  with_element_size(size_of(job_.recipe.result_list[result].dtype), [&](auto size) {
    const bool is_empty = recipe_.length == 0;
    const bool may_be_blank = is_empty || (groups_.fills && recipe_.tallies) || has_empty_run_;
    for (int64_t i = 0; i < batch.count && may_be_blank; ++i) {
      if (is_empty || tallies.kept[i] == 0)
        std::memcpy(results_ + i * size, groups_.blanks[result].data(), size);
    }
    const std::byte* from = results_;
    std::byte* run = run_of(job_, result, batch.first, batch.width);
    const int64_t step = plan.shift_of(result, 1);
    if (batch.is_ragged && step == size) {
      std::memcpy(run + batch.groups[0] * step, from, batch.count * size);
      return;
    }
    if (batch.width == 1) {
      for (int64_t i = 0; i < batch.count; ++i)
        std::memcpy(run + batch.group(i) * step, from + i * size, size);
      return;
    }
    for (const int64_t group : batch.groups) {
      if (run != nullptr) {
        std::memcpy(run + group * step, from, batch.width * size);
      } else {
        place(job_, result, from, batch.first, batch.width, group * step);
      }
      from += batch.width * size;
    }
  });
}

}  // namespace tenfold::cpu
