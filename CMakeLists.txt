cmake_minimum_required(VERSION 3.22)
project(tenfold VERSION 0.1.0 LANGUAGES CXX)

option(TENFOLD_TESTS "Build the C++ tests and examples" OFF)
option(TENFOLD_PYTHON "Build the Python extension" OFF)
option(TENFOLD_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(tenfold_warnings INTERFACE)
target_compile_options(tenfold_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-psabi;$<$<BOOL:${TENFOLD_WERROR}>:-Werror>>")

add_subdirectory(src)

if(TENFOLD_PYTHON)
  add_subdirectory(python)
endif()

if(TENFOLD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(examples)
endif()
