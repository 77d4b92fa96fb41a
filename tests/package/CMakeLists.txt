# A project that uses tenfold, for scripts/check-packages. It enables only LANGUAGE, and builds
# PROGRAM against the target LIBRARY: from the folder TENFOLD_SOURCE if that is set, else installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

if(TENFOLD_SOURCE)
  add_subdirectory(${TENFOLD_SOURCE} tenfold)
else()
  find_package(tenfold 0.1 REQUIRED)
endif()

add_executable(program ${PROGRAM})
target_link_libraries(program PRIVATE ${LIBRARY})
