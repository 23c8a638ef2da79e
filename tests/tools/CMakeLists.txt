# The emulator, and the checks that ptxsim and the machine-code check can fail.

function(league_emulate program)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Every access that AddressSanitizer checks calls the emulator first (emulator/ordering.hpp).
  target_compile_options(${program} PRIVATE ${sanitizers} -fno-omit-frame-pointer
                         -fsanitize-address-outline-instrumentation "SHELL:-mllvm -asan-opt-same-temp=0"
                         "SHELL:-mllvm -asan-memory-access-callback-prefix=league_")
  target_link_options(${program} PRIVATE ${sanitizers})
  target_link_libraries(${program} PRIVATE league_emulator)
endfunction()

if(LEAGUE_TEST_EMULATE)
  # Sanitized, it would take half of the suite's time. It reaches a kernel's memory by memcpy, which is still checked.
  add_library(league_emulator OBJECT emulator/fiber.cpp emulator/listener.cpp emulator/machine.cpp emulator/matrix.cpp
              emulator/memory.cpp emulator/ordering.cpp emulator/sites.cpp)
  target_compile_options(league_emulator PRIVATE -O2 -fno-omit-frame-pointer)
  set_source_files_properties(emulator/listener.cpp PROPERTIES COMPILE_OPTIONS -O0)
  target_link_libraries(league_emulator PRIVATE league::league Catch2::Catch2)
  target_compile_definitions(league_emulator PUBLIC LEAGUE_GPU_EMULATOR="emulator/arch.hpp"
                             LEAGUE_EMULATE_AMD=$<STREQUAL:${LEAGUE_TEST_EMULATE},amd>)
endif()

if(LEAGUE_TEST_SIMULATED AND NOT LEAGUE_TEST_ADOPTION)
  add_subdirectory(machine_code)
  if(league_llvm_major EQUAL 19 AND "sm_90a" IN_LIST league_archs)
    league_add_test(ptxsim-selftest COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/ptxsim/selftest" "${LEAGUE_CUDA_ROOT}")
  endif()
endif()
