# One program for each .cpp file here. Each is also a test, at tiny sizes.

find_package(benchmark 1.7 REQUIRED)

# The programs' folder holds all that a report needs, in a build as in a bundle.
file(GLOB scripts CONFIGURE_DEPENDS peers/python/*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name "${script}" NAME)
  configure_file("${script}" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/league_peers/${name}" COPYONLY)
endforeach()
foreach(file gpu-report summary.awk best.awk ../cmake/candidates.txt)
  configure_file(${file} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" COPYONLY)
endforeach()

add_library(league_bench_support OBJECT peers/python.cpp support/harness.cpp support/kernel_clock.cpp support/limits.cpp)
target_include_directories(league_bench_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(league_bench_support PUBLIC league::league benchmark::benchmark ${CMAKE_DL_LIBS})

add_executable(league_check_files support/check_files.cpp)
target_link_libraries(league_check_files PRIVATE league_openmp)

# Boost's peers are headers, for the host alone. Only their own folder is exposed: conda's may hold another omp.h.
if(NOT league_archs)
  find_path(LEAGUE_BOOST_DIR boost/bloom.hpp HINTS "$ENV{LEAGUE_PEERS_DIR}/../include"
            DOC "The include folder of a Boost that has Boost.Bloom, for the benchmarks' peers")
  if(LEAGUE_BOOST_DIR)
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/peers_include")
    file(CREATE_LINK "${LEAGUE_BOOST_DIR}/boost" "${CMAKE_CURRENT_BINARY_DIR}/peers_include/boost" SYMBOLIC)
    target_include_directories(league_bench_support SYSTEM INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/peers_include")
    target_compile_definitions(league_bench_support INTERFACE LEAGUE_BENCH_BOOST)
  endif()
endif()

set(tiny --tiny)
if(LEAGUE_TEST_SIMULATED)  # NVIDIA's libraries hold no code that ptxsim can run
  list(APPEND tiny --no-peers)
endif()

if(league_nvidia_archs OR league_amd_archs)
  include(candidates.cmake)
endif()
if(LEAGUE_TEST_ADOPTION)
  return()
endif()

add_custom_target(league_benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(LEAGUE_TEST_SIMULATED)
  list(FILTER sources EXCLUDE REGEX "/shapes\\.cpp$")  # gemm.cpp holds the same kernels
endif()
foreach(source IN LISTS sources)
  get_filename_component(family "${source}" NAME_WE)
  add_executable(league_bench_${family} "${source}")
  target_link_libraries(league_bench_${family} PRIVATE league_bench_support)
  add_dependencies(league_benchmarks league_bench_${family})
  league_test_program(league_bench_${family} ${tiny})
endforeach()

if(LEAGUE_TEST_SIMULATED)
  target_compile_definitions(league_bench_quantized PRIVATE LEAGUE_TEST_FEW_KERNELS)
else()
  foreach(program league_bench_spmv league_bench_solvers)
    league_add_test(${program}/public-matrices
                    COMMAND sh -c [[test -n "$LEAGUE_DATA_DIR" || exit 77 && exec "$0" --tiny "$LEAGUE_DATA_DIR"/mtx/*.mtx]]
                            $<TARGET_FILE:${program}>
                    PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
