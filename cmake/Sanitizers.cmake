# The address and undefined-behaviour sanitizers, for Clang. Any report ends the program.

# The address sanitizer catches what the three that are left out would, at a fraction of the cost.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,object-size,vptr)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -O1 -gline-tables-only
  -fno-omit-frame-pointer)
add_link_options(${sanitizers})

# What guides the fuzzers. Tracing comparisons too would slow the other tests.
set(tenfold_coverage -fsanitize-coverage=inline-8bit-counters,pc-table)

# For files that compile the reducers: these checks keep every lane in memory, and triple the time.
set(tenfold_lighter_checks -fno-sanitize=alignment,pointer-overflow
  -fno-sanitize-address-use-after-scope)

# Call it from src/.
function(tenfold_sanitize_library)
  target_compile_options(tenfold PRIVATE ${tenfold_coverage})  # leaves out the dense kernels
  set_property(SOURCE cpu/convert.cc cpu/reduce/kernels/family.cc
    APPEND PROPERTY COMPILE_OPTIONS ${tenfold_lighter_checks})
  # One copy of the dense kernels stands in for all three.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_property(SOURCE cpu/reduce/kernels/family.cc
      APPEND PROPERTY COMPILE_OPTIONS -march=x86-64-v3 -DHWY_COMPILE_ONLY_STATIC)
  endif()
endfunction()
