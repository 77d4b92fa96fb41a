#include "cpu/isa.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "tenfold/error.h"

namespace tenfold {
namespace cpu {
namespace {

#ifdef __aarch64__
constexpr std::string_view kBaselineName = "neon";
#else
constexpr std::string_view kBaselineName = "baseline";
#endif

// The name of the one instruction set that this build has kernels for. Empty if it has all.
#ifdef TENFOLD_ONLY_ISA
constexpr std::string_view kOnlyIsa = TENFOLD_ONLY_ISA;
#else
constexpr std::string_view kOnlyIsa;
#endif

// Highway can tell too, but only through its shared library, which a wheel would have to carry.
Isa best_supported() {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (avx2) return avx512 ? Isa::kAvx512 : Isa::kAvx2;
#endif
  return Isa::kBaseline;
}

Isa capped(Isa isa, std::string_view cap, const char* origin) {
  if (cap.empty() || cap == "avx512") return isa;
  if (cap == "avx2") return std::min(isa, Isa::kAvx2);
  if (cap == "baseline" || cap == "neon") return Isa::kBaseline;
  throw Error(ErrorCode::kInvalidValue, std::string(origin) +
                                            ": expected baseline, avx2, avx512 or neon, got '" +
                                            std::string(cap) + "'");
}

Isa only_compiled() {
  const Isa isa = capped(Isa::kAvx512, kOnlyIsa, "TENFOLD_ONLY_ISA");
  if (isa <= best_supported()) return isa;
  throw Error(ErrorCode::kUnsupportedDevice, "this build has only " + std::string(kOnlyIsa) +
                                                 " kernels, which the processor lacks");
}

}  // namespace

Isa choose_isa(const Context& context) {
  static const Isa allowed = [] {
    const char* cap = std::getenv("TENFOLD_ISA");
    return capped(best_supported(), cap != nullptr ? cap : "", "TENFOLD_ISA");
  }();
  const Isa isa = capped(allowed, context.isa, "isa");
  return kOnlyIsa.empty() ? isa : only_compiled();
}

}  // namespace cpu

std::string_view active_isa(const Context& context) {
  constexpr std::array<std::string_view, 3> kNames{cpu::kBaselineName, "avx2", "avx512"};
  return kNames[static_cast<size_t>(cpu::choose_isa(context))];
}

}  // namespace tenfold
