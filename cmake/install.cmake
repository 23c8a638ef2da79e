# What `cmake --install` and `cpack` give. Paths are relative, so an installation can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/league")
file(RELATIVE_PATH package_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/league" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

install(DIRECTORY include/league TYPE INCLUDE)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

string(JOIN "," built_archs ${league_archs})
configure_file(cmake/league-config.cmake.in package/league-config.cmake @ONLY)
write_basic_package_version_file(package/league-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/archs.cmake cmake/c_flags.cmake cmake/compiler.cmake cmake/flags.cmake cmake/fortran.cmake
              cmake/gpu_tools.cmake cmake/offload.cmake cmake/openmp.cmake cmake/targets.cmake
              cmake/trial.cmake cmake/trial.cpp cmake/tuning.cmake cmake/candidates.txt
              "${PROJECT_BINARY_DIR}/package/league-config.cmake"
              "${PROJECT_BINARY_DIR}/package/league-config-version.cmake"
        DESTINATION "${package_dir}")

set(pc_files league.pc)
if(LEAGUE_BUILD_C)
  list(APPEND pc_files league-c.pc)
  install(TARGETS league_c EXPORT league-c INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT league-c NAMESPACE league:: DESTINATION "${package_dir}")
endif()
foreach(file IN LISTS pc_files)
  configure_file(cmake/${file}.in package/${file} @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endforeach()
if(LEAGUE_BUILD_INFO)
  install(TARGETS league-info)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")
  include(CPack)
endif()
