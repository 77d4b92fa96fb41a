// The sparse functions on a CUDA device, against the CPU.
#include "sparse_support.h"
#include "support.h"

namespace tenfold::testing {
namespace {

class CudaSparse : public OnDevice {};

TEST_F(CudaSparse, MatchesTheCpu) { expect_like_a_merge(steered({}, 1, context()), 4000, upload); }

// This one runs without a driver too.
TEST(CudaSparseFailure, AMissingDeviceIsAnException) {
  const std::array<int32_t, 1> zero{};
  const Device missing{DeviceType::kCuda, 1000};
  const auto indices = view(zero, {1, 1}).on(missing);
  const auto values = view(zero).on(missing);
  EXPECT_EQ(code_of([&] {
              sparse::coalesce({indices, values, values.shape});
            }),
            ErrorCode::kDeviceFailure);
}

}  // namespace
}  // namespace tenfold::testing
