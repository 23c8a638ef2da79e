// Built with offload, for AVX2 and FMA.
#include "calls.hpp"

void axpy_with_avx2(float alpha, float_vector x, float_vector y) { league::axpy(alpha, x, y); }
