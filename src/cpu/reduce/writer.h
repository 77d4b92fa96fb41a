// Turns a panel's states into results, and puts each in its place.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

class Writer {
 public:
  Writer(const Job& job, Arena& arena);

  // The tallies count only if the recipe has them.
  void write(const Panel& panel, States states, Tallies tallies) const;

  // Keeps the states themselves, in a table with a lane per output of the whole call.
  void save(const Panel& panel, States states, States table, int planes, int bytes) const;

 private:
  void write_batch(size_t result, const Panel& batch, States states, Tallies tallies) const;
  void write_found(const Panel& batch, States states, Tallies tallies) const;
  void ungroup(std::byte* to, int64_t spacing, const std::byte* from, int bytes,
               const Panel& panel) const;
  void place(size_t result, const std::byte* from, int64_t first, int64_t count) const;
  std::byte* run_of(size_t result, int64_t first, int64_t count) const;

  const Job& job_;
  std::byte* values_;
  std::byte* results_;
  Tallies all_kept_;
};

}  // namespace tenfold::cpu
