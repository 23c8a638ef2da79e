// Batches of pointers and scalars for each item, in gemv, ger, copy and gemm; and axpby.
#include <league/blas.hpp>
#include <league/gemm.hpp>

#include "support/pointers.hpp"
#include "support/products.hpp"

namespace league::test {
namespace {

#ifdef LEAGUE_TEST_FEW_KERNELS
using element_types = std::tuple<complex_float>;
#else
using element_types = std::tuple<double, complex_float>;
#endif

// Random scalars, but for a zero alpha in item 1 and a zero beta in item 2. What those must not read is NaN.
template <class T>
struct scaled_products : product_case<T, T> {
  operand<T, 1> alpha;
  operand<T, 1> beta;

  scaled_products(product_shape s, layout first, layout second, layout third)
      : product_case<T, T>(s, first, second, third), alpha({s.count}, rows_spread), beta({s.count}, rows_odd) {
    set_item(alpha, 1, T{});
    set_item(beta, 2, T{});
    set_item(this->a, 1, not_a_number<T>());
  }

  template <int Rank>
  static void set_item(operand<T, Rank>& batch, index_t item, T value) {
    const index_t each = batch.here().size() / batch.here().extent(0);
    index_t next = 0;
    batch.set([&] { return next++ / each == item ? value : random_number<T>(); });
  }

