# Every operation with allocations that fail, and from eight threads: on the emulator, and on the host.
add_executable(league_tests_stress allocations.cpp operations.cpp threads.cpp)
league_emulate(league_tests_stress)
set_source_files_properties(operations.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(league_tests_stress PRIVATE league::league league_catch_main)
target_link_options(league_tests_stress PRIVATE LINKER:--wrap=_Znwm,--wrap=_ZnwmSt11align_val_tRKSt9nothrow_t)
league_add_test(stress COMMAND league_tests_stress)
league_add_test(stress/host COMMAND league_tests_stress ENVIRONMENT OMP_DEFAULT_DEVICE=2)
