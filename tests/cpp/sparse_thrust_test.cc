// The code that a GPU runs, on Thrust's host back end.
#include <gtest/gtest.h>

#include "gpu/sparse/backend.h"
#include "sparse_support.h"
#include "thrust_on_host.h"

namespace tenfold::testing {
namespace {

TEST(SparseOnThrust, MatchesTheCpu) {
  const auto on_thrust = [](const sparse::detail::Call& call) {
    return sparse::run_steps(sparse::OnThrust<HostBackend>(), sparse::Plan(call));
  };
  expect_like_a_merge(on_thrust, 2000);
}

}  // namespace
}  // namespace tenfold::testing
