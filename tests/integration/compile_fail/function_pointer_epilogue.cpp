// error: league: a function pointer has no meaning on a device
#include <league/gemm.hpp>

float relu(float value, league::index_t /*row*/, league::index_t /*col*/) { return value > 0 ? value : 0; }

void multiply(league::view<float, 2> a, league::view<float, 2> b, league::view<float, 2> c) {
  league::gemm(1, a, b, 0, c, relu);
}
