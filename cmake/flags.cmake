# league_openmp and league_offload: the flags that league::league and league::c give to their users' sources.

set(LEAGUE_GPU_ARCHS native CACHE STRING
    "A list such as sm_90a;gfx942. Or native (the GPUs present), none, or x86_64 (OpenMP's CPU devices)")
option(LEAGUE_GPU_LTO "Optimise GPU code at link time in builds at -O2 and above" ON)

include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/archs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/openmp.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/offload.cmake")
