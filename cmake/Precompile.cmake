# Precompiles the usual standard headers for a target, and any others that are named. Most files
# take longer to read those than to compile. clang-tidy runs without them, and finds a missing include.
function(tenfold_precompile target)
  foreach(header algorithm array atomic bit bitset cmath complex cstring functional memory
      memory_resource numeric optional ranges span stdexcept string variant vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
