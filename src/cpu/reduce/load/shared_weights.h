// For weights that all outputs share, such as those of latitudes or of tokens. They are listed
// once, and the input is then read as for a plain sum: in place, if its layout allows.
#pragma once

#include "cpu/reduce/job.h"
#include "cpu/reduce/tuning.h"
#include "tenfold/tensor.h"

namespace tenfold::cpu {

class SharedWeights {
 public:
  // For a recipe that weighs.
  static bool suit(const Plan& plan, const Recipe& recipe, const Tuning& tuning);

  SharedWeights(const Plan& weighted, const Recipe& pairing, const Context& context);

  // The call to make in place of the given one.
  Plan plan;
  Recipe recipe;

 private:
  Buffer list_;
};

}  // namespace tenfold::cpu
