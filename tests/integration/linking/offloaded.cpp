// Built like main.cpp: with offload, for SSE2.
#include "calls.hpp"

void axpy_offloaded(float alpha, float_vector x, float_vector y) { league::axpy(alpha, x, y); }
