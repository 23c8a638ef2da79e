# What the tests and benchmarks share: warnings, and how a program is run on each device that this build has code for.

option(LEAGUE_TEST_SIMULATED "Run GPU code under ptxsim and read its machine code, rather than run it on a GPU" OFF)
option(LEAGUE_TEST_ADOPTION "In place of the suite, test installation, the headers alone, C, Fortran and MPI" OFF)
set(LEAGUE_TEST_EMULATE "" CACHE STRING "Run GPU kernels on the tests' emulator, as nvidia or amd")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic>"
                    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-Wpedantic>")
set_target_properties(league_openmp PROPERTIES SYSTEM OFF)  # or the headers' warnings would be hidden

set(league_test_tools "${PROJECT_SOURCE_DIR}/tests/tools")

# ptxsim reads the PTX that ptxas keeps in the image when it is given -lineinfo, which also lets a profiler name lines.
# After clang 19 no option reaches the link's ptxas, so the link is given a CUDA folder in which that is wrapped.
set(league_ptxsim_flags "")
if(league_nvidia_archs AND league_flavour STREQUAL "llvm")
  set(league_ptxsim_flags "-Xcuda-ptxas -lineinfo")
  if(league_llvm_major GREATER 19)
    set(league_wrapped_cuda "${PROJECT_BINARY_DIR}/cuda")
    file(WRITE "${league_wrapped_cuda}/bin/ptxas" "#!/bin/sh\nexec '${LEAGUE_CUDA_ROOT}/bin/ptxas' -lineinfo \"$@\"\n")
    file(CHMOD "${league_wrapped_cuda}/bin/ptxas" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    foreach(link bin/nvlink include nvvm)
      file(CREATE_LINK "${LEAGUE_CUDA_ROOT}/${link}" "${league_wrapped_cuda}/${link}" SYMBOLIC)
    endforeach()
    set(league_ptxsim_flags "-Xoffload-linker-nvptx64-nvidia-cuda \"--cuda-path=${league_wrapped_cuda}\"")
  endif()
  string(APPEND league_ptxsim_flags " -Wno-unused-command-line-argument")
  string(APPEND CMAKE_CXX_FLAGS " ${league_ptxsim_flags}")
endif()
if(LEAGUE_TEST_SIMULATED)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  set(league_disassemblers --llvm "${league_llvm_bindir}" --cuda "${LEAGUE_CUDA_ROOT}/bin")
  # The host's code only drives the kernels here, and optimising it would take a fifth of the build.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xarch_host -O0>")
  list(TRANSFORM league_nvidia_archs REPLACE "^sm_([0-9]+)a?$" "\\1" OUTPUT_VARIABLE league_simulated_archs)
  list(GET league_simulated_archs -1 last_arch)
  set(league_runner PTXSIM ${last_arch})  # for a test that runs once
endif()

# What device::preferred() must be.
if(LEAGUE_TEST_EMULATE)
  set(league_device ${LEAGUE_TEST_EMULATE})
elseif(league_nvidia_archs)
  set(league_device nvidia)
elseif(league_amd_archs)
  set(league_device amd)
elseif(league_archs)
  set(league_device cpu)
else()
  set(league_device host)
endif()

# tests/run gives several builds to one ctest, so a test's name starts with its build's.
get_filename_component(league_build_name "${PROJECT_BINARY_DIR}" NAME)

# A test that ctest lists as skipped, with the reason in its name.
function(league_skip_test name reason)
  add_test(NAME "${league_build_name}/${name} (${reason})" COMMAND "${CMAKE_COMMAND}" -E false)
  set_tests_properties("${league_build_name}/${name} (${reason})" PROPERTIES SKIP_RETURN_CODE 1)
endfunction()

# league_add_test(NAME [PTXSIM ARCH] [RANKS N] COMMAND ... [ENVIRONMENT NAME=VALUE...] [PROPERTIES ...])
function(league_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "PTXSIM;RANKS" "COMMAND;ENVIRONMENT;PROPERTIES")
  # Tests run side by side, so idle threads must not spin.
  set(environment LEAGUE_TEST_EXPECT=${league_device} OMP_WAIT_POLICY=passive)
  if(test_PTXSIM)
    list(PREPEND test_COMMAND "${league_test_tools}/ptxsim/run")
    list(APPEND environment PTXSIM_ARCH=${test_PTXSIM} PTXSIM_SMS=4 PTXSIM_DEVICES=2 LEAGUE_TEST_TINY=1)
  endif()
  if(test_RANKS)  # Open MPI is let run as root, and with more ranks than cores
    list(APPEND test_PROPERTIES PROCESSORS ${test_RANKS})  # a rank that waits gives its turn to any other test
    list(PREPEND test_COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${test_RANKS})
    list(APPEND environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                            OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
                            OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMP_NUM_THREADS=1)
  endif()
  list(APPEND environment ${test_ENVIRONMENT})
  add_test(NAME ${league_build_name}/${name} COMMAND ${test_COMMAND})
  set_tests_properties(${league_build_name}/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1200
                       ${test_PROPERTIES})
endfunction()

# Runs a program on this build's device. Arguments for it follow the name.
function(league_test_program program)
  if(NOT LEAGUE_TEST_SIMULATED)
    league_add_test(${program} COMMAND ${program} ${ARGN})
    return()
  endif()
  foreach(arch IN LISTS league_simulated_archs)
    league_add_test(${program}/ptxsim-${arch} PTXSIM ${arch} COMMAND $<TARGET_FILE:${program}> ${ARGN}
                    ENVIRONMENT PTXSIM_RACE=1)
  endforeach()
  league_add_test(${program}/machine-code
                  COMMAND Python3::Interpreter "${league_test_tools}/machine_code/check.py"
                          ${league_disassemblers} $<TARGET_FILE:${program}> ${league_archs})
endfunction()
