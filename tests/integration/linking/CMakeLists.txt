# The same objects in two orders: of two functions with one name, the linker keeps the first.

add_compile_options(-march=x86-64)
add_library(linking_offloaded OBJECT main.cpp offloaded.cpp)
add_library(linking_with_avx2 OBJECT with_avx2.cpp)
add_library(linking_not_offloaded OBJECT not_offloaded.cpp)
add_library(league_test_library SHARED in_shared_library.cpp)
# Not a second -march: for the x86-64 devices clang links one image for each, and libomptarget loads only one.
target_compile_options(linking_with_avx2 PRIVATE -mavx2 -mfma -mf16c)
target_link_libraries(linking_offloaded PRIVATE league_offload)
target_link_libraries(linking_with_avx2 PRIVATE league_offload)
target_link_libraries(linking_not_offloaded PRIVATE league_openmp)
target_link_libraries(league_test_library PRIVATE league_offload)

set(objects $<TARGET_OBJECTS:linking_offloaded> $<TARGET_OBJECTS:linking_with_avx2>
            $<TARGET_OBJECTS:linking_not_offloaded>)
foreach(value 1 2 3)
  add_library(linking_repeated_${value} OBJECT repeated.cpp)
  target_compile_definitions(linking_repeated_${value} PRIVATE VALUE=${value} $<$<EQUAL:${value},3>:LEAGUE_UNIT=2>)
  target_link_libraries(linking_repeated_${value} PRIVATE league_offload)
  list(APPEND objects $<TARGET_OBJECTS:linking_repeated_${value}>)
endforeach()
foreach(program league_test_offload_first league_test_offload_last)
  add_executable(${program} ${objects})
  target_link_libraries(${program} PRIVATE league_offload league_test_library)
  league_test_program(${program})
  add_dependencies(league_suite ${program})
  list(REVERSE objects)
endforeach()

add_executable(league_test_unified unified.cpp)
target_link_libraries(league_test_unified PRIVATE league_offload)
league_test_program(league_test_unified)

if(LEAGUE_TEST_SIMULATED AND "sm_90a" IN_LIST league_archs)
  separate_arguments(flags UNIX_COMMAND "${league_ptxsim_flags}")
  league_add_test(linking/other-gpus PTXSIM 90
                  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/other_gpus" "${CMAKE_CURRENT_BINARY_DIR}/other_gpus"
                          "${CMAKE_CXX_COMPILER}" ${flags} "--cuda-path=${LEAGUE_CUDA_ROOT}" "-L${league_runtime_dir}"
                          "-Wl,-rpath,${league_runtime_dir}" ${hopper_runtime})
endif()
