# league_openmp: the headers, and OpenMP on the host, for C, C++ and Fortran sources.

add_library(${league_layer}_openmp INTERFACE IMPORTED GLOBAL)
target_include_directories(${league_layer}_openmp INTERFACE "${league_include_dir}")
target_compile_options(${league_layer}_openmp INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-fopenmp>")
target_link_options(${league_layer}_openmp INTERFACE -fopenmp)
target_link_libraries(${league_layer}_openmp INTERFACE ${CMAKE_DL_LIBS})

# LLVM searches its own library folder neither to link nor to run. Other compilers must not see that folder: its
# libgomp.so is really libomp.
if(league_runtime_dir)
  foreach(driver clang flang)
    league_add_flags(${league_layer}_openmp LINK ${driver} "-L${league_runtime_dir}" "LINKER:-rpath,${league_runtime_dir}")
  endforeach()
endif()