  void check_items(bool conjugate_b, bool has_beta = true) {
    const product_shape s = this->shape;
    const std::vector<T> got = this->c.result();
    for (std::size_t e = 0; e < got.size(); ++e) {
      const index_t item = static_cast<index_t>(e) / (s.m * s.n);
      const index_t i = static_cast<index_t>(e) / s.n % s.m;
      const index_t j = static_cast<index_t>(e) % s.n;
      exact want{};
      if (!has_beta || item != 2) want = widen(has_beta ? beta.here()(item) : T{1}) * widen(this->c.here()(item, i, j));
      long double scale = magnitude(want);
      for (index_t k = 0; item != 1 && k < s.k; ++k) {
        const exact term = widen(alpha.here()(item)) * widen(this->a.here()(item, i, k)) *
                           detail::conjugate_if(conjugate_b, widen(this->b.here()(item, k, j)));
        want = want + term;
        scale += magnitude(term);
      }
      require_close(got[e], want, sum_tolerance<T>(s.k, scale, want), e);
    }
  }
};

TEMPLATE_LIST_TEST_CASE("gemv takes pointers, and scalars for each item", "", element_types) {
  const layout a = GENERATE(rows_odd, cols_spread);
  for (const product_shape shape : {product_shape{37, 5, 1, 7}, {3, 70, 1, 33}, {3, 2, 1, 2500}, {3, 4, 1, 0}}) {
    scaled_products<TestType> p(shape, a, rows_spread, cols_odd);
    p.set_item(p.c, 2, not_a_number<TestType>());
    gemv(p.alpha.there(), by_pointers(p.a.there()), conjugated(by_pointers(p.b.there())), p.beta.there(),
         pointer_batch(pointers_to(p.c.there()), shape.m));
    p.check_items(true);
  }
}

TEMPLATE_LIST_TEST_CASE("ger takes pointers, and an alpha for each item", "", element_types) {
  const layout a = GENERATE(rows_odd, cols_spread);
  for (const product_shape shape : {product_shape{50, 3, 5, 1}, {3, 17, 70, 1}}) {
    scaled_products<TestType> p(shape, cols_spread, rows_odd, a);
    ger(p.alpha.there(), by_pointers(p.a.there()), conjugated(reshaped(p.b.there(), shape.count, shape.n)),
        by_pointers(p.c.there()));
    p.check_items(true, false);
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS  // it compiles all of gemm's kernels again
TEST_CASE("gemm takes scalars for each item") {
  const layout c = GENERATE(rows_aligned, cols_odd);
  for (const product_shape shape : {product_shape{9, 3, 5, 7}, {3, 65, 64, 9}, {3, 2, 2, 0}}) {
    scaled_products<double> p(shape, rows_odd, rows_aligned, c);
    p.set_item(p.c, 2, not_a_number<double>());
    gemm(p.alpha.there(), p.a.there(), p.b.there(), p.beta.there(), by_pointers(p.c.there()));
    p.check_items(false);
  }
}
#endif

TEMPLATE_LIST_TEST_CASE("copy takes pointers on either side", "", element_types) {
  using shape = std::array<index_t, 3>;
  const layout order = GENERATE(rows_odd, cols_spread);
  for (const shape extents : {shape{70, 3, 1}, {2, 1, 2100}, {3, 5, 9}, {2, 67, 40}}) {
    operand<TestType, 3> from(extents, order);
    operand<TestType, 3> to(extents, rows_aligned);
    operand<TestType, 3> back(extents, cols_odd);
    league::copy(conjugated(by_pointers(from.there())), by_pointers(to.there()));
    league::copy(conjugated(to.there()), by_pointers(back.there()));
    CHECK(same_bits(back.result(), from.result()));
    std::vector<TestType> wanted = from.result();
    if constexpr (detail::is_complex<TestType>) {
      for (TestType& x : wanted) x = std::conj(x);
    }
    CHECK(same_bits(to.result(), wanted));
  }
  operand<TestType, 2> vectors({5, 11}, rows_odd);
  operand<TestType, 2> gathered({5, 11}, order);
  league::copy(pointer_batch(pointers_to(vectors.there()), 11), gathered.there());
  CHECK(same_bits(gathered.result(), vectors.result()));
}

TEMPLATE_LIST_TEST_CASE("axpby matches the reference, and reads nothing that a zero scales", "", element_types) {
  const layout order = GENERATE(rows_odd, rows_spread);
  const int alpha = GENERATE(0, 3);
  const int beta = GENERATE(0, -2);
  for (const index_t n : {0, 1, 2100}) {
    operand<TestType, 1> x({n}, order);
    operand<TestType, 1> y({n}, rows_odd);
    if (alpha == 0) x.poison();
    if (beta == 0) y.poison();
    axpby(alpha, conjugated(x.there()), beta, y.there());
    const std::vector<TestType> got = y.result();
    for (std::size_t i = 0; i < got.size(); ++i) {
      const exact first = alpha == 0 ? exact{} : widen(alpha) * detail::conjugate_if(true, widen(x.here()(i)));
      const exact second = beta == 0 ? exact{} : widen(beta) * widen(y.here()(i));
      require_close(got[i], first + second, sum_tolerance<TestType>(1, magnitude(first) + magnitude(second), {}), i);
    }
  }
}

TEST_CASE("batches refuse null pointers and what does not fit, and say why") {
  product_case<complex_float, complex_float> p({4, 3, 1, 3}, rows_odd, cols_odd, cols_odd);
  const auto a = by_pointers(p.a.there());
  const auto x = by_pointers(p.b.there());
  const auto y = by_pointers(p.c.there());
  tensor<complex_float, 1> three(device::preferred(), 3);
  CHECK_THROWS_WITH(gemv(1, by_pointers(p.a.there(), 2), x, 0, y), "gemv: pointer 2 of a is null");
  CHECK_THROWS_WITH(gemv(0, a, x, 2, by_pointers(p.c.there(), 0)), "gemv: pointer 0 of y is null");
  CHECK_THROWS_WITH(ger(1, x, by_pointers(p.c.there(), 3), a), "ger: pointer 3 of y is null");
  CHECK_THROWS_WITH(league::copy(by_pointers(p.b.there(), 1), y), "copy: pointer 1 of from is null");
  CHECK_THROWS_WITH(gemv(three, a, x, 0, y), "gemv: alpha has 3 values but y has 4 items");
  CHECK_THROWS_WITH(gemv(1, a, a, 0, y), "gemv: x must point to vectors, but its items are 3x3");
  CHECK_THROWS_WITH(gemv(1, a, x, 0, conjugated(y)), "gemv: y is an output, and cannot be conjugated");
  CHECK_THROWS_WITH(league::copy(a, y), "copy: from is 4x3x3 but to is 4x3x1");
  CHECK_THROWS_WITH(axpby(1, three.slice(0, 0, 2), 1, three.slice(0, 1, 3)), "axpby: y overlaps x");
}

}  // namespace
}  // namespace league::test
