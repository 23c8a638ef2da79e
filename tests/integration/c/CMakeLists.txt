# league::c from gcc and gfortran, and from an offloaded program.

add_executable(league_c_calls calls.c dense.c gradients.c moves.c solvers.c)
set_target_properties(league_c_calls PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(league_c_calls PRIVATE -fopenmp)
target_link_options(league_c_calls PRIVATE -fopenmp)
target_link_libraries(league_c_calls PRIVATE league::c m)

add_executable(league_fortran_calls calls.f90)
target_compile_options(league_fortran_calls PRIVATE -std=f2018 -Wno-compare-reals)
target_link_libraries(league_fortran_calls PRIVATE league::fortran)

add_executable(league_c_mapped mapped.cpp)
target_link_libraries(league_c_mapped PRIVATE league::c league_offload)

foreach(program league_c_calls league_fortran_calls league_c_mapped)
  league_add_test(${program} ${league_runner} COMMAND $<TARGET_FILE:${program}>)
endforeach()
league_add_test(league_c_declarations
                COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/check_declarations.py" "${league_include_dir}/league/c"
                        $<TARGET_FILE:league_c>)
