# What the project's compiler is, and where its OpenMP runtime lies. It is the compiler of league_language: C++, or else
# C, or else Fortran.
#
#   league_compiler       its name and version, for messages
#   league_flavour        llvm, amd (ROCm's amdclang), cray (CCE's clang) or other
#   league_llvm_major     of the first three
#   league_can_offload
#   league_llvm_bindir, league_llvm_libdir, league_runtime_dir (libomp's and libomptarget's)

foreach(language Fortran C CXX)
  if(CMAKE_${language}_COMPILER_LOADED)
    set(league_language ${language})
  endif()
endforeach()
set(league_compiler_version "${CMAKE_${league_language}_COMPILER_VERSION}")
set(league_compiler "${CMAKE_${league_language}_COMPILER_ID} ${league_compiler_version}")
string(REGEX MATCH "^[0-9]+" league_llvm_major "${league_compiler_version}")

string(CONCAT league_what_works "For GPUs, use clang 19 with CUDA 12, or clang 22 with CUDA 12 or 13; either builds for AMD "
                                "with ROCm's device libraries (CMAKE_CXX_COMPILER=clang++-19, in a new build folder). "
                                "amdclang 19 and Cray's clang 19 or later are accepted but untried. For the CPU alone, "
                                "use one of those or g++ 12 or later, with LEAGUE_GPU_ARCHS=none.")

function(league_ask_compiler result option)
  execute_process(COMMAND "${CMAKE_${league_language}_COMPILER}" ${option}
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

set(league_flavour other)
if(CMAKE_${league_language}_COMPILER_ID MATCHES "^(Clang|CrayClang|LLVMFlang)$")
  # CMake calls amdclang plain Clang, and Cray's too before version 3.28.
  league_ask_compiler(banner --version)
  if(banner MATCHES "Cray clang")
    set(league_flavour cray)
  elseif(banner MATCHES "AMD (clang|flang)")
    set(league_flavour amd)
  else()
    set(league_flavour llvm)
  endif()
endif()

set(league_can_offload FALSE)
if(NOT league_flavour STREQUAL "other" AND league_llvm_major GREATER_EQUAL 19)
  set(league_can_offload TRUE)
endif()

# Cray's wrappers link Cray's own runtime.
set(league_runtime_dir "")
if(league_flavour MATCHES "llvm|amd")
  league_ask_compiler(resource_dir -print-resource-dir)
  get_filename_component(league_llvm_libdir "${resource_dir}/../.." ABSOLUTE)
  get_filename_component(league_llvm_bindir "${league_llvm_libdir}/../bin" ABSOLUTE)
  league_ask_compiler(host_triple -print-target-triple)
  set(league_runtime_dir "${league_llvm_libdir}")
  if(host_triple AND EXISTS "${league_llvm_libdir}/${host_triple}/libomp.so")  # LLVM's per-target layout
    string(APPEND league_runtime_dir "/${host_triple}")
  endif()
endif()

# league_add_flags(TARGET COMPILE|LINK clang|flang FLAG...): for each language whose compiler is that driver of the same
# LLVM. Other versions' device code and runtimes do not mix with it. A language may be enabled after league is.
function(league_add_flags target step driver)
  set(languages C CXX)
  set(ids Clang,CrayClang)
  if(driver STREQUAL "flang")
    set(languages Fortran)
    set(ids LLVMFlang)
  endif()
  math(EXPR next_major "${league_llvm_major} + 1")
  foreach(language IN LISTS languages)
    set(version "$<${language}_COMPILER_VERSION>")
    string(CONCAT applies "$<AND:$<${step}_LANG_AND_ID:${language},${ids}>,"
                          "$<VERSION_GREATER_EQUAL:${version},${league_llvm_major}>,$<VERSION_LESS:${version},${next_major}>>")
    list(TRANSFORM ARGN REPLACE "^.+$" "$<${applies}:\\0>" OUTPUT_VARIABLE flags)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_${step}_OPTIONS ${flags})
  endforeach()
endfunction()
