// The calls behind tests/results.txt, whose bits every platform and back end must give.
//
// Their inputs come from integer arithmetic alone, and from std::mt19937_64, which the standard
// defines bit for bit. Distributions, std::shuffle and the order of arguments are not portable.
#pragma once

#include <string>

#include "place.h"

namespace tenfold::testing {

struct Machine {
  Context context = {};
  Place place = copy_on_host;
  bool has_unique_and_sparse = true;  // and ids, which need unique's sort
  bool is_cpu = true;                 // which alone has weights, and the parts of a model
};

// A line for each one that is not as committed. Empty if all are.
std::string departures_from_table(const Machine& machine);

// With this machine's CPU.
void rewrite_table();

}  // namespace tenfold::testing
