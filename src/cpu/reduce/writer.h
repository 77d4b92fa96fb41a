// Turns a panel's states into results, and puts each in its place.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

class Writer {
 public:
  Writer(const Job& job, Arena& arena);

  void write(const Panel& panel, States states) const;

  // Keeps the states themselves, in a table with a lane per output of the whole call.
  void save(const Panel& panel, States states, States table) const;

 private:
  void ungroup(std::byte* to, int64_t spacing, const std::byte* from, int bytes,
               const Panel& panel) const;
  void place(const std::byte* results, int64_t first, int64_t count) const;
  std::byte* run_of(int64_t first, int64_t count) const;

  const Job& job_;
  Converter cast_;
  std::byte* values_;
  std::byte* results_;
};

}  // namespace tenfold::cpu
