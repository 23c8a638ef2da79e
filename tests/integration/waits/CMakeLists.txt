# The manual's count of waits for each call. ptxsim checks the commonest calls, and the emulator all of them.
add_executable(league_tests_waits common_calls.cpp waits.cpp)
target_link_libraries(league_tests_waits PRIVATE league::league league_catch_main)
if(LEAGUE_TEST_EMULATE)
  # other_calls.cpp must be last: its final test looks for entries that no earlier test has checked.
  target_sources(league_tests_waits PRIVATE dense_calls.cpp ordered_calls.cpp quantized_calls.cpp other_calls.cpp)
  league_emulate(league_tests_waits)
  target_compile_options(league_tests_waits PRIVATE -O0)
endif()
league_test_program(league_tests_waits --order decl)
