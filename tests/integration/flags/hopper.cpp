// Products that Hopper's kernel takes, if the build has it: a plain one, and one with a callable.
#include <cstdio>
#include <vector>

#include <league/gemm.hpp>

int main() {
  constexpr league::index_t side = 512;
  const league::device where = league::device::gpu();
  league::tensor<league::half, 2> a(where, side, 64);
  league::tensor<float, 2> c(where, side, side);
  league::fill(a, 0.5);
  league::gemm(a, league::transposed(a), c);
  league::gemm(1, a, league::transposed(a), 1, c, [](float value, league::index_t, league::index_t) { return -value; });
  const bool is_right = league::to_vector(c) == std::vector<float>(side * side, -32);
  const auto& tile = league::detail::gpu::large_gemm::wgmma_half;  // which a tuning file may change
  std::printf("%s on %s, in tiles of %d by %d\n", is_right ? "right" : "WRONG", where.name().c_str(), tile[0], tile[1]);
  return is_right ? 0 : 1;
}
