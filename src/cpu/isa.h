// The instruction sets that the kernels are compiled for, and the choice between them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "tenfold/context.h"

namespace tenfold::cpu {

// The baseline is x86-64-v2 on x86, and NEON on 64-bit Arm.
enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512 };

std::string_view name_of(Isa isa);

// The best one that the processor has, within the caps of TENFOLD_ISA and the context. A build
// with TENFOLD_ONLY_ISA gives that one whatever the caps, and throws if the processor lacks it.
Isa choose_isa(const Context& context);

// AVX2 for AVX-512, unless the build lacks it.
Isa narrower_than(Isa isa);

// On a Zen 5, one stream of prefetches gets all the bandwidth that a core can have, where other
// processors need several. But it seems to drop those that come too fast, so lines are asked for
// twice.
extern const bool is_zen5;

// The best one for an x86 processor that has the features for which `has` is true. They go by the
// compiler's names.
Isa best_x86_isa(const std::function<bool(std::string_view feature)>& has);

}  // namespace tenfold::cpu
