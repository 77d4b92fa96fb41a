// Converts contiguous runs of elements from one dtype to another.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/recipe.h"
#include "cpu/isa.h"

namespace tenfold::cpu {

class Converter {
 public:
  using Run = void (*)(std::byte* to, const std::byte* from, int64_t count);

  // Follows convert() in reducers/cast-inl.h.
  Converter(DType to, DType from, Isa isa, Conversion conversion = Conversion::kCast);

  // Any alignment will do. The arrays must not overlap.
  void operator()(std::byte* to, const std::byte* from, int64_t count) const;

 private:
  // Rare pairs take two steps, through the widest type of the source's kind.
  Run first_ = nullptr;
  Run second_ = nullptr;
  int to_bytes_;
  int from_bytes_;
};

}  // namespace tenfold::cpu
