// For results whose layout is far from the order in which they are computed: they are written side
// by side as they come, and transposed afterwards.
#pragma once

#include "core/plan.h"
#include "core/recipe.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/tensor.h"

namespace tenfold::cpu {

class ScatteredResults {
 public:
  // Whether outputs that share a cache line are computed far apart, perhaps by different threads.
  static bool are_worthwhile(const Plan& plan, const Tuning& tuning);

  ScatteredResults(const Plan& plan, const Recipe& recipe, const Context& context);

  // The plan to reduce by, before place().
  const Plan& dense_plan() const { return dense_; }
  void place() const;

 private:
  const Plan& plan_;
  const Recipe& recipe_;
  const Context& context_;
  Plan dense_;
  std::array<Buffer, kMaxResults> results_;
};

}  // namespace tenfold::cpu
