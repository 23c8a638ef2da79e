league_add_test(tuning-files COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${CMAKE_CURRENT_BINARY_DIR}")
