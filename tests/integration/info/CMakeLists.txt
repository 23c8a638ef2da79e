# league-info, with ptxsim as the driver.

function(says name pattern)
  league_add_test(league-info/${name} PTXSIM 90 COMMAND $<TARGET_FILE:league-info> ENVIRONMENT ${ARGN}
                  PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

if(league_nvidia_archs)
  says(used "device 1 +NVIDIA sm_90a .*Hopper kernels on.*NVIDIA GPUs +[0-9]+ present, 2 used")
  says(hopper-off "Hopper kernels off" LEAGUE_HOPPER=0)
  says(disabled "preferred +the host.*0 used\n +because +OMP_TARGET_OFFLOAD is disabled" OMP_TARGET_OFFLOAD=disabled)
else()
  says(not-built "device code +x86_64.*0 used\n +because +the build has no code for sm_90; add sm_90a")
  add_executable(league_info_tests reasons.cpp)
  target_link_libraries(league_info_tests PRIVATE league_catch_main)
  league_add_test(league_info_tests COMMAND league_info_tests)
endif()
