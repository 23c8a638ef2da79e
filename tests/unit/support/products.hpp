// A batch of random products, and their reference.
#pragma once

#include <functional>

#include "support/operand.hpp"

namespace league::test {

struct product_shape {
  index_t count;
  index_t m;
  index_t n;
  index_t k;
};

struct product_rule {
  complex_double alpha = 1;
  complex_double beta = 0;
  bool conjugate_a = false;
  bool conjugate_b = false;
  long double input_roundoff = 0;
  std::function<exact(exact, index_t, index_t, index_t)> epilogue = nullptr;  // must not stretch errors
};

template <class T, class C>
struct product_case {
  product_shape shape;
  operand<T, 3> a;
  operand<T, 3> b;
  operand<C, 3> c;

  product_case(product_shape s, layout a_layout, layout b_layout, layout c_layout, device where = device::preferred())
      : shape(s),
        a({s.count, s.m, s.k}, a_layout, where),
        b({s.count, s.k, s.n}, b_layout, where),
        c({s.count, s.m, s.n}, c_layout, where) {}

  void check(const product_rule& rule) {
    INFO(shape.count << " of " << shape.m << "x" << shape.n << "x" << shape.k << ", with strides "
                     << detail::shape_text(a.here().strides().data(), 3) << ", "
                     << detail::shape_text(b.here().strides().data(), 3) << " and "
                     << detail::shape_text(c.here().strides().data(), 3));
    const std::vector<C> got = c.result();
    const std::vector<exact> left = lines(a.here(), rule.conjugate_a);
    const std::vector<exact> right = lines(transposed(b.here()), rule.conjugate_b);
    const view<C, 3> old = c.here();
    for (std::size_t e = 0; e < got.size(); ++e) {
      const index_t row = static_cast<index_t>(e) / shape.n;
      const index_t item = row / shape.m;
      const index_t j = static_cast<index_t>(e) % shape.n;
      const term sum = inner(left.data() + row * shape.k, right.data() + (item * shape.n + j) * shape.k);
      const exact kept = rule.beta == 0.0 ? exact{} : widen(rule.beta) * widen(old(item, row % shape.m, j));
      const exact value = widen(rule.alpha) * sum.value + kept;
      const exact want = rule.epilogue ? rule.epilogue(value, row % shape.m, j, item) : value;
      const long double scale = magnitude(widen(rule.alpha)) * sum.scale + magnitude(kept);
      require_close(got[e], want, sum_tolerance<C>(shape.k, scale, want) + 2 * rule.input_roundoff * scale, e);
    }
  }

 private:
  struct term {
    exact value;
    long double scale;
  };

  static std::vector<exact> lines(view<T, 3> v, bool conjugate) {
    std::vector<exact> all;
    for (index_t i = 0; i < v.size(); ++i) {
      const index_t line = i / v.extent(2);
      all.push_back(detail::conjugate_if(conjugate, widen(v(line / v.extent(1), line % v.extent(1), i % v.extent(2)))));
    }
    return all;
  }

  // The innermost loop of the suite, so the sanitizers leave it alone.
  __attribute__((no_sanitize("address", "undefined"))) term inner(const exact* x, const exact* y) const {
    long double re = 0;
    long double im = 0;
    long double scale = 0;
    for (index_t i = 0; i < shape.k; ++i) {
      re += x[i].re * y[i].re - x[i].im * y[i].im;
      im += x[i].re * y[i].im + x[i].im * y[i].re;
      scale +=
          (__builtin_fabsl(x[i].re) + __builtin_fabsl(x[i].im)) * (__builtin_fabsl(y[i].re) + __builtin_fabsl(y[i].im));
    }
    return {{re, im}, scale};
  }
};

}  // namespace league::test
