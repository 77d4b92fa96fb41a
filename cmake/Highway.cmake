# Defines tenfold_highway: Highway's headers, set up for the instruction sets that we dispatch to.
# Nothing links to its library.

find_package(hwy 1.0.3 CONFIG QUIET)
add_library(tenfold_highway INTERFACE)
if(TENFOLD_HIGHWAY)
  set(highway_headers ${TENFOLD_HIGHWAY})
  if(NOT EXISTS ${highway_headers}/hwy/highway.h)
    message(FATAL_ERROR "TENFOLD_HIGHWAY: ${highway_headers} has no hwy/highway.h")
  endif()
elseif(TENFOLD_DEPS)
  set(highway_headers ${TENFOLD_DEPS}/highway)
elseif(hwy_FOUND)
  get_target_property(highway_headers hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
else()
  message(STATUS "Downloading Highway. To build offline, install it (Debian: libhwy-dev).")
  include(FetchContent)
  FetchContent_Declare(highway
    GIT_REPOSITORY https://github.com/google/highway.git
    GIT_TAG 2607d3b5b0113992fe84d3848859eae13b3b52c1 # 1.4.0
    SOURCE_SUBDIR hwy) # has no CMakeLists.txt, so nothing of it is built
  FetchContent_MakeAvailable(highway)
  set(highway_headers ${highway_SOURCE_DIR})
endif()
target_include_directories(tenfold_highway SYSTEM INTERFACE ${highway_headers})

# Highway's assertions would need its library.
target_compile_definitions(tenfold_highway INTERFACE HWY_IS_DEBUG_BUILD=0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # The baseline is x86-64-v2, which Highway calls SSE4.
  target_compile_options(tenfold_highway INTERFACE -msse4.2 -mpopcnt)
  target_compile_definitions(tenfold_highway INTERFACE HWY_DISABLE_PCLMUL_AES
    "HWY_DISABLED_TARGETS=(~(HWY_SSE4|HWY_AVX2|HWY_AVX3))")
  if(TENFOLD_ONLY_ISA)
    set(highway_baseline HWY_SSE4)
    set(highway_avx2 HWY_AVX2)
    set(highway_avx512 HWY_AVX3)
    if(NOT DEFINED highway_${TENFOLD_ONLY_ISA})
      message(FATAL_ERROR "TENFOLD_ONLY_ISA: expected baseline, avx2 or avx512, got ${TENFOLD_ONLY_ISA}")
    endif()
    # The compiler's flags stay as they are, so the kernels are those of a full build.
    target_compile_definitions(tenfold_highway INTERFACE HWY_COMPILE_ONLY_STATIC
      HWY_BASELINE_TARGETS=${highway_${TENFOLD_ONLY_ISA}} TENFOLD_ONLY_ISA="${TENFOLD_ONLY_ISA}")
  endif()
else()
  # The kernels need vectors of a known size, which rules out SVE. Without the second definition,
  # Highway 1.0 has GCC compile for the optional crypto extension, and implicit constructors fail.
  target_compile_definitions(tenfold_highway INTERFACE HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
endif()
