set(seeds 2 3 4)
if(LEAGUE_TEST_QUICK)
  set(seeds 2)
endif()

# hopper_test(FAMILY KERNEL LAUNCHES): each of the family's [hopper] cases is meant to launch the kernel.
function(hopper_test family kernel launches)
  if(NOT TARGET league_tests_${family})
    return()
  endif()
  league_add_test(hopper-${family}/ptxsim-90 PTXSIM 90
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_hopper.py"
                          $<TARGET_FILE:league_tests_${family}> ${kernel} ${launches} ${seeds})
endfunction()
if("sm_90a" IN_LIST league_archs AND league_llvm_major EQUAL 19)
  hopper_test(gemm hopper_gemm 26)
  hopper_test(gemm_bytes hopper_gemm 3)
  hopper_test(gemm_emulated hopper_gemm 1)
  hopper_test(attention hopper_ 51)  # forward and backward
  hopper_test(quantized hopper_quantized 6)
  hopper_test(kmeans hopper_assign 6)
endif()

if(NOT LEAGUE_BUILD_BENCHMARKS)
  return()
endif()

# Memory traffic, bank conflicts and tensor-core use, by ptxsim's counters. It runs the benchmarks, which hold these
# kernels already: a program of its own would compile each again.
foreach(arch IN LISTS league_simulated_archs)
  league_add_test(gemm-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_gemm.py"
                          $<TARGET_FILE:league_bench_gemm> $<TARGET_FILE:league_bench_gemm_bytes>)
  league_add_test(pass-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_passes.py"
                          $<TARGET_FILE:league_bench_sort> $<TARGET_FILE:league_bench_algorithm>)
  set(attention_kernels "")
  if(arch EQUAL 90 AND "sm_90a" IN_LIST league_archs)
    set(attention_kernels hopper)
  endif()
  league_add_test(attention-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_attention.py"
                          $<TARGET_FILE:league_bench_attention> ${attention_kernels})
  league_add_test(quantized-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_quantized.py"
                          $<TARGET_FILE:league_bench_quantized> ${attention_kernels})
  league_add_test(nearest-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_nearest.py"
                          $<TARGET_FILE:league_bench_kmeans> $<TARGET_FILE:league_bench_knn>)
  league_add_test(sparse-counters/ptxsim-${arch} PTXSIM ${arch}
                  COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_sparse.py"
                          $<TARGET_FILE:league_bench_spmv> $<TARGET_FILE:league_bench_spmm>)
endforeach()
league_add_test(hash-counters ${league_runner}
                COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_hash.py"
                        $<TARGET_FILE:league_bench_hash_map>)
