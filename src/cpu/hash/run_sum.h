// The fingerprint's sum over a run of adjacent bytes.
#pragma once

#include <array>
#include <cstddef>

#include "core/fingerprint.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

// The column keys of one seed, limb by limb. A vector may be loaded from any of them on.
struct KeyTable {
  constexpr explicit KeyTable(uint64_t seed) : keys(seed) {
    for (int64_t i = 0; i < kPageWords; ++i) {
      low[i] = static_cast<uint32_t>(keys.column(i) & kLimbMask);
      high[i] = static_cast<uint32_t>(keys.column(i) >> kLimbBits);
    }
  }

  static const KeyTable& unseeded();

  alignas(64) std::array<uint32_t, kPageWords + 32> low{};
  alignas(64) std::array<uint32_t, kPageWords + 32> high{};
  Keys keys;
};

// `position` is that of the first byte among the tensor's. It need not begin a word.
using RunSum = uint64_t (*)(const KeyTable& table, const std::byte* from, int64_t position,
                            int64_t bytes);

RunSum run_summer(Isa isa);

}  // namespace tenfold::cpu
