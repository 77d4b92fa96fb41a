#include "cpu/isa.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "core/text.h"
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
  // Clang knows F16C by name only from version 19. It needs the same of the system as AVX does.
  std::array<unsigned, 4> words{};
  __get_cpuid(1, words.data(), &words[1], &words[2], &words[3]);
#define TENFOLD_FEATURE(name) \
  { name, __builtin_cpu_supports(name) }
  const auto features =
      std::to_array<std::pair<std::string_view, bool>>({{"f16c", (words[2] & bit_F16C) != 0},
                                                        TENFOLD_FEATURE("avx"),
                                                        TENFOLD_FEATURE("avx2"),
                                                        TENFOLD_FEATURE("bmi"),
                                                        TENFOLD_FEATURE("bmi2"),
                                                        TENFOLD_FEATURE("fma"),
                                                        TENFOLD_FEATURE("avx512f"),
                                                        TENFOLD_FEATURE("avx512cd"),
                                                        TENFOLD_FEATURE("avx512vl"),
                                                        TENFOLD_FEATURE("avx512dq"),
                                                        TENFOLD_FEATURE("avx512bw")});
#undef TENFOLD_FEATURE
  return best_x86_isa([&features](std::string_view name) {
    return std::ranges::count(features, std::pair(name, true)) > 0;
  });
#else
  return Isa::kBaseline;
#endif
}

Isa capped(Isa isa, std::string_view cap, const char* origin) {
  const auto is = [cap](std::string_view name) { return equal_in_any_case(cap, name); };
  if (cap.empty() || is("avx512")) return isa;
  if (is("avx2")) return std::min(isa, Isa::kAvx2);
  if (is("baseline") || is("neon")) return Isa::kBaseline;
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

// A virtual machine can hide any one feature, and the compiler may use all that a target names.
Isa best_x86_isa(const std::function<bool(std::string_view feature)>& has) {
  constexpr std::array kOfAvx2{"avx", "avx2", "bmi", "bmi2", "fma", "f16c"};
  constexpr std::array kOfAvx512{"avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw"};
  if (!std::ranges::all_of(kOfAvx2, has)) return Isa::kBaseline;
  return std::ranges::all_of(kOfAvx512, has) ? Isa::kAvx512 : Isa::kAvx2;
}

const bool is_zen5 = [] {
#ifdef __x86_64__
  __builtin_cpu_init();  // this may run before the compiler's own constructor
  return __builtin_cpu_is("amd") &&
         __builtin_cpu_supports("avx512vp2intersect");  // new in that generation
#else
  return false;
#endif
}();

Isa narrower_than(Isa isa) { return kOnlyIsa.empty() ? std::min(isa, Isa::kAvx2) : isa; }

Isa choose_isa(const Context& context) {
  static const Isa allowed = [] {
    const char* cap = std::getenv("TENFOLD_ISA");
    return capped(best_supported(), cap != nullptr ? cap : "", "TENFOLD_ISA");
  }();
  const Isa isa = capped(allowed, context.isa, "isa");
  if (kOnlyIsa.empty()) return isa;
  static const Isa only = only_compiled();
  return only;
}

std::string_view name_of(Isa isa) {
  constexpr std::array<std::string_view, 3> kNames{kBaselineName, "avx2", "avx512"};
  return kNames[static_cast<size_t>(isa)];
}

}  // namespace cpu

std::string_view active_isa(const Context& context) { return name_of(cpu::choose_isa(context)); }

}  // namespace tenfold
