// The device gives the bits that every other platform gives.
#include "results_table.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class Results : public OnDevice {};

TEST_F(Results, TheDeviceGivesTheCommittedTable) {
  EXPECT_EQ(departures_from_table({context(), upload, device().type == DeviceType::kCuda, false}),
            "");
}

}  // namespace
}  // namespace tenfold::testing
