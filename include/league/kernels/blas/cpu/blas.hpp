// The CPU's vector and matrix-vector operations: cpu_gemv, cpu_ger, cpu_axpy, cpu_dot and cpu_norm2.
#pragma once

#include <league/kernels/blas/cpu/gemv.hpp>
#include <league/kernels/blas/cpu/reduce.hpp>
#include <league/kernels/blas/cpu/update.hpp>
