// gemm of int8 and the 8-bit floats. On the emulator, device 0 has instructions for those floats and device 1 has none.
#include <league/gemm.hpp>

#include "support/devices.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

using std::int32_t;
using std::int8_t;

template <class T, class C>
struct types {
  using in = T;
  using out = C;
};

// Each is a set of kernels for each GPU.
#ifdef LEAGUE_TEST_FEW_KERNELS
using float8_types = std::tuple<types<float8_e4m3, bfloat16>>;
using scaled_types = float8_types;
#else
using float8_types = std::tuple<types<float8_e4m3, bfloat16>, types<float8_e5m2, float>>;
using scaled_types = std::tuple<types<float8_e4m3, bfloat16>, types<int8_t, half>>;
#endif

// Of a batch, whose matrices are random bytes.
class integer_case {
 public:
  integer_case(product_shape s, layout a_layout, layout b_layout, layout c_layout)
      : p_(s, a_layout, b_layout, c_layout) {
    for (operand<int8_t, 3>* x : {&p_.a, &p_.b}) x->set([] { return static_cast<int8_t>(random_bits()()); });
    p_.c.set([] { return static_cast<int32_t>(random_bits()() % 2001) - 1000; });
  }

  view<int8_t, 3> a() { return p_.a.there(); }
  view<int8_t, 3> b() { return p_.b.there(); }
  view<int32_t, 3> c() { return p_.c.there(); }

  // (a b) x = a (b x) for a random x, which checks a product at the cost of its operands.
  void check(index_t alpha, index_t beta) {
    const product_shape s = p_.shape;
    INFO(s.count << " of " << s.m << "x" << s.n << "x" << s.k);
    std::vector<index_t> x(static_cast<std::size_t>(s.n));
    for (index_t& weight : x) weight = 1 + static_cast<index_t>(random_bits()() % 100000);
    const std::vector<int32_t> got = p_.c.result();
    for (index_t item = 0; item < s.count; ++item) {
      std::vector<index_t> want = times(p_.a.here(), item, times(p_.b.here(), item, x));
      const std::vector<index_t> old = times(p_.c.here(), item, x);
      for (std::size_t i = 0; i < want.size(); ++i) want[i] = alpha * want[i] + beta * old[i];
      CHECK(same_bits(times(view_of(device::host(), got.data(), s.count, s.m, s.n), item, x), want));
    }
  }

 private:
  template <class T>
  static std::vector<index_t> times(view<T, 3> matrices, index_t item, const std::vector<index_t>& x) {
    std::vector<index_t> y(static_cast<std::size_t>(matrices.extent(1)));
    for (std::size_t i = 0; i < y.size(); ++i) {
      const T* const row = matrices.data() + item * matrices.stride(0) + static_cast<index_t>(i) * matrices.stride(1);
      index_t offset = 0;
      for (const index_t weight : x) y[i] += row[std::exchange(offset, offset + matrices.stride(2))] * weight;
    }
    return y;
  }

  product_case<int8_t, int32_t> p_;
};

void check_integers(product_shape shape, layout a, layout b, layout c) {
  integer_case p(shape, a, b, c);
  gemm(3, p.a(), p.b(), -2, p.c());
  p.check(3, -2);
}

TEST_CASE("gemm of int8 is exact for each order of its operands") {
  const layout a = GENERATE(rows_aligned, cols_aligned);
  const layout b = GENERATE(rows_aligned, cols_aligned);
  check_integers({1, 128 + 120, 256, 400}, a, b, rows_aligned);  // whole large tiles go round the ring
  check_integers({2, 72, 56, 333}, a, b, cols_aligned);
}

TEST_CASE("gemm of int8 is exact for odd starts, strides and edges") {
  check_integers({1, 255, 241, 67}, rows_odd, cols_odd, rows_odd);
  check_integers({1, 241, 255, 17}, cols_odd, rows_spread, cols_spread);
  check_integers({1, 33, 20, 4403}, rows_aligned, rows_odd, rows_odd);  // the depth is split
  check_integers({70, 3, 5, 7}, rows_odd, cols_odd, cols_odd);
  const layout layouts[] = {rows_aligned, cols_aligned, rows_odd, cols_odd, rows_spread, cols_spread};
  const index_t sizes[] = {0, 1, 2, 7, 31, 33, 64, 67, 129};
  const auto any = [](const auto& choices) { return choices[random_bits()() % std::size(choices)]; };
  for (int i = 0; i < (is_slow ? 12 : 300); ++i)
    check_integers({1, any(sizes), any(sizes), any(sizes)}, any(layouts), any(layouts), any(layouts));
  if (!is_slow) check_integers({2, 801, 403, 2100}, cols_aligned, rows_aligned, rows_aligned);
}

