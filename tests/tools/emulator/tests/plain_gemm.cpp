// The tilings of GPUs without matrix instructions. They need nothing of the emulated architecture but threads.
#include <league/gemm.hpp>

#include "support/devices.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

using element_types = std::tuple<half, float, double, complex_float, complex_double>;

TEMPLATE_LIST_TEST_CASE("the plain-FMA tilings match the reference", "", element_types) {
  using number = detail::number_t<TestType>;
  using sum = detail::accumulator_t<number>;
  using tiling = detail::gpu::plain_tiling<number>;
  const layout a_layout = GENERATE(rows_aligned, cols_aligned, rows_odd);
  const layout b_layout = GENERATE(rows_aligned, cols_aligned);
  product_case<TestType, TestType> p({1, 136, 72, 40}, a_layout, b_layout, rows_aligned, device(0));
  const auto batch = detail::batch_of(detail::convert<sum>(2), detail::operand_of(p.a.there()).as_input(),
                                      detail::operand_of(p.b.there()).as_input(), detail::convert<sum>(-1),
                                      detail::operand_of(p.c.there()));
  detail::gpu::multiply_tiled<detail::gpu::current_arch::instructions, tiling>(site_of(device(0)), batch,
                                                                               detail::no_epilogue{});
  p.check({2, -1});
}

}  // namespace
}  // namespace league::test
