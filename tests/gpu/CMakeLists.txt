# One suite, built for each layer that is on.
add_library(gpu_suite OBJECT api_test.cc exact_test.cc groups_test.cc parity_test.cc results_test.cc support.cc)
target_link_libraries(gpu_suite PUBLIC tenfold_samples GTest::gtest_main)
tenfold_precompile(gpu_suite gtest/gtest.h)

function(add_gpu_suite layer)
  add_executable(tenfold_${layer}_tests ${ARGN})
  target_link_libraries(tenfold_${layer}_tests PRIVATE gpu_suite)
  gtest_discover_tests(tenfold_${layer}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX ${layer}.
    PROPERTIES LABELS ${layer})
endfunction()

if(TENFOLD_CUDA OR TENFOLD_EMULATED_CUDA)
  add_gpu_suite(cuda cuda_device.cc cuda_test.cc sparse_test.cc unique_test.cc)
  target_link_libraries(tenfold_cuda_tests PRIVATE sparse_support unique_support)
endif()
if(TENFOLD_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(tenfold_cuda_tests PRIVATE CUDA::cudart_static)
elseif(TENFOLD_EMULATED_CUDA)
  # These need the emulator's hooks.
  target_sources(tenfold_cuda_tests PRIVATE emulated_test.cc traffic_test.cc emulator/emulator_test.cc)
  target_link_libraries(tenfold_cuda_tests PRIVATE tenfold_emulator)
endif()

if(TENFOLD_SYCL)
  add_gpu_suite(sycl sycl_device.cc sycl_test.cc)
  target_include_directories(tenfold_sycl_tests SYSTEM PRIVATE ${TENFOLD_SYCL_INCLUDE})
  target_compile_definitions(tenfold_sycl_tests PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
endif()
