list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
league_add_test(manual COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py" "${CMAKE_CXX_COMPILER}"
                               "${CMAKE_C_COMPILER}" "${CMAKE_Fortran_COMPILER}" ${mpi_flags})
