add_library(tenfold_c_test_flags INTERFACE)
target_compile_options(tenfold_c_test_flags INTERFACE
  -std=c99 -Wpedantic -Wall -Wextra -Wstrict-prototypes $<$<BOOL:${TENFOLD_WERROR}>:-Werror>)

foreach(subject arguments context functions)
  add_executable(c_${subject}_test ${subject}_test.c)
  target_link_libraries(c_${subject}_test PRIVATE tenfold::c tenfold_c_test_flags pthread)
  add_test(NAME c.${subject} COMMAND c_${subject}_test)
endforeach()
