// The packed shape: gathers input of any layout into scratch, as the reducer reads it.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

class Packer {
 public:
  Packer(const Job& job, Arena& arena);

  // Begins a panel, with nothing tallied.
  void begin(const Panel& panel);

  // Fills `to` densely with one of the panel's streams: output by output for the row kernels,
  // position by position for columns.
  void pack(std::byte* to, int64_t stream, Stretch stretch) const;

  // Sets every lane's tally, for a mask that keeps or skips whole rows, and so is not packed.
  void tally_rows(int64_t kept, int64_t first) const;

  Tallies tallies() const { return tallies_; }

 private:
  void gather(Role role, std::byte* to, Stretch outputs, Stretch stretch) const;
  void tally(int64_t stream, Stretch stretch) const;

  const Job& job_;
  Panel panel_{};
  std::byte* unconverted_;
  uint8_t* keep_;
  Tallies tallies_;
};

}  // namespace tenfold::cpu
