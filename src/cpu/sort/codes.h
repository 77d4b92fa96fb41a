// A pass over the first words of keys.
#pragma once

#include "cpu/batches.h"
#include "cpu/sort/kernels.h"
#include "cpu/team.h"

namespace tenfold::cpu {

// Passes the code of each item in a range through the stages, as in_batches() does.
template <class... Stages>
[[gnu::noinline]] void for_each_code(const ItemKeys& keys, Window window, const Team& team,
                                     int64_t begin, int64_t end, Stages... stages) {
  const int64_t item_bytes = keys.format.item_bytes;
  const auto read_codes = key_kernels(team.isa).read_codes;
  Block<uint64_t> codes;
  for (; begin < end; begin += kBlock) {
    const int64_t count = std::min(kBlock, end - begin);
    read_codes(keys, begin, count, window, codes.data());
    // Fetching a later block meanwhile keeps the memory and the processor busy at once.
    const uintptr_t later = reinterpret_cast<uintptr_t>(keys.item(begin)) + 2 * kBlock * item_bytes;
    const auto read = [&](int64_t i) {
      if (i % kBatch == 0)
        __builtin_prefetch(reinterpret_cast<const void*>(later + i * item_bytes));
      return codes[i];
    };
    in_batches(0, count, read,
               [begin, stages](int64_t i, auto value) { return stages(begin + i, value); }...);
  }
}

}  // namespace tenfold::cpu
