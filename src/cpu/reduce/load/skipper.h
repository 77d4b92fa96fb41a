// Skips elements that lie side by side in scratch. `keep` has a byte for each, which is 0 if the
// element is skipped.
#pragma once

#include <array>

#include "core/recipe.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

class Skipper {
 public:
  using DropNans = bool (*)(const std::byte* values, uint8_t* keep, int64_t count, uint64_t top);
  using Replace = void (*)(std::byte* values, const uint8_t* keep, int64_t count,
                           const std::byte* filler);
  using ReplaceNans = void (*)(std::byte* values, uint8_t* keep, int64_t count, uint64_t top,
                               const std::byte* filler);

  Skipper(const Recipe& recipe, Isa isa);

  // Stops keeping the NaNs among elements of the input's type, and says whether any had been kept.
  bool drop_nans(const std::byte* values, uint8_t* keep, int64_t count) const {
    return drop_nans_(values, keep, count, top_);
  }

  // Puts the filler in place of the skipped ones, among elements that have been converted.
  void replace_skipped(std::byte* values, const uint8_t* keep, int64_t count) const {
    replace_(values, keep, count, filler_.data());
  }

  // Both of those in one pass, which will do for real elements with no mask and no conversion.
  bool replaces_nans() const { return replace_nans_ != nullptr; }
  void replace_nans(std::byte* values, uint8_t* keep, int64_t count) const {
    replace_nans_(values, keep, count, top_, filler_.data());
  }

 private:
  DropNans drop_nans_ = nullptr;
  Replace replace_ = nullptr;
  ReplaceNans replace_nans_ = nullptr;
  uint64_t top_ = 0;
  std::array<std::byte, 16> filler_;
};

void fill_with_filler(const Recipe& recipe, std::byte* to, int64_t count);

}  // namespace tenfold::cpu
