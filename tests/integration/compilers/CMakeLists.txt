# The compilers, CUDA versions, architectures and languages that the other builds do not use, and what is refused at
# configure time. This build's own compiler is clang 22, in LLVM's per-target layout, with CUDA 13.

include(../user_builds.cmake)

set(cuda_12 "${league_tools}/cuda")
if(DEFINED ENV{LEAGUE_CUDA_ROOT})
  set(cuda_12 "$ENV{LEAGUE_CUDA_ROOT}")
endif()
set(clang_19 -DCMAKE_CXX_COMPILER=clang++-19 "-DCMAKE_CXX_FLAGS=-Xcuda-ptxas -lineinfo" -DLEAGUE_CUDA_ROOT=${cuda_12})

set(hopper -DLEAGUE_GPU_ARCHS=sm_90a -DSOURCE=hopper.cpp -DCMAKE_BUILD_TYPE=)
set(tuned "-DLEAGUE_TUNING_FILE=${PROJECT_SOURCE_DIR}/tests/integration/tuning/format-1.txt")
builds(no-build-type-22-tuned ${hopper} ${tuned})
runs(no-build-type-22-tuned SAYS "right on NVIDIA sm_90a.*tiles of 256 by 128")
has_clean_code(no-build-type-22-tuned sm_90a)

if(NOT LEAGUE_TEST_QUICK)
  # ptxsim refuses a launch with more team memory than its architecture has.
  set(quick -DLEAGUE_CPU_ARCH= -DCMAKE_BUILD_TYPE=)  # the host's code is left unoptimised
  builds(blackwell-cdna4 ${quick} -DLEAGUE_GPU_ARCHS=sm_100,sm_120,gfx950)
  has_clean_code(blackwell-cdna4 sm_100 sm_120 gfx950)
  runs(blackwell-cdna4 ON 100)
  runs(blackwell-cdna4 ON 120)
  builds(ampere-ada ${clang_19} ${quick} -DLEAGUE_GPU_ARCHS=sm_86)  # an sm_89 GPU runs this image too
  has_clean_code(ampere-ada sm_86)
  runs(ampere-ada ON 86)
  runs(ampere-ada ON 89)
  builds(no-build-type-19 ${clang_19} ${hopper})
  runs(no-build-type-19 SAYS "right on NVIDIA sm_90a.*tiles of 128 by 256")
  has_clean_code(no-build-type-19 sm_90a)
  builds(nested-19 ${clang_19} -DLEAGUE_GPU_ARCHS=sm_90a -DSOURCE=nested.cpp)
  builds(nested-22 -DLEAGUE_GPU_ARCHS=sm_90a -DSOURCE=nested.cpp)
  foreach(name nested-19 nested-22)
    runs(${name} SAYS "right on NVIDIA sm_90a")
  endforeach()
  builds(clang-22-cuda-12 ${hopper} -DLEAGUE_CUDA_ROOT=${cuda_12} -DCMAKE_CXX_FLAGS=)
  has_clean_code(clang-22-cuda-12 sm_90a)
endif()

# Stand-ins for what cannot be installed here. They show what league configures, and nothing of the real tools.
set(stand_ins "${CMAKE_CURRENT_BINARY_DIR}/stand_ins")
foreach(file amdclang++ CC no-openmp++ cuda-12.2/bin/ptxas)
  get_filename_component(name "${file}" NAME)
  configure_file(stand_ins/${name}.in "${stand_ins}/${file}" @ONLY)
endforeach()
foreach(link bin/nvlink include nvvm)
  file(CREATE_LINK "${cuda_12}/${link}" "${stand_ins}/cuda-12.2/${link}" SYMBOLIC)
endforeach()
set(amdclang -DCMAKE_CXX_COMPILER=${stand_ins}/amdclang++ -DCMAKE_CXX_FLAGS= -DLEAGUE_ROCM_BITCODE=)
set(cray -DCMAKE_CXX_COMPILER=${stand_ins}/CC -DCMAKE_CXX_FLAGS=)

