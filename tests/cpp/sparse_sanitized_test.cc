// Built with the address sanitizer, as is the code that it tests.
#include <gtest/gtest.h>

#include "sparse_support.h"

namespace tenfold::testing {
namespace {

using sparse::detail::Strategy;

// A mark of being coalesced never reaches the library. What could go wrong is a merge or a gallop
// that is forced on operands that are out of order, or an index or a hash that lies.
TEST(SparseSanitized, EveryStrategyIsSafeOnOperandsThatAreNotWhatItNeeds) {
  for (const Strategy strategy :
       {Strategy::kAutomatic, Strategy::kMerge, Strategy::kGallop, Strategy::kHash}) {
    // The default allocator rounds sizes up, which would hide an overrun.
    const Context context{.threads = 3, .allocator = std::pmr::new_delete_resource()};
    expect_like_a_merge(steered(strategy, 16, context), 400);
  }
}

}  // namespace
}  // namespace tenfold::testing
