# Shows that the machine-code check can fail. league_test_program applies it to the real programs.
add_executable(planted planted.cpp)
target_link_libraries(planted PRIVATE league::league)
league_add_test(machine-code-finds-planted-faults
                COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_planted.py" ${league_disassemblers}
                        $<TARGET_FILE:planted> ${league_archs})
