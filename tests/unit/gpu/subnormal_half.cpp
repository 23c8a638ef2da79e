// gfx90a's matrix instructions take a subnormal half as zero, as the emulator's do.
#include <league/gemm.hpp>

#include "support/line.hpp"
#include "support/operand.hpp"

namespace league::test {
namespace {

TEST_CASE("a product of half keeps its subnormal elements", "[gemm]") {
  constexpr index_t m = 70;
  constexpr index_t n = 67;
  constexpr index_t depth = 75;
  // Of every so many elements one is subnormal, and the rest are zero or a little larger. Every sum is exact in float.
  for (const auto& [in_a, in_b] : {std::pair{1, 0}, {0, 1}, {1, 1}, {997, 601}}) {
    CAPTURE(in_a, in_b);
    const auto draw = [](int spacing) {
      return [spacing, count = 0]() mutable {
        const auto whole = static_cast<float>(random_below(15) - 7);
        return half(whole * (spacing > 0 && ++count % spacing == 0 ? 0x1p-17F : 0x1p-14F));
      };
    };
    operand<half, 2> a({m, depth}, rows_aligned);
    operand<half, 2> b({depth, n}, rows_aligned);
    operand<float, 2> c({m, n}, rows_aligned);
    a.set(draw(in_a));
    b.set(draw(in_b));
    gemm(a.there(), b.there(), c.there());
    const std::vector<float> got = c.result();
    for (index_t i = 0; i < m * n; ++i) {
      long double want = 0;
      for (index_t d = 0; d < depth; ++d) want += widen(a.here()(i / n, d)).re * widen(b.here()(d, i % n)).re;
      require_close(got[i], {want, 0}, 0, static_cast<std::size_t>(i));
    }
  }
}

}  // namespace
}  // namespace league::test
