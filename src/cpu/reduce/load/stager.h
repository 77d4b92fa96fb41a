// Copies any part of the input to scratch, as the reducer reads it: gathered from any layout,
// converted, and with a filler for each element that is skipped.
#pragma once

#include <algorithm>
#include <cstring>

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
  std::span<const int64_t> groups = {};  // as in a Panel; `outputs` counts those of all of them
};

template <size_t kBytes>
void copy_run(std::byte* to, const std::byte* from, int64_t count, int64_t stride) {
  if (stride == kBytes) {
    std::memcpy(to, from, count * kBytes);
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kBytes, from + i * stride, kBytes);
}

// Copies a stretch of some axes, a run at a time. Returns the end of the copy.
template <size_t kBytes>
std::byte* copy_elements(std::byte* to, const std::byte* from, AxisSpan axes, Role role,
                         Stretch some) {
  for (int64_t at = some.begin, end = at + some.length; at < end;) {
    const int64_t count = std::min(rest_of_run(axes, at), end - at);
    copy_run<kBytes>(to, from + offset_of(axes, role, at), count, axes.back().stride[role]);
    to += count * kBytes;
    at += count;
  }
  return to;
}

inline bool is_set(const std::byte* flag, int bytes) {
  return std::any_of(flag, flag + bytes, [](std::byte part) { return part != std::byte{0}; });
}

class Stager {
 public:
  // The most that the arena must hold for tiles of this many elements, without weights.
  static constexpr int64_t most_bytes(int64_t elements) {
    return elements * (size_of(DType::kComplex128) + 1) + 2 * (kCacheLine + Arena::kSlack);
  }

  Stager(const Plan& plan, const Recipe& recipe, Isa isa, Arena& arena, int64_t most_elements);

  void stage(std::byte* to, const Tile& tile);

  // Counts what was kept of the tile that was staged last. Its outputs' lanes are `step` apart.
  void tally(const Tile& tile, Tallies tallies, int64_t step) const;

  // Copies the elements, their flags or their weights as they are.
  void gather(Role role, std::byte* to, const Tile& tile) const;

  // Whether it has met a NaN that the recipe does not allow.
  bool refused() const { return refused_; }

 private:
  void gather_groups(Role role, std::byte* to, const Tile& tile) const;  // in gather.cc
  // These two are in weigher.cc.
  bool try_weigh_in_place(std::byte* to, const Tile& tile) const;
  void weigh(std::byte* to, const Tile& tile) const;

  const Plan& plan_;
  const Recipe& recipe_;
  Isa isa_;
  Converter convert_;
  Skipper skipper_;
  std::byte* gathered_;
  uint8_t* keep_;     // not 0 for each element that was kept
  std::byte* spare_;  // for weights and values on their way to a pair
  bool refused_ = false;
};

}  // namespace tenfold::cpu
