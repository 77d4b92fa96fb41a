add_custom_target(fuzzers)

# As a test, each fuzzer makes a fixed number of calls from a fixed seed.
function(add_fuzzer name runs)
  add_executable(fuzz_${name} ${name}.cc)
  add_dependencies(fuzzers fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE tenfold_samples GTest::gtest)
  target_compile_options(fuzz_${name} PRIVATE ${tenfold_coverage})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.${name}
    COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=160 -len_control=0 -use_cmp=0 -timeout=120)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endfunction()

add_fuzzer(groups 8000)
add_fuzzer(planner 20000)
add_fuzzer(sparse 20000)
