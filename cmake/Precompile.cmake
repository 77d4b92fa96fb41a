# Precompiled headers. Most files take longer to read the standard headers than to compile, and the
# objects come out the same. clang-tidy runs without them, and finds a missing include.

# Precompiles the usual standard headers for a target, after any others that are named.
function(tenfold_precompile target)
  foreach(header ${ARGN} algorithm array atomic bit bitset cmath complex cstring functional memory
      memory_resource numeric optional ranges span stdexcept string variant vector)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# Precompiles them once for several targets of the library, which may differ only in their macros:
# GCC takes the optimisation flags from the precompiled header.
function(tenfold_share_precompiled)
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(tenfold_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  target_link_libraries(tenfold_precompiled PRIVATE tenfold_internal tenfold_highway)
  tenfold_precompile(tenfold_precompiled)
  target_precompile_headers(tenfold_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/intrinsics.h)
  foreach(target ${ARGN})
    target_precompile_headers(${target} REUSE_FROM tenfold_precompiled)
  endforeach()
endfunction()
