if(TENFOLD_DEPS)
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  add_subdirectory(${TENFOLD_DEPS}/googletest googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED)
endif()
include(GoogleTest)

# Optimising the tests' own code further takes longer than it saves.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O1>)

add_library(tenfold_samples STATIC
  cpp/group_samples.cc cpp/guarded_bytes.cc cpp/results_table.cc cpp/samples.cc cpp/transcript.cc)
set_source_files_properties(cpp/results_table.cc PROPERTIES
  COMPILE_DEFINITIONS TENFOLD_RESULTS_FILE="${CMAKE_CURRENT_SOURCE_DIR}/results.txt")
target_link_libraries(tenfold_samples PUBLIC tenfold::tenfold tenfold_internal)
target_include_directories(tenfold_samples INTERFACE cpp)

add_subdirectory(cpp)
if(TENFOLD_SANITIZE)
  add_subdirectory(fuzz)
endif()
if(TENFOLD_CUDA OR TENFOLD_EMULATED_CUDA OR TENFOLD_SYCL)
  add_subdirectory(gpu)
endif()
