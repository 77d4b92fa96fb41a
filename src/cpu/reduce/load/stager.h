// Copies any part of the input to scratch, as the reducer reads it: gathered from any layout,
// converted, and with a filler for each element that is skipped.
#pragma once

#include <algorithm>

#include "cpu/convert.h"
#include "cpu/reduce/job.h"
#include "cpu/reduce/load/skipper.h"

namespace tenfold::cpu {

// A matrix in scratch. Its rows are outputs, unless the column kernel is to read it.
struct Tile {
  int64_t count() const { return outputs.length * elements.length; }

  Stretch outputs;
  Stretch elements;
  bool as_columns = false;
};

inline bool is_set(const std::byte* flag, int bytes) {
  return std::any_of(flag, flag + bytes, [](std::byte part) { return part != std::byte{0}; });
}

class Stager {
 public:
  // The most that the arena must hold for tiles of this many elements.
  static constexpr int64_t most_bytes(int64_t elements) {
    return elements * (size_of(DType::kComplex128) + 1) + 2 * (kCacheLine + Arena::kSlack);
  }

  Stager(const Plan& plan, const Recipe& recipe, Isa isa, Arena& arena, int64_t most_elements);

  void stage(std::byte* to, const Tile& tile);

  // Counts what was kept of the tile that was staged last. Its outputs' lanes are `step` apart.
  void tally(const Tile& tile, Tallies tallies, int64_t step) const;

  // Copies the elements or their flags as they are.
  void gather(Role role, std::byte* to, const Tile& tile) const;

  // Whether it has met a NaN that the recipe does not allow.
  bool refused() const { return refused_; }

 private:
  const Plan& plan_;
  const Recipe& recipe_;
  Isa isa_;
  Converter convert_;
  Skipper skipper_;
  std::byte* gathered_;
  uint8_t* keep_;  // not 0 for each element that was kept
  bool refused_ = false;
};

}  // namespace tenfold::cpu
