// Picks one of the copies of a function that Highway's foreach_target.h has compiled.
#pragma once

#include <hwy/highway.h>

#include "cpu/isa.h"

namespace tenfold::cpu {

// A copy is null if the build leaves its target out.
template <class Function, class Avx2, class Avx512>
Function* pick_copy(Isa isa, Function* baseline, Avx2 avx2, Avx512 avx512) {
  Function* const copies[] = {baseline, avx2, avx512};
  auto index = static_cast<size_t>(isa);
  while (copies[index] == nullptr) --index;
  return copies[index];
}

}  // namespace tenfold::cpu

#define TENFOLD_FOR_ISA(isa, name)                                                  \
  ::tenfold::cpu::pick_copy(isa, &HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), \
                            HWY_CHOOSE_AVX3(name))
