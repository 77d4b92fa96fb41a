// Turns gathered input into what the reducer reads: converts it, and fills in for what is skipped.
#pragma once

#include <array>
#include <atomic>

#include "cpu/convert.h"

namespace tenfold::cpu {

class Preparer {
 public:
  // `refused` is set on meeting a NaN that the recipe does not allow.
  Preparer(const Recipe& recipe, Isa isa, std::atomic<bool>& refused);

  // `gathered` is `to` itself unless the recipe converts. `keep` has a byte per element: on entry
  // the mask, if there is one, and on return not 0 for each element that was kept.
  void operator()(std::byte* to, const std::byte* gathered, uint8_t* keep, int64_t count) const;

  // Writes `count` fillers.
  void fill(std::byte* to, int64_t count) const;

  using FindNans = bool (*)(const std::byte* values, uint8_t* keep, int64_t count, uint64_t top);
  using Replace = void (*)(std::byte* values, const uint8_t* keep, int64_t count,
                           const std::byte* filler);
  using ReplaceNans = void (*)(std::byte* values, uint8_t* keep, int64_t count, uint64_t top,
                               const std::byte* filler);

 private:
  const Recipe& recipe_;
  Converter convert_;
  std::atomic<bool>& refused_;
  FindNans find_nans_ = nullptr;
  Replace replace_ = nullptr;
  ReplaceNans replace_nans_ = nullptr;
  uint64_t top_ = 0;
  std::array<std::byte, 16> filler_;
};

}  // namespace tenfold::cpu
