// Quantised weights.
#include <league/quantized.hpp>

#include "waits/waits.hpp"

namespace league::test {
namespace {

TEST_CASE("each call on quantised weights waits once, also when the depth is split", "[waits]") {
  auto w = numbers<float>(9, 20, 2100);
  const auto x = numbers<float>(8, 2, 2100);
  auto y = numbers<float>(7, 2, 20);
  quantized_matrix<int4> q;
  check_waits("quantize", [&] { q = quantize<int4>(w); });
  check_waits("dequantize", [&] { dequantize(q, w); });
  check_waits("gemm with quantised weights", [&] { gemm(x, transposed(q), y); });
}

}  // namespace
}  // namespace league::test
