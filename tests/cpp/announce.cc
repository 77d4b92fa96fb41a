// Every run of the tests begins by saying which kernels it tests.
#include <gtest/gtest.h>

#include <iostream>

#include "support.h"

namespace tenfold::testing {
namespace {

class Announcement final : public ::testing::Environment {
  void SetUp() override {
    std::cout << "Instruction sets:";
    for (const std::string_view isa : instruction_sets()) std::cout << ' ' << isa;
    std::cout << '\n';
  }
};

const auto* const announcement = ::testing::AddGlobalTestEnvironment(new Announcement);

}  // namespace
}  // namespace tenfold::testing
