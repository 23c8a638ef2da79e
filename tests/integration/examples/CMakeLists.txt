# Each example checks its own result.

foreach(example poisson slab plasma quantum kmers quantise)
  league_add_test(examples/${example} ${league_runner} COMMAND $<TARGET_FILE:${example}>)
endforeach()
league_add_test(examples/quick_start ${league_runner} COMMAND $<TARGET_FILE:quick_start> PROPERTIES PASS_REGULAR_EXPRESSION "^64 on ")
foreach(ranks 1 2 3)
  if(ranks EQUAL 2 OR NOT league_runner)
    league_add_test(examples/poisson_mpi/${ranks}-ranks ${league_runner} RANKS ${ranks} COMMAND $<TARGET_FILE:poisson_mpi>)
  endif()
endforeach()
if(LEAGUE_BUILD_C)
  league_add_test(examples/poisson_fortran ${league_runner} COMMAND $<TARGET_FILE:poisson_fortran>)
endif()

league_add_test(examples/quick_start-is-in-README
                COMMAND Python3::Interpreter -c "assert open('examples/quick_start.cpp').read() in open('README.md').read()"
                PROPERTIES WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
