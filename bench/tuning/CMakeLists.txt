# One program for each family's sweep. bench/gpu-report --tune runs them.

add_library(league_tune_support OBJECT sweep.cpp)
target_include_directories(league_tune_support PUBLIC "${PROJECT_SOURCE_DIR}/bench")
target_link_libraries(league_tune_support PUBLIC league::league)
if(LEAGUE_TEST_SIMULATED)  # ptxsim has time for one candidate
  target_compile_definitions(league_tune_support PUBLIC LEAGUE_TUNE_FEW_KERNELS)
endif()

add_custom_target(league_sweeps)
foreach(family attention gemm kmeans streams)
  add_executable(league_tune_${family} ${family}.cpp)
  target_link_libraries(league_tune_${family} PRIVATE league_tune_support)
  add_dependencies(league_sweeps league_tune_${family})
  if(LEAGUE_TEST_SIMULATED)
    league_add_test(league_tune_${family}/ptxsim-90 PTXSIM 90 COMMAND $<TARGET_FILE:league_tune_${family}> --tiny)
  else()
    league_add_test(league_tune_${family} COMMAND league_tune_${family} --tiny)
  endif()
endforeach()
