# The targets that hold the flags for LEAGUE_GPU_ARCHS. They are league_openmp and league_offload if league_layer is
# "league"; c_flags.cmake makes a second pair.

option(LEAGUE_GPU_LTO "Optimise GPU code at link time in builds at -O2 and above" ON)

include("${CMAKE_CURRENT_LIST_DIR}/compiler.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/archs.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/openmp.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/offload.cmake")
