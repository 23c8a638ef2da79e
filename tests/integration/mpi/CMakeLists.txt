# league/mpi under mpiexec. Four ranks make the smallest grid with both rows and columns.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(league_mpi_tests ${sources})
target_link_libraries(league_mpi_tests PRIVATE league::league MPI::MPI_CXX league_catch_main)
if(LEAGUE_TEST_SIMULATED)
  league_add_test(mpi/2-ranks ${league_runner} RANKS 2 COMMAND $<TARGET_FILE:league_mpi_tests>)
  return()
endif()
foreach(ranks 1 2 3 4)
  league_add_test(mpi/${ranks}-ranks RANKS ${ranks} COMMAND $<TARGET_FILE:league_mpi_tests>)
endforeach()
league_add_test(mpi/large RANKS 2 COMMAND $<TARGET_FILE:league_mpi_tests> [large])
