# The suite. New test files are found by name. It is the one program league_tests, or for a GPU a program for each
# family, league_tests_FAMILY: a large image links slowly, and a fault in a kernel spoils the rest of its process.

function(league_test_sources result)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/support/main\\.cpp$")
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

function(league_add_suite program)
  add_executable(${program} ${ARGN})
  target_link_libraries(${program} PRIVATE league::league league_catch_main)
endfunction()

if(league_nvidia_archs OR league_amd_archs)
  if(LEAGUE_TEST_SIMULATED)
    add_compile_definitions(LEAGUE_TEST_FEW_KERNELS)
  endif()
  league_test_sources(families *.cpp)
  list(FILTER families EXCLUDE REGEX "/matrix_market[a-z_]*\\.cpp$")  # they launch no kernel, so they join the core's
  league_test_sources(core core/*.cpp gpu/*.cpp matrix_market*.cpp)
  if(LEAGUE_TEST_SIMULATED AND NOT "gfx90a" IN_LIST league_archs)  # elsewhere it only compiles gemm's kernels again
    list(FILTER core EXCLUDE REGEX "/subnormal_half\\.cpp$")
  endif()
  league_add_suite(league_tests_core ${core})
  set(programs league_tests_core)
  foreach(source IN LISTS families)
    get_filename_component(family "${source}" NAME_WE)
    if(NOT family MATCHES "${LEAGUE_TEST_FAMILIES}")
      continue()
    endif()
    league_add_suite(league_tests_${family} "${source}")
    list(APPEND programs league_tests_${family})
    file(STRINGS "${source}" has_large_tests REGEX "\\[\\.large\\]")
    if(has_large_tests AND NOT LEAGUE_TEST_SIMULATED)
      league_add_test(league_tests_${family}/large COMMAND league_tests_${family} [large] PROPERTIES RUN_SERIAL TRUE)
    endif()
  endforeach()
else()
  set(patterns *.cpp core/*.cpp gpu/*.cpp cpu/*.cpp)
  if(LEAGUE_TEST_CPU_ONLY)
    set(patterns cpu/*.cpp)
  elseif(LEAGUE_TEST_EMULATE)
    set(patterns *.cpp core/*.cpp gpu/*.cpp ../tools/emulator/tests/*.cpp)
  endif()
  league_test_sources(sources ${patterns})
  foreach(source IN LISTS sources)
    get_filename_component(family "${source}" NAME_WE)
    if(NOT family MATCHES "${LEAGUE_TEST_FAMILIES}")
      list(REMOVE_ITEM sources "${source}")
    endif()
  endforeach()
  league_add_suite(league_tests ${sources})
  set(programs league_tests)
endif()
add_custom_target(league_suite DEPENDS ${programs})  # what a GPU report runs

if((league_nvidia_archs OR league_amd_archs) AND NOT LEAGUE_TEST_SIMULATED)
  league_test_sources(sources cpu/*.cpp)
  league_add_suite(league_cpu_tests ${sources})
  list(APPEND programs league_cpu_tests)
endif()

if(LEAGUE_TEST_EMULATE)
  league_emulate(league_tests)
  # The other files hold so many kernels that optimising them takes longer than it saves.
  list(FILTER sources EXCLUDE REGEX "/gemm\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ takes half as long again at -O2. The tests in cpu/ and core/ keep it.
  list(FILTER sources EXCLUDE REGEX "/(cpu|core)/[^/]*$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-O1;-fstrict-aliasing")
endif()

if(LEAGUE_TEST_CPU_ONLY AND NOT CMAKE_CROSSCOMPILING AND LEAGUE_CPU_ARCH STREQUAL "x86-64-v4")
  file(STRINGS /proc/cpuinfo has_avx512 REGEX "^flags.* avx512vl" LIMIT_COUNT 1)
  if(NOT has_avx512)
    league_skip_test(league_tests "compiled, but this CPU has no AVX-512")
    return()
  endif()
endif()
foreach(program IN LISTS programs)
  league_test_program(${program})
endforeach()

if(LEAGUE_TEST_SIMULATED AND TARGET league_tests_sort)
  league_add_test(league_tests_sort/one-team ${league_runner} COMMAND $<TARGET_FILE:league_tests_sort> [one_team]
                  ENVIRONMENT OMP_NUM_TEAMS=1)
endif()
foreach(program league_tests_gemm league_tests_gemm_bytes)
  if(LEAGUE_TEST_SIMULATED AND TARGET ${program})
    league_add_test(${program}/main-loops
                    COMMAND Python3::Interpreter "${league_test_tools}/machine_code/check_loops.py"
                            ${league_disassemblers} $<TARGET_FILE:${program}> ${league_archs})
  endif()
endforeach()
if(LEAGUE_TEST_SIMULATED AND TARGET league_tests_algorithm)
  league_add_test(league_tests_algorithm/loads-in-flight
                  COMMAND Python3::Interpreter "${league_test_tools}/machine_code/check_loads.py"
                          ${league_disassemblers} $<TARGET_FILE:league_tests_algorithm> ${league_archs})
endif()
if(LEAGUE_TEST_EMULATE)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  league_add_test(league_tests/each-fence-is-needed
                  COMMAND Python3::Interpreter "${league_test_tools}/emulator/check_fences.py"
                          "${PROJECT_SOURCE_DIR}/include/league" $<TARGET_FILE:league_tests>
                  ENVIRONMENT "ASAN_SYMBOLIZER_PATH=${league_llvm_bindir}/llvm-symbolizer")
endif()
if(LEAGUE_TEST_EMULATE STREQUAL "amd")
  # The same program checks the CPU kernels under the sanitizers. The host's number follows the two emulated devices'.
  league_add_test(league_tests/host COMMAND league_tests ENVIRONMENT OMP_DEFAULT_DEVICE=2 LEAGUE_TEST_EXPECT=host)
elseif(league_device STREQUAL "cpu")
  league_add_test(league_tests/host COMMAND league_tests ENVIRONMENT OMP_TARGET_OFFLOAD=disabled LEAGUE_TEST_EXPECT=host)
endif()
if(league_nvidia_archs)
  league_add_test(league_tests_core/active-waits ${league_runner} COMMAND $<TARGET_FILE:league_tests_core> [wait_policy]
                  ENVIRONMENT OMP_WAIT_POLICY=active)
endif()
# Which thread takes a hash table's slot depends on the order in which threads run.
foreach(seed 2 3)
  if(LEAGUE_TEST_EMULATE)
    league_add_test(league_tests/hash-seed-${seed} COMMAND league_tests [hash],[filter]
                    ENVIRONMENT LEAGUE_EMULATOR_SEED=${seed})
  elseif(LEAGUE_TEST_SIMULATED)
    set(hash_programs ${programs})
    list(FILTER hash_programs INCLUDE REGEX "_hash_")
    foreach(program IN LISTS hash_programs)
      league_add_test(${program}/ptxsim-seed-${seed} ${league_runner} COMMAND $<TARGET_FILE:${program}>
                      ENVIRONMENT PTXSIM_SEED=${seed})
    endforeach()
  endif()
endforeach()
