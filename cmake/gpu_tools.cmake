# Finds the vendors' tools and the device runtime, and refuses the ones that build a program which cannot run.

# Where tests/run and bench/run install them.
if("$ENV{XDG_CACHE_HOME}" STREQUAL "")
  set(league_tools "$ENV{HOME}/.cache/league")
else()
  set(league_tools "$ENV{XDG_CACHE_HOME}/league")
endif()

# Sets league_cuda_version.
function(league_find_cuda)
  find_program(ptxas_on_path ptxas NO_CACHE)  # as a cluster's module puts it there
  string(REGEX REPLACE "/bin/ptxas$" "" root_on_path "${ptxas_on_path}")
  find_path(LEAGUE_CUDA_ROOT bin/ptxas
            PATHS ENV LEAGUE_CUDA_ROOT ${league_built_cuda} "${league_tools}/cuda" ENV CUDA_HOME /usr/local/cuda
                  "${root_on_path}"
            NO_DEFAULT_PATH DOC "A CUDA installation")
  string(CONCAT remedy "Install CUDA 12 (conda-forge's cuda-nvcc-tools=12.6 is enough) and set LEAGUE_CUDA_ROOT to "
                       "it, or set LEAGUE_GPU_ARCHS=none.")
  execute_process(COMMAND "${LEAGUE_CUDA_ROOT}/bin/ptxas" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
    message(FATAL_ERROR "league: NVIDIA GPUs need ptxas, and there is none in ${LEAGUE_CUDA_ROOT}/bin. ${remedy}")
  endif()
  set(version ${CMAKE_MATCH_1})
  set(league_cuda_version ${version} PARENT_SCOPE)
  if(version VERSION_GREATER_EQUAL 13 AND league_compiler_version VERSION_LESS 21.1.2)
    message(FATAL_ERROR "league: CUDA ${version} in ${LEAGUE_CUDA_ROOT} and ${league_compiler} build a program that "
                        "sees no GPU. Use clang 22. Or: ${remedy}")
  endif()
  if(NOT IS_DIRECTORY "${LEAGUE_CUDA_ROOT}/include")
    message(FATAL_ERROR "league: clang rejects a CUDA folder with no include folder, though it may be empty. Run: "
                        "mkdir ${LEAGUE_CUDA_ROOT}/include")
  endif()
  foreach(arch IN LISTS league_nvidia_archs)
    if(arch MATCHES "^sm_1[0-9][0-9]$" AND version VERSION_LESS 12.8)
      message(FATAL_ERROR "league: ${arch} needs CUDA 12.8 or later, and ${LEAGUE_CUDA_ROOT} holds ${version}. Set "
                          "LEAGUE_CUDA_ROOT to a later one.")
    endif()
  endforeach()
endfunction()

function(league_find_rocm)
  find_path(LEAGUE_ROCM_BITCODE ocml.bc
            PATHS ENV LEAGUE_ROCM_BITCODE ${league_built_rocm} "${league_tools}/rocm/lib" ENV ROCM_PATH /opt/rocm
            PATH_SUFFIXES amdgcn/bitcode NO_DEFAULT_PATH DOC "ROCm's device libraries")
  if(NOT EXISTS "${LEAGUE_ROCM_BITCODE}/ocml.bc")
    message(FATAL_ERROR "league: AMD GPUs need ROCm's device libraries. Install them (conda-forge's "
                        "rocm-device-libs=6.4 is enough) and set LEAGUE_ROCM_BITCODE to the folder that holds ocml.bc, "
                        "or set LEAGUE_GPU_ARCHS=none.")
  endif()
endfunction()

# Sets `result` to the last architecture's. clang 19 has a file for each architecture, and later versions one for each
# vendor. It lies beside libomptarget, or in a folder named for the GPU's triple.
function(league_find_device_runtime result vendor triple)
  foreach(arch IN LISTS ARGN)
    unset(runtime)
    find_file(runtime NAMES libomptarget-${vendor}-${arch}.bc libomptarget-${vendor}.bc
              PATHS "${league_llvm_libdir}/${triple}" "${league_runtime_dir}" "${league_llvm_libdir}"
                    "${league_llvm_libdir}/../lib64"
              NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
    if(NOT runtime)
      message(FATAL_ERROR "league: ${league_compiler} has no OpenMP device runtime for ${arch} in "
                          "${league_llvm_libdir}. Check the name. Debian's libomp-19-dev has GPUs up to sm_90 and gfx942; "
                          "sm_100, sm_120 and gfx950 need a clang 22 that was built with the openmp runtime for ${triple}.")
    endif()
  endforeach()
  set(${result} "${runtime}" PARENT_SCOPE)
endfunction()

# clang 19 has no device runtime for sm_90a. This makes an archive that holds sm_90's under that name.
function(league_wrap_hopper_runtime result runtime)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/league_sm_90a-${league_compiler_version}")
  set(${result} "${folder}/libleague_sm_90a.a" PARENT_SCOPE)
  if(EXISTS "${folder}/libleague_sm_90a.a")
    return()
  endif()
  file(WRITE "${folder}/empty.c" "")
  set(here WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND "${league_llvm_bindir}/clang-offload-packager" -o runtime.bin
                          "--image=file=${runtime},triple=nvptx64-nvidia-cuda,arch=sm_90a,kind=openmp,feature=+ptx80" ${here})
  execute_process(COMMAND "${league_llvm_bindir}/clang" -c -fPIC empty.c -Xclang -fembed-offload-object=runtime.bin ${here})
  execute_process(COMMAND "${CMAKE_AR}" rc libleague_sm_90a.a empty.o ${here})
endfunction()
