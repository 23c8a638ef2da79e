list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
foreach(compiler g++ clang++-19 "${league_tools}/llvm-22/bin/clang++-22")
  get_filename_component(name "${compiler}" NAME)
  foreach(standard 17 20)
    # A missing include depends on the standard library, which the compilers share, so one build looks for it.
    set(mode together)
    if("${name} ${standard}" STREQUAL "g++ 17")
      set(mode alone)
    endif()
    league_add_test(headers/${name}/c++${standard}
                    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" ${mode} "${compiler}" -std=c++${standard} ${mpi_flags})
  endforeach()
endforeach()

league_add_test(headers/layers
                COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py" "${league_include_dir}/league")
