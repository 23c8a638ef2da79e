# bench/gpu-report from a small bundle, under ptxsim, with stand-ins for CUPTI and the profilers.

add_library(stand_in_cupti MODULE cupti.cpp)
set_target_properties(stand_in_cupti PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_NAME cupti
                      SUFFIX .so.13)
league_add_test(gpu-report ${league_runner}
                COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${CMAKE_CURRENT_BINARY_DIR}")
