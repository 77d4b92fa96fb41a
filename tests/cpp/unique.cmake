add_library(unique_support STATIC unique_support.cc)
target_link_libraries(unique_support PUBLIC tenfold::tenfold tenfold_internal GTest::gtest)
target_sources(tenfold_tests PRIVATE unique_test.cc)
target_link_libraries(tenfold_tests PRIVATE unique_support)

# Thrust's host back end needs only its headers, which come with the CUDA toolkit or on their own.
find_package(CUDAToolkit QUIET)
find_path(TENFOLD_THRUST_INCLUDE thrust/version.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl)
if(TENFOLD_THRUST_INCLUDE)
  target_sources(tenfold_tests PRIVATE unique_thrust_test.cc)
  target_include_directories(tenfold_tests SYSTEM PRIVATE ${TENFOLD_THRUST_INCLUDE})
  set_source_files_properties(unique_thrust_test.cc PROPERTIES
    COMPILE_DEFINITIONS THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
elseif(TENFOLD_NEEDS_THRUST AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "TENFOLD_NEEDS_THRUST: found no thrust/version.h")
else()
  message(STATUS "No Thrust: the GPU versions of unique and the sparse calls are not tested")
endif()
