# smoke.cpp as a user's project, so that each set of options goes through league's own choice of flags.
cmake_minimum_required(VERSION 3.25)
project(smoke LANGUAGES CXX)
add_subdirectory(../../../.. league)
set(SOURCE smoke.cpp CACHE STRING "A program of the folder above")
add_executable(smoke ../${SOURCE})
target_link_libraries(smoke PRIVATE league::league)
