add_library(sparse_support STATIC sparse_support.cc)
target_link_libraries(sparse_support PUBLIC tenfold_samples GTest::gtest)
target_sources(tenfold_tests PRIVATE sparse_test.cc)
target_link_libraries(tenfold_tests PRIVATE sparse_support)

if(TENFOLD_THRUST_INCLUDE)
  target_sources(tenfold_tests PRIVATE sparse_thrust_test.cc)
  set_source_files_properties(sparse_thrust_test.cc PROPERTIES
    COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP
    COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()
