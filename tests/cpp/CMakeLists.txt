find_package(GTest REQUIRED)

add_executable(tenfold_tests
  api_test.cc
  cast_test.cc
  cgroup_test.cc
  fingerprint_test.cc
  parity_test.cc
  samples.cc
  support.cc
  thread_pool_test.cc)
target_link_libraries(tenfold_tests PRIVATE tenfold::tenfold tenfold_internal GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(tenfold_tests DISCOVERY_MODE PRE_TEST)

# Building this is the test: every reducer must be valid device code.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80)
  enable_language(CUDA)
  add_library(reducers_on_device OBJECT reducers_on_device.cu)
  target_link_libraries(reducers_on_device PRIVATE tenfold_internal)
  target_compile_options(reducers_on_device PRIVATE -std=c++20 --fmad=false -Werror=all-warnings)
else()
  message(STATUS "No nvcc: the reducers are not checked as device code")
endif()
