// The sink that turns a panel's states into results, and puts each in its place.
#pragma once

#include "cpu/convert.h"
#include "cpu/reduce/job.h"
#include "reducers/prelude.h"

namespace tenfold::cpu {

// Copies from the order of a panel's lanes to that of its outputs, with its streams `spacing`
// entries apart.
void ungroup(const Panel& panel, int bytes, Isa isa, std::byte* to, int64_t spacing,
             const std::byte* from);

// Where these outputs begin, if they are contiguous.
inline std::byte* run_of(const Job& job, size_t result, int64_t first, int64_t count) {
  const AxisSpan kept = job.plan.kept.span();
  const int64_t stride = kept.back().stride[kOutput] * job.plan.targets[result].scale;
  const bool dense =
      stride == size_of(job.recipe.results()[result].dtype) && rest_of_run(kept, first) >= count;
  return dense || count == 1 ? job.plan.address(result, first) : nullptr;
}

// Copies one of the results of some outputs to their places, or to `shift` bytes after those.
void place(const Job& job, size_t result, const std::byte* from, int64_t first, int64_t count,
           int64_t shift = 0);

// How many outputs to write at once, up to `most`.
int64_t batch_from(AxisSpan kept, int64_t first, int64_t most);

class Writer {
 public:
  // Results go out in batches that stay in the first-level cache.
  static constexpr int64_t kBatch = 1024;

  // The most that the arena must hold for this many outputs.
  static constexpr int64_t most_bytes(int64_t outputs) {
    return outputs * 2 * size_of(DType::kComplex128) + 2 * (kCacheLine + Arena::kSlack);
  }

  Writer(const Job& job, Arena& arena) : job_(job) {
    const int64_t lanes = std::min(kBatch, job.plan.outputs_of_all_groups());
    values_ = arena.take(lanes * size_of(DType::kComplex128));
    results_ = arena.take(lanes * size_of(DType::kComplex128));
  }

  void expect(const Panel& /*panel*/) const {}

  // A panel with several streams has at most kBatch lanes. Without tallies, nothing was skipped.
  void take(const Panel& panel, States states, Tallies tallies) const;

  // Whether it has written an exact sum whose rounding is not proved.
  bool in_doubt() const { return in_doubt_; }

 protected:
  // Writes one of the results for each lane, side by side.
  void finish(const Recipe& recipe, size_t result, States states, Tallies tallies, int64_t lanes,
              std::byte* to) const {
    const auto [field, value, dtype] = recipe.result_list[result];
    const bool as_is =
        keeps_bits(dtype, value) && reinterpret_cast<uintptr_t>(to) % sizeof(int64_t) == 0;
    job_.kernels.finish[static_cast<size_t>(field)](recipe, states, tallies, lanes,
                                                    as_is ? to : values_);
    if (as_is) return;
    if (recipe.family == Family::kExact) look_for_doubt(lanes * parts_of(value));
    Converter(dtype, value, job_.isa)(to, values_, lanes);
  }

  const Job& job_;
  std::byte* values_;   // as the reducer gives them
  std::byte* results_;  // in their own dtype

 private:
  void look_for_doubt(int64_t count) const;
  void take_in_batches(const Panel& panel, States states, Tallies tallies) const;
  void scatter(size_t result, const Panel& batch, std::byte* run) const;
  void write_found(const Panel& batch, States states, Tallies tallies) const;

  mutable bool in_doubt_ = false;
};

}  // namespace tenfold::cpu
