// Built without offload, for SSE2.
#include "calls.hpp"

void axpy_not_offloaded(float alpha, float_vector x, float_vector y) { league::axpy(alpha, x, y); }

std::string name_without_offload(league::device where) { return where.name(); }
