# Builds trial.cpp with league::league, so that a compiler or an architecture that cannot work gets one message now, and
# not pages of errors later.

block()
  set(CMAKE_TRY_COMPILE_CONFIGURATION "${CMAKE_BUILD_TYPE}")
  set(settings "${league_compiler} ${CMAKE_CXX_FLAGS} ${league_archs} ${LEAGUE_CPU_ARCH} ${LEAGUE_CUDA_ROOT} ${LEAGUE_ROCM_BITCODE}")
  if(NOT settings STREQUAL league_tried_settings)
    try_compile(league_builds SOURCES "${CMAKE_CURRENT_LIST_DIR}/trial.cpp" LINK_LIBRARIES league::league
                OUTPUT_VARIABLE log NO_CACHE)
    if(NOT league_builds)
      string(REGEX MATCH "([Ee]rror[: ]|fatal|undefined reference|cannot find)[^\n]*" cause "${log}")
      list(JOIN league_archs ", " names)
      string(JOIN " and " names "the CPU" ${names})
      message(FATAL_ERROR "league: ${league_compiler} cannot build for ${names} (${cause}). ${league_what_works}")
    endif()
    set(league_tried_settings "${settings}" CACHE INTERNAL "")
  endif()
endblock()
