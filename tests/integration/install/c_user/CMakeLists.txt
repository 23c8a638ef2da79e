# An outside project with no C++ compiler.
cmake_minimum_required(VERSION 3.25)
project(c_user LANGUAGES C Fortran)

find_package(league REQUIRED COMPONENTS c fortran)
add_executable(user ../../../../examples/sum.c)
target_link_libraries(user PRIVATE league::c)
add_executable(poisson ../../../../examples/poisson.f90)
target_link_libraries(poisson PRIVATE league::fortran)
