# Gives the users of an installed league::c the flags for their own regions. The league_built_ variables say how the
# library was built. It holds its own device code, so a project that cannot offload still gets it, with OpenMP alone.

include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")

# The library loads its own LLVM's runtime, which cannot run another version's regions.
set(layer offload)
if(NOT league_can_offload OR NOT league_llvm_major EQUAL league_built_major)
  set(layer openmp)
endif()

set(league_layer league)
if(NOT TARGET league_openmp)
  # There is no C++, or not yet, so this neither takes its targets' names nor caches a choice for it.
  set(league_layer league_c)
  if(NOT DEFINED LEAGUE_GPU_ARCHS)
    set(LEAGUE_GPU_ARCHS "${league_built_archs}")
    if((league_built_cuda AND NOT EXISTS "${league_built_cuda}") OR (league_built_rocm AND NOT EXISTS "${league_built_rocm}"))
      set(layer openmp)
    endif()
  endif()
  if(layer STREQUAL "openmp")
    set(LEAGUE_GPU_ARCHS none)
  endif()
  if(NOT TARGET league_c_openmp)
    set(CMAKE_MESSAGE_LOG_LEVEL WARNING)  # its "building for the CPU alone" would not be true of the library
    include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake")
    unset(CMAKE_MESSAGE_LOG_LEVEL)
  endif()
endif()

if(league_built_archs AND layer STREQUAL "openmp")
  message(STATUS "league: league::c has its own code for ${league_built_archs}, but this project's target regions get no offload "
                 "flags. They need LLVM ${league_built_major}'s clang or flang, and the library's GPU toolkit or else "
                 "LEAGUE_GPU_ARCHS set.")
endif()
set_property(TARGET league::c APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${league_layer}_${layer})
