# The tables, the filters, and every operation from eight threads, on the host under ThreadSanitizer. libomp finds Archer
# beside itself, which tells the sanitizer about OpenMP's barriers.
add_compile_options(-O1 -gline-tables-only -fsanitize=thread)
add_link_options(-fsanitize=thread)
set(environment LEAGUE_TEST_EXPECT=host "TSAN_OPTIONS=ignore_noninstrumented_modules=1 halt_on_error=1")

add_executable(league_tests_threads ../../unit/filter.cpp ../../unit/hash_map.cpp ../../unit/hash_multimap.cpp
                                    ../../unit/hash_ref.cpp ../stress/operations.cpp ../stress/threads.cpp)
target_link_libraries(league_tests_threads PRIVATE league_openmp league_catch_main)
league_add_test(thread-sanitizer COMMAND league_tests_threads ENVIRONMENT ${environment})

add_executable(planted_race planted.cpp)
target_link_libraries(planted_race PRIVATE league_openmp)
league_add_test(thread-sanitizer-finds-planted-race COMMAND planted_race ENVIRONMENT ${environment}
                PROPERTIES PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
