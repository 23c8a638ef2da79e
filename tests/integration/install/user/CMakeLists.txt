# An outside project, which gets league in the way that WAY names.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(WAY STREQUAL "add_subdirectory")
  add_subdirectory("${FROM}" league)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(league GIT_REPOSITORY "${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(league)
else()
  find_package(league 0.1 REQUIRED ${COMPONENTS})
  find_package(league REQUIRED)  # as a dependency of this project's might
endif()

# A library of its own that it exports, though league's targets are in no export set.
add_library(part INTERFACE)
target_link_libraries(part INTERFACE league::league)
install(TARGETS part EXPORT part)
install(EXPORT part DESTINATION share)

add_executable(user main.cpp)
target_link_libraries(user PRIVATE part)
