// The code that a GPU runs, on Thrust's host back end.
#include <gtest/gtest.h>

#include "gpu/unique/unique.h"
#include "thrust_on_host.h"
#include "unique_support.h"

namespace tenfold::testing {
namespace {

TEST(UniqueOnThrust, MatchesTheCpuAndWaitsOnce) {
  expect_cpu_unique([](const View& x, Memory /*memory*/, const UniqueOptions& options) {
    const HostBackend backend;
    Unique found = gpu::unique(backend, UniquePlan(Operand(x, "x"), options), options);
    EXPECT_LE(backend.reads, 1);
    return found;
  });
}

TEST(UniqueOnThrust, MatchesTheCpuWithTheIndicesOfHugeInputs) {
  expect_cpu_unique([](const View& x, Memory /*memory*/, const UniqueOptions& options) {
    return gpu::unique_with<int64_t>(HostBackend(), UniquePlan(Operand(x, "x"), options), options);
  });
}

TEST(UniqueOnThrust, IndicesMatchTheCpuAndNeverWait) {
  expect_cpu_indices([](const View& ids, Memory /*memory*/, const UniqueIndicesOptions& options) {
    const HostBackend backend;
    UniqueIndices found =
        gpu::get_unique_indices(backend, UniquePlan(Operand(ids, "ids"), {}), options);
    EXPECT_EQ(backend.reads, 0);
    return found;
  });
}

}  // namespace
}  // namespace tenfold::testing
