// gemm_emulated, beside gemm and sums in twice double's precision.
#include <league/gemm_emulated.hpp>

#include "support/devices.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

// Each brings gemm's own kernels too.
#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<double>;
#else
using all_types = std::tuple<double, float, complex_double, complex_float>;
#endif

// Ogita, Rump and Oishi's Dot2, left unrounded.
struct wide_sum {
  double high = 0;
  double low = 0;
  double magnitudes = 0;

  void add(double x, double y) {
    const volatile double product = x * y;  // not to be fused
    const double sum = high + product;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (product - taken) + std::fma(x, y, -product);
    high = sum;
    magnitudes += std::fabs(product);
  }

  double error_of(double x) const { return std::fabs((x - high) - low); }
};

template <class T>
T spread_number(int span) {
  using real = detail::real_t<T>;
  const auto draw = [span] {
    const double fraction = 1 + (random_bits()() * 0x1p32 + random_bits()()) * 0x1p-64;
    return static_cast<real>(std::ldexp(random_bits()() % 2 == 0 ? fraction : -fraction,
                                        static_cast<int>(random_bits()() % span) - span / 2));
  };
  if constexpr (detail::is_complex<T>) {
    return {draw(), draw()};
  } else {
    return draw();
  }
}

// Calls judge(part of an element, whether it is the imaginary one, its sum), in row-major order.
template <class T, class Judge>
void for_each_sum(view<T, 2> a, view<T, 2> b, const Judge& judge) {
  using number = detail::complex<double>;
  const std::vector<T> rows = to_vector(a);
  const std::vector<T> columns = to_vector(transposed(b));
  const auto n = static_cast<std::size_t>(b.extent(1));
  const auto k = static_cast<std::size_t>(b.extent(0));
  for (std::size_t e = 0; e < static_cast<std::size_t>(a.extent(0)) * n; ++e) {
    wide_sum re;
    wide_sum im;
    for (std::size_t d = 0; d < k; ++d) {
      const auto x = detail::convert<number>(rows[e / n * k + d]);
      const auto y = detail::convert<number>(columns[e % n * k + d]);
      re.add(x.re, y.re);
      if constexpr (detail::is_complex<T>) {
        re.add(-x.im, y.im);
        im.add(x.re, y.im);
        im.add(x.im, y.re);
      }
    }
    judge(e, [](T x) { return detail::convert<number>(x).re; }, re);
    judge(e, [](T x) { return detail::convert<number>(x).im; }, im);
  }
}

TEMPLATE_LIST_TEST_CASE("gemm_emulated is nowhere less accurate than gemm, however far a row's exponents spread", "",
                        all_types) {
  const int span = GENERATE(1, 7, 20, 40, 60);
  const product_shape shape = is_slow ? product_shape{1, 9, 21, 37} : product_shape{1, 53, 70, 301};
  product_case<TestType, TestType> p(shape, span % 20 == 0 ? rows_odd : cols_aligned,
                                     span < 40 ? rows_aligned : cols_spread, span == 7 ? cols_odd : rows_odd);
  for (operand<TestType, 3>* x : {&p.a, &p.b}) x->set([span] { return spread_number<TestType>(span); });
  gemm(p.a.there(), p.b.there(), p.c.there());
  const std::vector<TestType> native = p.c.result();
  p.c.poison();
  const emulation_result result = gemm_emulated(p.a.there(), p.b.there(), p.c.there());
  REQUIRE(result.native == 0);
  const std::vector<TestType> got = p.c.result();
  for_each_sum(detail::first_item(p.a.here()), detail::first_item(p.b.here()),
               [&](std::size_t e, auto part, const wide_sum& sum) {
                 const double doubt =
                     4 * static_cast<double>(shape.k * shape.k) * 0x1p-106 * sum.magnitudes;  // the oracle's own
                 const double error = sum.error_of(part(got[e]));
                 const double half_ulp = std::ldexp(static_cast<double>(unit_roundoff<TestType>()),
                                                    std::ilogb(part(got[e]) == 0 ? 1e-300 : part(got[e])));
                 if (!(error <= sum.error_of(part(native[e])) + doubt && error <= half_ulp + doubt))
                   FAIL("at a span of " << span << ", element " << e << " is off by " << error);
               });
}

TEMPLATE_LIST_TEST_CASE("gemm_emulated gives the same bits in panels, and on the host", "", all_types) {
  using T = TestType;
  product_case<T, T> p({1, 35, 50, 83}, cols_odd, cols_aligned, rows_aligned);
  std::vector<T> on_host(35 * 50);
  gemm_emulated(detail::first_item(p.a.here()), detail::first_item(p.b.here()),
                view_of(device::host(), on_host.data(), 35, 50));
  release_scratch(device::preferred());
  emulation_options options;
  options.scratch_bytes = 128 << 10;
  if (is_slow && detail::is_complex<T>) options.scratch_bytes *= 2;
  gemm_emulated(p.a.there(), p.b.there(), p.c.there(), options);
  CHECK(same_bits(p.c.result(), on_host));
  if (device::preferred().kind() == device_kind::cpu) return;                      // its threads pack blocks too
  CHECK(scratch_size(device::preferred()) <= options.scratch_bytes + (16 << 10));  // with the tables and the exponents
}

