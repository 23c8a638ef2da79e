# The examples: a part of league's build with -DLEAGUE_BUILD_EXAMPLES=ON, or a project of their own on an installed
# league. Those for Fortran and MPI are built if there is such a compiler and library.
cmake_minimum_required(VERSION 3.25)
project(league_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(league REQUIRED)
endif()

foreach(example quick_start poisson slab plasma quantum kmers quantise convection)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE league::league)
endforeach()

find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(poisson_mpi poisson_mpi.cpp)
  target_link_libraries(poisson_mpi PRIVATE league::league MPI::MPI_CXX)
  target_link_libraries(convection PRIVATE MPI::MPI_CXX)
  target_compile_definitions(convection PRIVATE WITH_MPI)
endif()

if(TARGET league::c)
  enable_language(C)
  add_executable(sum sum.c)
  target_link_libraries(sum PRIVATE league::c)
endif()

if(TARGET league::fortran)
  add_executable(poisson_fortran poisson.f90)
  target_link_libraries(poisson_fortran PRIVATE league::fortran)
endif()
