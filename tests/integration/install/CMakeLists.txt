foreach(way find_package-clang find_package-gcc find_package-c find_package-c-clang
            add_subdirectory FetchContent archive-and-pkg-config one-line tutorial)
  league_add_test(install/${way} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${PROJECT_BINARY_DIR}" ${way})
endforeach()
