# Prints the settings of a tuning file: cmake -DFILE=PATH -DARCHS=LIST -P read.cmake
cmake_minimum_required(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/../../../cmake/tuning.cmake")
league_read_tuning(settings "${FILE}" "${ARCHS}")
message("${settings}")