TEMPLATE_LIST_TEST_CASE("gemm_emulated takes batches, alpha, beta and conjugates", "", all_types) {
  product_case<TestType, TestType> p({2, 7, 19, 5}, rows_odd, rows_spread, cols_aligned);
  if constexpr (detail::is_complex<TestType>) {
    gemm_emulated(complex_double(0.5, -1), conjugated(p.a.there()), p.b.there(), -2, p.c.there());
    p.check({{0.5, -1}, -2, true, false});
  } else {
    gemm_emulated(0.5, p.a.there(), p.b.there(), -2, p.c.there());
    p.check({0.5, -2});
  }
}

TEST_CASE("gemm_emulated keeps as few bits as it is asked to, in fewer products", "[hopper]") {
  product_case<double, double> p({1, 120, 250, 40}, rows_aligned, rows_aligned, rows_aligned);
  const emulation_result result = gemm_emulated(p.a.there(), p.b.there(), p.c.there(), {12});
  CHECK(result.products == 4);  // 2^32 tells apart the sums of 40 products of 24 bits
  const std::vector<double> got = p.c.result();
  double worst = 0;
  const view<double, 2> a = detail::first_item(p.a.here());
  const view<double, 2> b = detail::first_item(p.b.here());
  for (std::size_t e = 0; e < got.size(); e += 7) {
    double sum = 0;
    for (index_t d = 0; d < 40; ++d) sum += a(e / 250, d) * b(d, e % 250);
    REQUIRE(std::fabs(got[e] - sum) <= 40 * 0x1p-12);  // each factor is below 1, and moves by at most 2^-13
    worst = std::max(worst, std::fabs(got[e] - sum));
  }
  CHECK(worst > 0x1p-14);
}

struct dot_result {
  double value;
  index_t native;
};

dot_result emulated_dot(const std::vector<double>& x, const std::vector<double>& y,
                        const emulation_options& options = {}) {
  const auto a = to_device(device::preferred(), view_of(device::host(), x.data(), 1, x.size()));
  const auto b = to_device(device::preferred(), view_of(device::host(), y.data(), y.size(), 1));
  tensor<double, 2> c(device::preferred(), 1, 1);
  const emulation_result result = gemm_emulated(a, b, c, options);
  return {to_vector(c)[0], result.native};
}

TEST_CASE("gemm_emulated rounds once, to the nearest and ties to even, over the whole range of double") {
  constexpr double least = std::numeric_limits<double>::denorm_min();
  constexpr double most = std::numeric_limits<double>::max();
  const auto check = [](const std::vector<double>& x, const std::vector<double>& y, double want) {
    const dot_result got = emulated_dot(x, y);
    CHECK(got.native == 0);
    CHECK(got.value == want);
  };
  check({1e30, 1, -1e30}, {1, 1, 1}, 1);
  check({1, 0x1p-53}, {1, 1}, 1);
  check({1 + 0x1p-52, 0x1p-53}, {-1, -1}, -1 - 0x1p-51);
  check({1, 0x1p-53, 0x1p-124}, {1, 1, 0x1p-124}, 1 + 0x1p-52);
  check({3 * least, 0}, {0.5, 1}, 2 * least);
  check({least}, {0.5}, 0);
  check({least}, {0.75}, least);
  check({1e-300}, {1e-300}, 0);
  check({most, most, -most}, {1, 1, 1}, most);
  check({most, 0x1p970}, {-1, -1}, -std::numeric_limits<double>::infinity());
  check({0, 0}, {3, 4}, 0);
}

TEST_CASE("gemm_emulated leaves to gemm's kernel what is too wide or not finite") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const dot_result wide = emulated_dot({1, 0x1p-125}, {0, 3});
  CHECK((wide.native == 1 && wide.value == 0x3p-125));
  const dot_result infinite = emulated_dot({1, 2}, {-infinity, 3}, {20});
  CHECK((infinite.native == 1 && infinite.value == -infinity));
  CHECK(std::isnan(emulated_dot({0, std::nan("")}, {0, 0}).value));
  const dot_result rounded = emulated_dot({1, 1e-200}, {2, 3}, {53});
  CHECK((rounded.native == 0 && rounded.value == 2));
}

TEST_CASE("gemm_emulated sums a depth that int32 would not hold") {
  if (is_slow) return;
  CHECK(emulated_dot(std::vector<double>(300000, 128), std::vector<double>(300000, -1 - 0x1p-7)).value ==
        -129.0 * 300000);
}

TEST_CASE("gemm_emulated scales c at no depth, and refuses bad options and shapes") {
  product_case<double, double> p({1, 3, 4, 0}, rows_aligned, rows_aligned, rows_aligned);
  gemm_emulated(1, p.a.there(), p.b.there(), 2, p.c.there());
  p.check({1, 2});
  CHECK_THROWS_WITH(emulated_dot({1}, {1}, {0}), contains("bits is 0, but must be from 1 to 125"));
  CHECK_THROWS_WITH(emulated_dot({1}, {1}, {53, 1000}), contains("scratch_bytes is 1000"));
  CHECK_THROWS_WITH(emulated_dot({1}, {1, 2}), contains("gemm_emulated: a is 1x1 but b is 2x1"));
}

}  // namespace
}  // namespace league::test
