// gemv, ger, axpy, dot and norm2.
#include <league/blas.hpp>

#include "support/products.hpp"

namespace league::test {
namespace {

using element_types = std::tuple<float, double, complex_float, half>;

// The vectors of a batch of one-column or one-row matrices.
template <class T>
view<T, 2> vectors(view<T, 3> batch) {
  return reshaped(batch, batch.extent(0), batch.extent(1) * batch.extent(2));
}

TEMPLATE_LIST_TEST_CASE("gemv matches the reference", "", element_types) {
  const layout a = GENERATE(rows_aligned, cols_odd, rows_spread);
  const product_shape shapes[] = {{1, 1, 1, 1},  {1, 257, 1, 65}, {1, 1031, 1, 3}, {1, 3, 1, 5003}, {1, 70, 1, 600},
                                  {37, 5, 1, 7}, {2, 65, 1, 9},   {2, 9, 1, 0},    {3, 2, 1, 2500}};
  for (const product_shape shape : shapes) {
    product_case<TestType, TestType> p(shape, a, a.aligned ? cols_aligned : cols_spread,
                                       a.aligned ? cols_odd : rows_odd);
    gemv(0.5, p.a.there(), vectors(p.b.there()), -2, vectors(p.c.there()));
    p.check({0.5, -2});
  }
}

TEST_CASE("gemv takes plain vectors, a shared matrix, conjugates and a wider y") {
  product_case<complex_float, complex_float> p({2, 20, 1, 30}, rows_odd, cols_odd, cols_odd);
  copy(p.a.here().slice(0, 0, 1), p.a.here().slice(0, 1, 2));
  gemv(complex_float(0, 1), conjugated(reshaped(p.a.there().slice(0, 0, 1), 20, 30)), conjugated(vectors(p.b.there())),
       1, vectors(p.c.there()));
  p.check({{0, 1}, 1, true, true});

  product_case<half, float> wide({1, 40, 1, 300}, cols_aligned, cols_aligned, cols_aligned);
  gemv(1, reshaped(wide.a.there(), 40, 300), reshaped(wide.b.there(), 300), 0, reshaped(wide.c.there(), 40));
  wide.check({});
}

TEST_CASE("gemv does not read y when beta is 0, nor a and x when alpha is 0") {
  const index_t n = GENERATE(5, 4000);
  product_case<float, float> p({1, 3, 1, n}, rows_odd, cols_odd, cols_odd);
  p.c.poison();
  gemv(1, p.a.there(), vectors(p.b.there()), 0, vectors(p.c.there()));
  p.check({});
  product_case<float, float> scaled({1, 3, 1, 0}, rows_odd, cols_odd, cols_odd);
  p.a.poison();
  gemv(0, p.a.there(), vectors(p.b.there()), 3, vectors(scaled.c.there()));
  scaled.check({0, 3});
}

TEMPLATE_LIST_TEST_CASE("ger matches the reference", "", element_types) {
  const layout a = GENERATE(rows_aligned, cols_odd, rows_spread);
  for (const product_shape shape : {product_shape{1, 1, 1, 1}, {1, 67, 130, 1}, {1, 3, 2100, 1}, {50, 3, 5, 1}}) {
    product_case<TestType, TestType> p(shape, cols_spread, rows_odd, a);
    ger(-2, vectors(p.a.there()), conjugated(vectors(p.b.there())), p.c.there());
    p.check({-2, 1, false, true});
  }
}

TEMPLATE_LIST_TEST_CASE("axpy, dot and norm2 match the reference", "", element_types) {
  using sum = detail::accumulator_t<TestType>;
  const index_t n = GENERATE(0, 1, 255, 2049, 70001);
  const layout order = n < 3000 ? GENERATE(rows_odd, rows_spread) : rows_aligned;
  operand<TestType, 1> x({n}, order);
  operand<TestType, 1> y({n}, rows_aligned);
  exact plain{};
  exact inner{};
  long double scale = 0;
  long double squares = 0;
  const auto xs = x.here();
  const auto ys = y.here();
  for (index_t i = 0; i < n; ++i) {
    plain = plain + widen(xs(i)) * widen(ys(i));
    inner = inner + detail::conjugate_if(true, widen(xs(i))) * widen(ys(i));
    scale += magnitude(widen(xs(i))) * magnitude(widen(ys(i)));
    squares += (widen(xs(i)) * detail::conjugate_if(true, widen(xs(i)))).re;
  }
  // Far tighter than the bound for one chain of n additions, because the kernels keep many short ones.
  const index_t chain = std::min<index_t>(n, 64 + n / 64);
  require_close(dot(x.there(), y.there()), plain, sum_tolerance<sum>(chain, scale, plain), 0);
  require_close(dot(conjugated(x.there()), y.there()), inner, sum_tolerance<sum>(chain, scale, inner), 0);
  require_close(norm2(x.there()), {std::sqrt(squares), 0}, sum_tolerance<sum>(chain, std::sqrt(squares), {}), 0);

  axpy(3, conjugated(x.there()), y.there());
  const std::vector<TestType> got = y.result();
  for (index_t i = 0; i < n; ++i) {
    const exact want = widen(3) * detail::conjugate_if(true, widen(xs(i))) + widen(ys(i));
    const auto at = static_cast<std::size_t>(i);
    require_close(got[at], want,
                  sum_tolerance<TestType>(1, 3 * magnitude(widen(xs(i))) + magnitude(widen(ys(i))), want), at);
  }
}

TEST_CASE("dot counts every term once") {
  const index_t n = GENERATE(2047, 2048, 70001, 300007);
  tensor<double, 1> ones(device::preferred(), n);
  fill(ones, 1);
  CHECK(dot(ones, ones) == static_cast<double>(n));
}

template <class T>
T norm_of(std::vector<T> values, std::size_t zeros) {
  values.insert(values.begin() + 1, zeros, 0);
  return norm2(to_device(device::preferred(), view_of(values)));
}

TEST_CASE("norm2 neither overflows nor underflows") {
  const std::size_t zeros = GENERATE(0U, 5000U);
  for (const double scale : {1e200, 1e-200, 1e307, 1e-320, 0x1p479, 0x1p478, 0x1p-482, 1.0}) {
    require_close(norm_of<double>({3 * scale, -4 * scale}, zeros), widen(5 * scale), 0x1p-51L * 5 * scale, 0);
  }
  for (const float scale : {1e30F, 1e-30F}) {
    require_close(norm_of<float>({3 * scale, -4 * scale}, zeros), widen(5 * scale), 0x1p-22L * 5 * scale, 0);
  }
  CHECK(norm_of<double>({1e200, 1, 1e-200}, zeros) == 1e200);
  CHECK(norm_of<double>({0, 0}, zeros) == 0);
  CHECK(std::isinf(norm_of<double>({1, -std::numeric_limits<double>::infinity()}, zeros)));
  CHECK(std::isnan(norm_of<double>({1e200, not_a_number<double>()}, zeros)));
  CHECK(std::isnan(norm_of<float>({1, not_a_number<float>()}, zeros)));
}

TEST_CASE("axpy adds a vector to itself, and alpha = 0 reads nothing") {
  tensor<float, 1> y(device::preferred(), 3000);
  fill(y, 2);
  axpy(0.5, y, y);
  operand<float, 1> x({3000}, rows_odd);
  x.poison();
  axpy(0, x.there(), y);
  ger(0, x.there().slice(0, 0, 30), x.there().slice(0, 0, 100), reshaped(y, 30, 100));
  CHECK(to_vector(y) == std::vector<float>(3000, 3));
}

TEST_CASE("the vector operations refuse what does not fit, and say why") {
  const device where = device::preferred();
  tensor<float, 2> a(where, 3, 4);
  tensor<float, 1> three(where, 3);
  tensor<float, 1> four(where, 4);
  CHECK_THROWS_WITH(gemv(1, a, three, 0, three), "gemv: a is 3x4 but x is 3");
  CHECK_THROWS_WITH(gemv(1, a, four, 0, four), "gemv: a is 3x4 but y is 4");
  CHECK_THROWS_WITH(gemv(1, a, four, 0, four.slice(0, 1, 4)), "gemv: y overlaps x");
  CHECK_THROWS_WITH(gemv(1, a, tensor<float, 2>(where, 2, 4), 0, three), "gemv: x is 2x4 but y is 3");
  CHECK_THROWS_WITH(ger(1, four, four, a), "ger: a is 3x4 but x is 4");
  CHECK_THROWS_WITH(axpy(1, three, four), "axpy: x is 3 but y is 4");
  CHECK_THROWS_WITH(axpy(1, four.slice(0, 0, 3), four.slice(0, 1, 4)), "axpy: y overlaps x");
  CHECK_THROWS_WITH(axpy(1, three, strided(where, four.data(), {3}, {0})),
                    "axpy: y is an output, but its extents 3 and strides 0 reach some element twice");
  CHECK_THROWS_WITH(dot(three, four), "dot: x is 3 but y is 4");
  if (!where.is_host()) CHECK_THROWS_WITH(dot(three, tensor<float, 1>({}, 3)), contains("but y is on the host"));
}

TEST_CASE("vectors of one stride are refused exactly when they share an element") {
  tensor<float, 1> all(device::preferred(), 12);
  fill(all, 1);
  const auto thirds = [&](index_t first) { return strided(all.where(), all.data() + first, {3}, {3}); };
  CHECK_THROWS_WITH(axpy(1, thirds(0), thirds(3)), "axpy: y overlaps x");
  CHECK_THROWS_WITH(axpy(1, thirds(4), thirds(1)), "axpy: y overlaps x");
  axpy(1, thirds(0), thirds(4));
  CHECK(to_vector(thirds(4)) == std::vector<float>{2, 2, 2});
}

TEST_CASE("a real alpha or beta scales each part of a complex number alone") {
  const index_t n = GENERATE(1, 1100);
  const complex_float start(std::numeric_limits<float>::infinity(), 2);
  const std::vector<complex_float> want(static_cast<std::size_t>(n), start);
  tensor<complex_float, 2> a(device::preferred(), n, 1);
  tensor<complex_float, 1> one(device::preferred(), 1);
  auto y = to_device(device::preferred(), view_of(want));
  fill(a, 1);
  fill(one, 1);
  gemv(1, a, one, 1, y);
  CHECK(to_vector(y) == want);
  axpy(1, y, reshaped(a, n));
  CHECK(to_vector(a) == want);
}

}  // namespace
}  // namespace league::test
