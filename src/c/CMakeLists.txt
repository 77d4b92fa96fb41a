# The C ABI: the static library's objects behind a shared one that exports only tenfold/c.h.
add_library(tenfold_c SHARED
  arguments.cc boundary.cc compare.cc fingerprint.cc library.cc model.cc reduce.cc results.cc select.cc
  sparse.cc unique.cc)
add_library(tenfold::c ALIAS tenfold_c)
target_include_directories(tenfold_c
  PRIVATE .. INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(tenfold_c PRIVATE TENFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenfold_c PRIVATE $<BUILD_INTERFACE:tenfold> $<BUILD_INTERFACE:tenfold_warnings>)
if(TENFOLD_PRECOMPILE)
  tenfold_precompile(tenfold_c)
endif()

# The pool's threads outlive a dlclose, so their code must too. macOS needs no flag for that: it
# never unloads a library that has thread-local variables.
if(APPLE)
  # Apple's linker heeds this list. zig's does not, and exports everything.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
  target_link_options(tenfold_c PRIVATE "LINKER:-exported_symbols_list,${exports}")
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(tenfold_c PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
endif()
set_target_properties(tenfold_c PROPERTIES
  CXX_VISIBILITY_PRESET default
  LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  INSTALL_RPATH_USE_LINK_PATH ON) # finds the SYCL runtime

if(SKBUILD OR NOT TENFOLD_INSTALL)
  set_target_properties(tenfold_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
