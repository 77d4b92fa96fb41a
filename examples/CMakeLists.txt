add_executable(channel_statistics channel_statistics.cc)
target_link_libraries(channel_statistics PRIVATE tenfold::tenfold tenfold_warnings)
add_test(NAME example.channel_statistics COMMAND channel_statistics)
set_tests_properties(example.channel_statistics PROPERTIES PASS_REGULAR_EXPRESSION
  "channel 0: mean 127.5, max 255\nchannel 1: mean 63.5, max 127\nchannel 2: mean 7, max 7\n")

add_executable(cudnn_modes cudnn_modes.cc)
target_link_libraries(cudnn_modes PRIVATE tenfold::tenfold tenfold_warnings)
add_test(NAME example.cudnn_modes COMMAND cudnn_modes)

add_executable(row_norms row_norms.c)
target_link_libraries(row_norms PRIVATE tenfold::c tenfold_c_test_flags)
add_test(NAME example.row_norms COMMAND row_norms)
set_tests_properties(example.row_norms PROPERTIES PASS_REGULAR_EXPRESSION "^norms 5e\\+20 and 13 of tf1:")
