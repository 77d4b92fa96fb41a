add_executable(tenfold_tests
  announce.cc
  api_test.cc
  cast_test.cc
  cgroup_test.cc
  changing_input_test.cc
  collection_test.cc
  compare_test.cc
  copy_test.cc
  exact_test.cc
  fingerprint_test.cc
  gpu_schedule_test.cc
  groups_test.cc
  guard_test.cc
  histogram_test.cc
  isa_test.cc
  loaders_test.cc
  mlir_test.cc
  model_test.cc
  parity_test.cc
  partial_test.cc
  reference.cc
  results_test.cc
  routes_test.cc
  scratch_test.cc
  select_test.cc
  skipping_test.cc
  support.cc
  thread_pool_test.cc
  values_test.cc
  weights_test.cc)
target_link_libraries(tenfold_tests PRIVATE tenfold_samples tenfold_highway GTest::gtest_main)
set_source_files_properties(reference.cc PROPERTIES
  COMPILE_OPTIONS "${tenfold_lighter_checks}" SKIP_PRECOMPILE_HEADERS ON)
tenfold_precompile(tenfold_tests gtest/gtest.h)
gtest_discover_tests(tenfold_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES LABELS cpu)

add_executable(write_results write_results.cc)
target_link_libraries(write_results PRIVATE tenfold_samples)

include(unique.cmake)
include(sparse.cmake)

if(TENFOLD_SANITIZE)
  set_source_files_properties(routes_test.cc PROPERTIES COMPILE_DEFINITIONS TENFOLD_SANITIZED)
endif()
