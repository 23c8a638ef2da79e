# A program in three languages, whose C and Fortran get their flags from league::league alone.
cmake_minimum_required(VERSION 3.25)
project(languages LANGUAGES CXX C)
add_subdirectory(../../../.. league)
enable_language(Fortran)  # after league, as a project may

set(TARGET_REGIONS 1 CACHE STRING "Whether the C and Fortran have target regions, or else parallel ones")
add_executable(smoke main.cpp region.c region.F90)
target_compile_definitions(smoke PRIVATE TARGET_REGIONS=${TARGET_REGIONS})
target_link_libraries(smoke PRIVATE league::league)