configure_says(old-cuda "sm_90 in place of sm_90a.*building for the CPU and sm_90\n.*Generating done" ${clang_19}
               -DLEAGUE_GPU_ARCHS=sm_90a -DLEAGUE_CUDA_ROOT=${stand_ins}/cuda-12.2)
configure_says(amdclang "building for the CPU and gfx942.*Generating done" ${amdclang} -DLEAGUE_GPU_ARCHS=gfx942)
configure_says(cray "building for the CPU and gfx90a.*Generating done" ENVIRONMENT CRAY_ACCEL_TARGET=amd_gfx90a ${cray})

refuses(cuda-13 "sees no GPU" ${clang_19} -DLEAGUE_GPU_ARCHS=sm_90 -DLEAGUE_CUDA_ROOT=${LEAGUE_CUDA_ROOT})
refuses(gcc "GNU .* cannot offload to sm_90. For GPUs, use clang 19" -DLEAGUE_GPU_ARCHS=sm_90 -DCMAKE_CXX_COMPILER=g++
        -DCMAKE_CXX_FLAGS=)
refuses(no-openmp "cannot build for the CPU .*unknown option -fopenmp.*use clang 19" -DCMAKE_CXX_FLAGS=
        -DCMAKE_CXX_COMPILER=${stand_ins}/no-openmp++)
refuses(amdclang-nvidia "amdclang has no back end for sm_80" ${amdclang} -DLEAGUE_GPU_ARCHS=sm_80)
refuses(cray-other-module "craype-accel" ENVIRONMENT CRAY_ACCEL_TARGET=amd_gfx90a ${cray} -DLEAGUE_GPU_ARCHS=gfx942)
refuses(tuning-for-another-gpu "is for sm_90a, but this build is for sm_80" -DLEAGUE_GPU_ARCHS=sm_80 ${tuned})
refuses(two-hoppers "both sm_90 and sm_90a" -DLEAGUE_GPU_ARCHS=sm_90,sm_90a)
refuses(unknown-name "holds 'h100'" -DLEAGUE_GPU_ARCHS=h100)
refuses(unknown-gpu-19 "no OpenMP device runtime for sm_10 " ${clang_19} -DLEAGUE_GPU_ARCHS=sm_10)
refuses(unknown-gpu-22 "cannot build for the CPU and sm_99 .*sm_99" -DLEAGUE_GPU_ARCHS=sm_99)
refuses(blackwell-cuda-12 "sm_120 needs CUDA 12.8" -DLEAGUE_GPU_ARCHS=sm_120 -DLEAGUE_CUDA_ROOT=${cuda_12})

set(user_project "${CMAKE_CURRENT_SOURCE_DIR}/languages")
builds(clang-and-flang ENVIRONMENT "PATH=${league_wrapped_cuda}/bin:$ENV{PATH}" -DLEAGUE_GPU_ARCHS=sm_90a
       -DCMAKE_C_COMPILER=${league_llvm_bindir}/clang -DCMAKE_Fortran_COMPILER=${league_llvm_bindir}/flang)
runs(clang-and-flang SAYS "C: the device\nFortran: the device")
set(gnu -DLEAGUE_GPU_ARCHS=sm_90a -DCMAKE_C_COMPILER=gcc -DCMAKE_Fortran_COMPILER=gfortran)
builds(gcc-and-gfortran ${gnu} -DTARGET_REGIONS=0)
runs(gcc-and-gfortran SAYS "C: 2 threads\nFortran: 2 threads")
league_add_test(compilers/gcc-target-region-does-not-link
                COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${user_project}" "${CMAKE_CURRENT_BINARY_DIR}/gcc-regions"
                        --build-generator "${CMAKE_GENERATOR}" --build-options --fresh ${common} ${gnu}
                PROPERTIES PASS_REGULAR_EXPRESSION "cannot offload their target regions.*undefined reference to .__wrap_GOMP_target_ext")
