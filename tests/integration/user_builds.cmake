# Tests that configure, build and run a user's project, so that its options go through league's own choice of flags.
# Each is named for the including folder. The project is flags/user unless `user_project` is changed.

league_find_rocm()  # this build itself may be for NVIDIA alone
get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
set(user_project "${CMAKE_CURRENT_LIST_DIR}/flags/user")
set(common -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DLEAGUE_CUDA_ROOT=${LEAGUE_CUDA_ROOT}
           -DLEAGUE_ROCM_BITCODE=${LEAGUE_ROCM_BITCODE} -DCMAKE_BUILD_TYPE=Release
           "-DCMAKE_CXX_FLAGS=${league_ptxsim_flags}")

# builds(NAME [ENVIRONMENT NAME=VALUE] CMAKE_OPTION...)
function(builds name)
  cmake_parse_arguments(PARSE_ARGV 1 build "" "ENVIRONMENT" "")
  league_add_test(${folder}/${name}/builds
                  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${user_project}" "${CMAKE_CURRENT_BINARY_DIR}/${name}"
                          --build-generator "${CMAKE_GENERATOR}" --build-noclean
                          --build-options ${common} ${build_UNPARSED_ARGUMENTS}
                  ENVIRONMENT ${build_ENVIRONMENT} PROPERTIES FIXTURES_SETUP ${league_build_name}-${name})
endfunction()

# runs(NAME [ON ARCH] [WITH SUFFIX] [SAYS PATTERN] NAME=VALUE...), under ptxsim
function(runs name)
  cmake_parse_arguments(PARSE_ARGV 1 run "" "ON;WITH;SAYS" "")
  if(run_SAYS)
    set(expectation PASS_REGULAR_EXPRESSION "${run_SAYS}")
  endif()
  if(NOT run_ON)
    set(run_ON 90)
  endif()
  league_add_test(${folder}/${name}/ptxsim-${run_ON}${run_WITH} PTXSIM ${run_ON}
                  COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${name}/smoke" gpu ENVIRONMENT ${run_UNPARSED_ARGUMENTS}
                  PROPERTIES FIXTURES_REQUIRED ${league_build_name}-${name} ${expectation})
endfunction()

# has_clean_code(NAME ARCH...)
function(has_clean_code name)
  league_add_test(${folder}/${name}/machine-code
                  COMMAND Python3::Interpreter "${league_test_tools}/machine_code/check.py" ${league_disassemblers}
                          "${CMAKE_CURRENT_BINARY_DIR}/${name}/smoke" ${ARGN}
                  PROPERTIES FIXTURES_REQUIRED ${league_build_name}-${name})
endfunction()

# configure_says(NAME PATTERN [ENVIRONMENT NAME=VALUE] CMAKE_OPTION...)
function(configure_says name pattern)
  cmake_parse_arguments(PARSE_ARGV 2 configure "" "ENVIRONMENT" "")
  string(REPLACE " " "[ \n]+" pattern "${pattern}")  # CMake wraps its messages
  league_add_test(${folder}/${name}
                  COMMAND "${CMAKE_COMMAND}" --fresh -G "${CMAKE_GENERATOR}" -S "${user_project}"
                          -B "${CMAKE_CURRENT_BINARY_DIR}/${name}" ${common} ${configure_UNPARSED_ARGUMENTS}
                  ENVIRONMENT ${configure_ENVIRONMENT}
                  PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}" FAIL_REGULAR_EXPRESSION "CMake Error.*CMake Error")
endfunction()

# With one message.
function(refuses name message)
  configure_says(refuses-${name} "CMake Error.*${message}" ${ARGN})
endfunction()
