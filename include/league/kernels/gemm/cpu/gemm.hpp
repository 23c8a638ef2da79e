// Matrix products on the CPU: cpu_gemm, for a uniform batch and for a group.
#pragma once

#include <league/kernels/gemm/cpu/batch.hpp>
#include <league/kernels/gemm/cpu/group.hpp>
