# unit/ is the Catch2 suite, integration/ has the checks that need programs of their own, and tools/ what they run on.

option(LEAGUE_TEST_CPU_ONLY "Build only tests/unit/cpu, for another SIMD instruction set" OFF)
option(LEAGUE_TEST_QUICK "Leave out the checks that build the suite's kernels again: the soak, and most users' projects" OFF)
set(LEAGUE_TEST_FAMILIES "." CACHE STRING "A pattern for the families whose suites are built")

find_package(Catch2 REQUIRED)
add_compile_options(-UNDEBUG)
if(league_llvm_major GREATER_EQUAL 22 AND league_can_offload)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-c2y-extensions>")  # Catch2's macros use __COUNTER__
endif()
include_directories(unit integration tools)

add_library(league_catch_main OBJECT unit/support/main.cpp)
target_compile_options(league_catch_main PRIVATE -O0 -g0)
target_link_libraries(league_catch_main PUBLIC Catch2::Catch2)

add_subdirectory(tools)
if(NOT LEAGUE_TEST_ADOPTION)
  add_subdirectory(unit)
endif()
if(NOT LEAGUE_TEST_CPU_ONLY)
  add_subdirectory(integration)
endif()
