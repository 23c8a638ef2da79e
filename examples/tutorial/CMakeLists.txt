cmake_minimum_required(VERSION 3.25)
project(tutorial LANGUAGES CXX)

add_subdirectory(../.. league)

foreach(program before after)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE league::league)
endforeach()
