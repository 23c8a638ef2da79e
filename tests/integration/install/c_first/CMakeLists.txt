# An outside project in C, whose own region is offloaded as league::c is. It enables C++ only later.
cmake_minimum_required(VERSION 3.25)
project(c_first LANGUAGES C)

find_package(league REQUIRED COMPONENTS c)
add_executable(region region.c)
target_link_libraries(region PRIVATE league::c)

enable_language(CXX)
find_package(league REQUIRED)
add_executable(user ../user/main.cpp)
target_link_libraries(user PRIVATE league::league)
