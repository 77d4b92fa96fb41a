// Dispatch needs every processor feature that Highway compiles a target's kernels for.
#include "cpu/isa.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <set>
#include <sstream>

#include "samples.h"

namespace tenfold::testing {
namespace {

using cpu::Isa;

std::set<std::string> features_in(const char* target) {
  std::set<std::string> features;
  std::istringstream list(target);
  for (std::string feature; std::getline(list, feature, ',');) features.insert(feature);
  features.erase("evex512");  // a switch of the compiler's, which is no feature
  return features;
}

Isa best_without(std::string_view missing) {
  return cpu::best_x86_isa([&](std::string_view feature) { return feature != missing; });
}

TEST(Isa, NeedsEveryFeatureOfItsTarget) {
  const std::set baseline = features_in(HWY_TARGET_STR_SSE4);
  const std::set avx2 = features_in(HWY_TARGET_STR_AVX2);
  ASSERT_TRUE(avx2.contains("f16c"));
  for (const std::string& feature : features_in(HWY_TARGET_STR_AVX3)) {
    if (baseline.contains(feature)) continue;
    EXPECT_EQ(best_without(feature), avx2.contains(feature) ? Isa::kBaseline : Isa::kAvx2)
        << feature;
  }
  EXPECT_EQ(best_without("avx512cd"), Isa::kAvx2);  // which only newer Highways name
  EXPECT_EQ(best_without("amx"), Isa::kAvx512);
}

TEST(Isa, IsNamedInAnyCase) {
  EXPECT_EQ(active_isa({.isa = "BaseLine"}), active_isa({.isa = "baseline"}));
  EXPECT_EQ(active_isa({.isa = "AVX2"}), active_isa({.isa = "avx2"}));
  EXPECT_EQ(code_of([] { active_isa({.isa = "avx"}); }), ErrorCode::kInvalidValue);
}

}  // namespace
}  // namespace tenfold::testing
