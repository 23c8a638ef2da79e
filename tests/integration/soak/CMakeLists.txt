add_executable(league_soak soak.cpp)
target_link_libraries(league_soak PRIVATE league::league league_catch_main)
league_test_program(league_soak)
