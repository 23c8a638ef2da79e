# Each example checks its own result.

foreach(example poisson slab plasma quantum kmers quantise)
  league_add_test(examples/${example} ${league_runner} COMMAND $<TARGET_FILE:${example}>)
endforeach()
league_add_test(examples/quick_start ${league_runner} COMMAND $<TARGET_FILE:quick_start> PROPERTIES PASS_REGULAR_EXPRESSION "^64 on ")
foreach(ranks 1 2 3)
  if(ranks EQUAL 2 OR NOT league_runner)
    league_add_test(examples/poisson_mpi/${ranks}-ranks ${league_runner} RANKS ${ranks} COMMAND $<TARGET_FILE:poisson_mpi>)
    league_add_test(examples/convection/${ranks}-ranks ${league_runner} RANKS ${ranks} COMMAND $<TARGET_FILE:convection>
                    PROPERTIES PASS_REGULAR_EXPRESSION "^ +10  [0-9].*converged after [0-9][0-9] iterations")
  endif()
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/swap.mtx" "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n2 1 1\n")
league_add_test(examples/convection/file ${league_runner} RANKS 1
                COMMAND $<TARGET_FILE:convection> "${CMAKE_CURRENT_BINARY_DIR}/swap.mtx"
                PROPERTIES PASS_REGULAR_EXPRESSION "ilu0: .*row 0")
if(LEAGUE_BUILD_C)
  league_add_test(examples/sum ${league_runner} COMMAND $<TARGET_FILE:sum> PROPERTIES PASS_REGULAR_EXPRESSION "^5050 on ")
  league_add_test(examples/poisson_fortran ${league_runner} COMMAND $<TARGET_FILE:poisson_fortran>)
endif()

league_add_test(examples/quick_start-is-in-README
                COMMAND Python3::Interpreter -c "assert open('examples/quick_start.cpp').read() in open('README.md').read()"
                PROPERTIES WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
