// Built like main.cpp, into a library with device images of its own.
#include "calls.hpp"

void axpy_in_shared_library(float alpha, float_vector x, float_vector y) { league::axpy(alpha, x, y); }