TEST_CASE("gemm of int8 is exact when teams take several wide tiles", "[hopper]") {
  check_integers({1, 3 * 128 - 5, 2 * 256 - 11, 131}, rows_aligned, cols_aligned, rows_aligned);
  check_integers({4, 250, 121, 650}, rows_aligned, cols_aligned, cols_odd);
}

TEST_CASE("gemm of int8 reaches the greatest depth that int32 holds, and refuses more") {
  constexpr index_t most = 131071;
  tensor<int8_t, 2> a(device::preferred(), 1, most + 1);
  tensor<int32_t, 2> c(device::preferred(), 1, 1);
  copy(view_of(device::host(), std::vector<int8_t>(most + 1, -128).data(), 1, most + 1), a);
  const auto multiply = [&](double alpha, index_t depth) {
    gemm(alpha, a.slice(1, 0, depth), transposed(a.slice(1, 0, depth)), 0, c);
    return to_vector(c)[0];
  };
  if (!is_slow) CHECK(multiply(1, most) == 16384 * most);
  CHECK(multiply(-1000, 131) == -16384000 * 131);
  CHECK_THROWS_WITH(multiply(1, most + 1),
                    contains("is 131072, and a sum of int8 products could overflow int32 beyond 131071"));
  CHECK_THROWS_WITH(multiply(-1000, 132), contains("beyond 131 with this alpha"));
  CHECK_THROWS_WITH(multiply(0.5, 4), contains("alpha is 0.5"));
  CHECK_THROWS_WITH(gemm(4294967295U, a.slice(1, 0, 1), a.slice(1, 0, 1), 0, c), contains("alpha is 4294967295"));
  CHECK_THROWS_WITH(gemm_grouped(std::vector<gemm_problem<int8_t, int32_t>>{{1, a, transposed(a), 0, c}}),
                    contains("beyond 131071, in problem 0"));
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("gemm saturates an epilogue's float that int32 cannot hold, and makes 0 of NaN") {
  const std::vector<int8_t> column{100, -100, 0};
  const auto a = to_device(device::preferred(), view_of(device::host(), column.data(), 3, 1));
  tensor<int32_t, 2> c(device::preferred(), 3, 1);
  gemm(1, a, a.slice(0, 0, 1), 0, c,
       [](int32_t sum, index_t, index_t) { return sum == 0 ? __builtin_nanf("") : static_cast<float>(sum) * 1e6F; });
  CHECK(to_vector(c) == std::vector<int32_t>{INT32_MAX, INT32_MIN, 0});
}
#endif

TEST_CASE("gemm_grouped multiplies int8") {
  std::vector<integer_case> cases;
  for (const product_shape shape : {product_shape{1, 70, 9, 100}, {1, 5, 200, 0}, {1, 65, 66, 67}})
    cases.emplace_back(shape, rows_odd, cols_aligned, shape.k == 100 ? cols_odd : rows_aligned);
  std::vector<gemm_problem<int8_t, int32_t>> group;
  group.reserve(cases.size());
  for (integer_case& p : cases)
    group.push_back({2, detail::first_item(p.a()), detail::first_item(p.b()), 5, detail::first_item(p.c())});
  gemm_grouped(group);
  for (integer_case& p : cases) p.check(2, 5);
}

// Row i of a has code i, in its own column, and b is 2 in half of its elements and else 0. So c shows what each code is
// worth, and that only the results which meet a NaN or an infinity are spoilt by it.
TEMPLATE_LIST_TEST_CASE("every 8-bit float means the same in gemm on every device", "", float8_types) {
  using T = typename TestType::in;
  using C = typename TestType::out;
  constexpr index_t depth = 48;
  const index_t cols = GENERATE(40, 256);
  std::vector<T> a(256 * depth, T(-0.0F));
  std::vector<T> b(static_cast<std::size_t>(cols * depth));
  for (std::size_t code = 0; code < 256; ++code) a[code * depth + code % depth].bits = static_cast<std::uint8_t>(code);
  for (T& x : b) x = T(static_cast<float>(random_bits()() % 2 * 2));
  for (const device where : some_devices()) {
    const auto left = to_device(where, view_of(device::host(), a.data(), 256, depth));
    const auto right = to_device(where, view_of(device::host(), b.data(), cols, depth));
    tensor<C, 2> c(where, 256, cols);
    tensor<C, 2> turned(where, cols, 256);
    gemm(left, transposed(right), c);
    gemm(right, transposed(left), turned);
    const std::vector<C> got[] = {to_vector(c), to_vector(turned)};
    const auto n = static_cast<std::size_t>(cols);
    for (std::size_t e = 0; e < 256 * n; ++e) {
      const std::size_t code = e / n;
      const float want =
          static_cast<float>(a[code * depth + code % depth]) * static_cast<float>(b[e % n * depth + code % depth]);
      for (const auto value : {static_cast<float>(got[0][e]), static_cast<float>(got[1][e % n * 256 + code])}) {
        if (std::isnan(want) ? !std::isnan(value) : value != want)
          FAIL("code " << code << " gives " << value << ", not " << want);
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("gemm of 8-bit floats is right for each order of its operands", "", float8_types) {
  const auto check = [](product_shape shape, layout a, layout b, device where) {
    product_case<typename TestType::in, typename TestType::out> p(shape, a, b, rows_aligned, where);
    gemm(0.5, p.a.there(), p.b.there(), -2, p.c.there());
    p.check({0.5, -2});
  };
  for (const device where : some_devices()) {
    check({1, 67, 61, 135}, cols_aligned, rows_aligned, where);
    check({1, 5, 70, 131}, rows_odd, cols_odd, where);
    check({9, 16, 16, 16}, rows_aligned, rows_spread, where);
  }
  check({1, 248, 256, 144}, cols_aligned, rows_aligned, device::preferred());
}

TEMPLATE_LIST_TEST_CASE("gemm scales the rows of a and the columns of b", "[hopper]", scaled_types) {
  using T = typename TestType::in;
  using C = typename TestType::out;
  const auto check = [](product_shape s, layout c_layout, index_t b_count) {
    product_case<T, C> p(s, rows_aligned, cols_aligned, c_layout);
    for (operand<T, 3>* x : {&p.a, &p.b})
      x->set([] { return detail::convert<T>(static_cast<int>(random_bits()() % 9) - 4); });
    operand<float, 1> a_scales({s.m}, rows_spread);
    operand<float, 1> b_scales({b_count}, rows_odd);
    gemm_options options;
    options.a_scales = a_scales.there();
    options.b_scales = b_scales.there();
    gemm(0.5, p.a.there(), p.b.there(), 3, p.c.there(), options);
    const std::vector<C> old = to_vector(p.c.here());
    const auto rescaled = [&](exact value, index_t i, index_t j, index_t item) {
      const long double kept = 3 * widen(old[static_cast<std::size_t>((item * s.m + i) * s.n + j)]).re;
      return exact{(value.re - kept) * a_scales.here()(i) * b_scales.here()(j % b_count) + kept, 0};
    };
    p.check({0.5, 3, false, false, 0, rescaled});
  };
  check({1, 500, 250, 140}, rows_aligned, 250);
  check({2, 70, 37, 20}, cols_aligned, 37);
  check({3, 5, 7, 9}, rows_odd, 1);
}

TEST_CASE("gemm refuses scales that do not fit") {
  tensor<float8_e4m3, 2> a(device::preferred(), 3, 4);
  tensor<bfloat16, 2> c(device::preferred(), 3, 3);
  const tensor<float, 1> scales(device::preferred(), 4);
  gemm_options options;
  options.b_scales = scales;
  CHECK_THROWS_WITH(gemm(a, transposed(a), c, options), contains("b_scales has 4 values but b has 3 columns"));
  tensor<int8_t, 2> integers(device::preferred(), 4, 4);
  tensor<int32_t, 2> sums(device::preferred(), 4, 4);
  CHECK_THROWS_WITH(gemm(integers, integers, sums, options), contains("a c of float, half or bfloat16"));
  CHECK_THROWS_WITH(gemm_grouped(std::vector<gemm_problem<int8_t, int32_t>>{}, options), contains("takes no a_scales"));
}

}  // namespace
}  // namespace league::test
