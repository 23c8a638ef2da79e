# league_offload: league_openmp, and the flags for league_archs.

include("${CMAKE_CURRENT_LIST_DIR}/gpu_tools.cmake")

add_library(${league_layer}_offload INTERFACE IMPORTED GLOBAL)
target_link_libraries(${league_layer}_offload INTERFACE ${league_layer}_openmp)

# Flags that both steps need.
function(league_offload_with driver)
  league_add_flags(${league_layer}_offload COMPILE ${driver} ${ARGN})
  league_add_flags(${league_layer}_offload LINK ${driver} ${ARGN})
endfunction()

if(NOT league_archs)
  if(LEAGUE_GPU_ARCHS STREQUAL "native" AND NOT league_can_offload)
    message(STATUS "league: building for the CPU alone, as ${league_compiler} cannot offload. ${league_what_works}")
  else()
    message(STATUS "league: building for the CPU alone")
  endif()
  return()
endif()

if(league_nvidia_archs AND NOT league_flavour STREQUAL "cray")
  league_find_cuda()
  if("sm_90a" IN_LIST league_archs AND league_cuda_version VERSION_LESS 12.3)  # for fence.proxy.tensormap
    message(WARNING "league: building sm_90 in place of sm_90a, without the Hopper kernels. They need CUDA 12.3 or later, "
                    "and ${LEAGUE_CUDA_ROOT} holds ${league_cuda_version}; set LEAGUE_CUDA_ROOT to a later one.")
    list(TRANSFORM league_archs REPLACE sm_90a sm_90)
    list(TRANSFORM league_nvidia_archs REPLACE sm_90a sm_90)
  endif()
endif()
message(STATUS "league: building for the CPU and ${league_archs}")
foreach(language C Fortran)
  set(other "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
  if(CMAKE_${language}_COMPILER_LOADED AND NOT other MATCHES "^((Cray)?Clang|LLVMFlang|Cray) ${league_llvm_major}\\.")
    message(STATUS "league: ${language} sources get OpenMP, but ${other} cannot offload their target regions beside "
                   "league's. For that, set CMAKE_${language}_COMPILER to LLVM ${league_llvm_major}'s.")
  endif()
endforeach()

if(league_archs STREQUAL "x86_64")
  league_offload_with(clang -fopenmp-targets=x86_64-pc-linux-gnu)
  return()
endif()

# A condition that is true in the configurations whose name and last -O flag, as "RELEASE -O3", match the pattern.
function(league_configurations result language pattern)
  set(condition 0)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "${CMAKE_BUILD_TYPE}")
    string(TOUPPER "${config}" name)
    string(REGEX MATCHALL " -O[^ ]*" levels " ${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${name}}")
    list(POP_BACK levels level)
    if("${name}${level}" MATCHES "${pattern}")
      set(condition "$<OR:${condition},$<CONFIG:${config}>>")
    endif()
  endforeach()
  set(${result} "${condition}" PARENT_SCOPE)
endfunction()

# With no -O flag, as in a build with no type, the GPU code is optimised and the host's is left alone.
league_configurations(optimised ${league_language} " -O(2|3|fast)$")
league_configurations(defaulted ${league_language} "^[^ ]*$")
set(defaulted "$<AND:${defaulted},$<NOT:$<CONFIG:Debug>>>")
set(optimised "$<OR:${optimised},${defaulted}>")
league_add_flags(${league_layer}_offload COMPILE clang "$<${defaulted}:SHELL:-Xarch_device -O3>")
league_add_flags(${league_layer}_offload LINK clang "$<${defaulted}:-O3>")

if(league_flavour STREQUAL "cray")  # its wrappers take the rest from the loaded modules
  return()
endif()

# Without LTO a kernel's locals move to the runtime's heap. With it, NVIDIA code does not link below -O2.
set(uses_lto "$<AND:$<BOOL:${LEAGUE_GPU_LTO}>,${optimised}>")
league_offload_with(clang "$<${uses_lto}:-foffload-lto>")

# Without LTO ptxas runs one wgmma at a time, so those configurations get plain sm_90.
list(TRANSFORM league_archs REPLACE "^sm_90a$" "sm_90$<${uses_lto}:a>" OUTPUT_VARIABLE flags)
list(TRANSFORM flags PREPEND --offload-arch=)
league_offload_with(clang ${flags})
league_offload_with(flang ${flags})

if(league_nvidia_archs)
  list(TRANSFORM league_nvidia_archs REPLACE "a$" "" OUTPUT_VARIABLE plain_archs)
  league_find_device_runtime(runtime nvptx nvptx64-nvidia-cuda ${plain_archs})
  league_offload_with(clang "--cuda-path=${LEAGUE_CUDA_ROOT}" -Wno-unknown-cuda-version)
  league_add_flags(${league_layer}_offload LINK flang "SHELL:-Xoffload-linker-nvptx64-nvidia-cuda \"--cuda-path=${LEAGUE_CUDA_ROOT}\"")
  # Unoptimised, a file that uses iso_c_binding leaves that module's constants undefined in its device code.
  league_configurations(flang_links Fortran " -O[1-3fsz]")
  league_add_flags(${league_layer}_offload COMPILE flang "$<$<NOT:${flang_links}>:-O2>")
  # Without LTO each file is compiled with the device runtime, which clang does not find alone.
  if(league_llvm_major EQUAL 19)
    get_filename_component(runtime "${runtime}" DIRECTORY)
  endif()
  league_add_flags(${league_layer}_offload COMPILE clang "$<$<NOT:${uses_lto}>:--libomptarget-nvptx-bc-path=${runtime}>")
  if("sm_90a" IN_LIST league_archs AND league_llvm_major EQUAL 19)
    league_wrap_hopper_runtime(hopper_runtime "${runtime}/libomptarget-nvptx-sm_90.bc")
    target_link_libraries(${league_layer}_offload INTERFACE "$<${uses_lto}:${hopper_runtime}>")
  endif()
endif()

if(league_amd_archs)
  if(league_flavour STREQUAL "llvm")  # amdclang finds its own runtime and libraries
    league_find_device_runtime(runtime amdgpu amdgcn-amd-amdhsa ${league_amd_archs})
    league_find_rocm()
  endif()
  if(LEAGUE_ROCM_BITCODE)
    league_offload_with(clang "--rocm-device-lib-path=${LEAGUE_ROCM_BITCODE}")
    league_offload_with(flang "--rocm-device-lib-path=${LEAGUE_ROCM_BITCODE}")
  endif()
  # Unoptimised AMD code exhausts a heap that its runtime never frees, and its linker crashes at -O0.
  league_add_flags(${league_layer}_offload COMPILE clang "$<$<NOT:${optimised}>:SHELL:-Xopenmp-target=amdgcn-amd-amdhsa -Xclang=-O2>")
  league_add_flags(${league_layer}_offload LINK clang "$<$<NOT:${optimised}>:-O2>")
endif()
