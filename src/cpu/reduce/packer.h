// The packed shape: gathers input of any layout into scratch, as the type that the reducer reads.
#pragma once

#include "cpu/reduce/job.h"

namespace tenfold::cpu {

class Packer {
 public:
  Packer(const Job& job, Arena& arena);

  // Fills `to` densely: output by output for the row kernels, position by position for columns.
  void pack(std::byte* to, int64_t first_output, int64_t outputs, Stretch stretch) const;

 private:
  void gather(std::byte* to, int64_t first_output, int64_t outputs, Stretch stretch) const;

  const Job& job_;
  std::byte* unconverted_;
};

}  // namespace tenfold::cpu
