list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_flags)
foreach(compiler g++ clang++-19 clang++-22)
  set(flags ${mpi_flags})
  if(compiler STREQUAL "clang++-22")  # Debian installs one libomp-dev at a time, so it borrows clang 19's omp.h
    list(APPEND flags -idirafter "${league_llvm_libdir}/clang/19/include")
  endif()
  foreach(standard 17 20)
    # A missing include depends on the standard library, which the compilers share, so each standard looks once.
    set(mode together)
    if("${compiler} ${standard}" MATCHES "^(g.. 17|clang..-19 20)$")
      set(mode alone)
    endif()
    league_add_test(headers/${compiler}/c++${standard}
                    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" ${mode} ${compiler} -std=c++${standard} ${flags})
  endforeach()
endforeach()

# clang 22 has no device runtime on Debian, so its GPU code is compiled but not linked.
league_add_test(headers/clang++-22/gpu
                COMMAND clang++-22 -std=c++17 -O2 -fopenmp --offload-arch=sm_90,gfx942 -nogpulib -nogpuinc -foffload-lto ${flags}
                        -Wall -Wextra -Wpedantic -Werror "-I${league_include_dir}"
                        -c "${PROJECT_SOURCE_DIR}/tests/flags/smoke.cpp" -o smoke.o)

league_add_test(headers/layers
                COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py" "${league_include_dir}/league")
