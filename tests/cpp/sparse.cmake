add_library(sparse_support STATIC sparse_support.cc)
target_link_libraries(sparse_support PUBLIC tenfold::tenfold tenfold_internal GTest::gtest)
target_sources(tenfold_tests PRIVATE sparse_test.cc)
target_link_libraries(tenfold_tests PRIVATE sparse_support)

if(TENFOLD_THRUST_INCLUDE)
  target_sources(tenfold_tests PRIVATE sparse_thrust_test.cc)
  set_source_files_properties(sparse_thrust_test.cc PROPERTIES
    COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
endif()

# Only the sparse code is compiled again. The linker then has no need of the library's own copy.
get_target_property(sparse_sources tenfold SPARSE_SOURCES)
add_executable(sparse_sanitized_tests sparse_sanitized_test.cc ${sparse_sources})
set_target_properties(sparse_sanitized_tests PROPERTIES UNITY_BUILD ON)  # reads the headers once
set_source_files_properties(sparse_sanitized_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(sparse_sanitized_tests PRIVATE HWY_COMPILE_ONLY_STATIC)
target_compile_options(sparse_sanitized_tests PRIVATE -O0 -fsanitize=address)
target_link_options(sparse_sanitized_tests PRIVATE -fsanitize=address)
target_link_libraries(sparse_sanitized_tests PRIVATE sparse_support tenfold_highway GTest::gtest_main)
gtest_discover_tests(sparse_sanitized_tests DISCOVERY_MODE PRE_TEST)

# The tests' own loops are not worth optimising.
set_source_files_properties(sparse_support.cc sparse_test.cc sparse_thrust_test.cc PROPERTIES
  COMPILE_OPTIONS -O0)
