# The emulator, and the checks that ptxsim and the machine-code check can fail.

function(league_emulate program)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(${program} PRIVATE ${sanitizers})
  target_link_options(${program} PRIVATE ${sanitizers})
  target_link_libraries(${program} PRIVATE league_emulator)
endfunction()

if(LEAGUE_TEST_EMULATE)
  # Sanitized, it would take half of the suite's time. It reaches a kernel's memory by memcpy, which is still checked.
  add_library(league_emulator OBJECT emulator/fiber.cpp emulator/machine.cpp emulator/matrix.cpp emulator/memory.cpp)
  target_compile_options(league_emulator PRIVATE -O2)
  target_link_libraries(league_emulator PRIVATE league::league)
  target_compile_definitions(league_emulator PUBLIC LEAGUE_GPU_EMULATOR="emulator/arch.hpp"
                             LEAGUE_EMULATE_AMD=$<STREQUAL:${LEAGUE_TEST_EMULATE},amd>)
endif()

if(LEAGUE_TEST_SIMULATED AND NOT LEAGUE_TEST_ADOPTION)
  add_subdirectory(machine_code)
  if(league_llvm_major EQUAL 19 AND "sm_90a" IN_LIST league_archs)
    league_add_test(ptxsim-selftest COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/ptxsim/selftest" "${LEAGUE_CUDA_ROOT}")
  endif()
endif()
