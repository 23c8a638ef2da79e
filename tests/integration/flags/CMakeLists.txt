# Builds smoke.cpp with the options that the other builds do not use.

include(../user_builds.cmake)

builds(plain-fma -DLEAGUE_GPU_ARCHS=sm_70,gfx1100)
builds(debug -DLEAGUE_GPU_ARCHS=sm_90a -DCMAKE_BUILD_TYPE=Debug)
builds(debug-amd -DLEAGUE_GPU_ARCHS=gfx90a -DCMAKE_BUILD_TYPE=Debug)
builds(no-lto-fast-math-c++20 -DLEAGUE_GPU_ARCHS=sm_90 -DLEAGUE_GPU_LTO=OFF -DCMAKE_CXX_STANDARD=20
       "-DCMAKE_CXX_FLAGS=${league_ptxsim_flags} -ffast-math")
builds(hopper-nested -DLEAGUE_GPU_ARCHS=sm_90a -DSOURCE=nested.cpp "-DCMAKE_CXX_FLAGS=${league_ptxsim_flags} -ffast-math")
runs(hopper-nested SAYS "right on NVIDIA sm_90a")
runs(hopper-nested WITH -three-teams OMP_NUM_TEAMS=3 SAYS "right on NVIDIA sm_90a")
runs(debug)
runs(no-lto-fast-math-c++20)
runs(no-lto-fast-math-c++20 WITH -three-teams OMP_NUM_TEAMS=3)
runs(no-lto-fast-math-c++20 WITH -small-teams OMP_TEAMS_THREAD_LIMIT=64 SAYS "OMP_TEAMS_THREAD_LIMIT is 64")

league_add_test(flags/one-line PTXSIM 90
                COMMAND "${PROJECT_SOURCE_DIR}/tests/integration/install/check" "${PROJECT_BINARY_DIR}" one-line-gpu "${league_ptxsim_flags}"
                ENVIRONMENT CUDA_HOME=${LEAGUE_CUDA_ROOT})
