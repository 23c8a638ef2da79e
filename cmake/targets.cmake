# league::league, for the headers in league_include_dir. An installed package runs this too, so the flags are always
# chosen for the project that uses them. The targets are imported, so that project can export its own without them.

set(LEAGUE_GPU_ARCHS native CACHE STRING
    "A list such as sm_90a;gfx942. Or native (the GPUs present), none, or x86_64 (OpenMP's CPU devices)")
if(CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-m(arch|cpu)=")
  set(default_cpu_arch "")
else()
  set(default_cpu_arch native)
endif()
set(LEAGUE_CPU_ARCH "${default_cpu_arch}" CACHE STRING "The value of -march, or empty for no such flag")

# Three layers, so that the tests can build a file with other SIMD or offload flags than the rest.
set(league_layer league)
include("${CMAKE_CURRENT_LIST_DIR}/flags.cmake")
add_library(league::league INTERFACE IMPORTED GLOBAL)
target_link_libraries(league::league INTERFACE league_offload)
target_compile_features(league::league INTERFACE cxx_std_17)
if(LEAGUE_CPU_ARCH)
  target_compile_options(league::league INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-march=${LEAGUE_CPU_ARCH}>")
endif()

if(league_archs STREQUAL "x86_64" AND LEAGUE_CPU_ARCH)  # or C's regions would get a second image, which is never loaded
  target_compile_options(league::league INTERFACE "$<$<COMPILE_LANG_AND_ID:C,Clang>:-march=${LEAGUE_CPU_ARCH}>")
endif()
if(league_archs)
  # A target region from gcc or gfortran would run on the host, with league's device addresses. It does not link.
  target_link_options(league::league INTERFACE "LINKER:--wrap=GOMP_target_ext")
endif()

set(LEAGUE_TUNING_FILE "" CACHE FILEPATH "A file from bench/gpu-report --tune, for the one GPU of LEAGUE_GPU_ARCHS")
include("${CMAKE_CURRENT_LIST_DIR}/tuning.cmake")
if(LEAGUE_TUNING_FILE)
  league_read_tuning(league_settings "${LEAGUE_TUNING_FILE}" "${league_archs}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LEAGUE_TUNING_FILE}")
  league_tuning_definitions(league_definitions ${league_settings})
  target_compile_definitions(league::league INTERFACE ${league_definitions})
  list(JOIN league_settings ", " league_settings)
  message(STATUS "league: tuned by ${LEAGUE_TUNING_FILE}: ${league_settings}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/trial.cmake")
