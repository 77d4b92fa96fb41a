// The forms of the numbers in generated/coefficients.h.
#pragma once

#include <array>

namespace tenfold::cpu {

// The nearest float64, and the nearest one to what that leaves.
struct Constant {
  double high;
  double low = 0;
};

struct Polynomial {
  int count;
  int large_count;  // of the first terms, for which a float64 is too coarse
  std::array<Constant, 28> terms;
};

}  // namespace tenfold::cpu
