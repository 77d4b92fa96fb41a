// This platform gives the bits that every other gives.
#include <gtest/gtest.h>

#include "results_table.h"
#include "support.h"

namespace tenfold::testing {
namespace {

TEST(Results, EveryInstructionSetGivesTheCommittedTable) {
  for (const std::string_view isa : instruction_sets()) {
    for (const int threads : {1, 3}) {
      EXPECT_EQ(departures_from_table({{.threads = threads, .isa = isa}}), "")
          << isa << ", " << threads << " threads";
    }
  }
}

}  // namespace
}  // namespace tenfold::testing
