// The CPU's vector and matrix-vector operations across their blocks, pieces and slices, at several thread counts.
#include <league/kernels/blas/run.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_blas_tuning;

template <class T>
vector_batch<const T> as_input(matrices<T>& row, bool conjugate) {
  return {row.data(), row.col_stride, row.batch_stride, conjugate};
}

template <class T>
vector_batch<T> as_output(matrices<T>& row) {
  return {row.data(), row.col_stride, row.batch_stride, false};
}

struct matrix_case {
  index_t count;
  index_t m;
  index_t n;
};

template <class T>
std::vector<matrix_case> matrix_cases() {
  constexpr index_t piece = vector_piece<T>::capacity;
  return {{1, piece + 21, 43}, {1, 9 * piece + 1, 3}, {2, 7, 6 * piece + 5}, {1, 131, 3 * tuning::slice_cols + 3},
          {70, 3, piece + 9},  {1500, 11, 13}};
}

using tested_types = std::tuple<float, complex_double, half>;

TEMPLATE_LIST_TEST_CASE("the CPU's gemv has the same, right bits at every thread count", "[cpu]", tested_types) {
  using T = TestType;
  using accumulator = accumulator_t<T>;
  std::mt19937 random(5);
  for (const matrix_case& size : matrix_cases<T>()) {
    for (const layout order : {layout::rows, layout::columns, layout::spread}) {
      CAPTURE(size.count, size.m, size.n, order);
      const auto coin = [&] { return random() % 2 == 0; };
      matrices<T> a(random, size.count, size.m, size.n, order);
      matrices<T> x(random, size.count, 1, size.n, coin() ? layout::rows : layout::spread);
      matrices<T> y(random, size.count, 1, size.m, coin() ? layout::rows : layout::spread);
      const gemv_problem<T, T> p{size.count,
                                 size.m,
                                 size.n,
                                 {a.data(), a.row_stride, a.col_stride, a.batch_stride, coin()},
                                 as_input(x, coin()),
                                 as_output(y),
                                 {random_number<accumulator>(random), nullptr, 0},
                                 {coin() ? accumulator{} : random_number<accumulator>(random), nullptr, 0}};
      if (is_zero(p.beta.value)) y.poison();
      matrices<T> old = y;
      run_at_every_thread_count(y.elements, [&] { cpu_gemv(host_site(), p); });
      int wrong = 0;
      for (index_t item = 0; item < p.count; ++item) {
        for (index_t i = 0; i < p.m; ++i) {
          reference sum;
          for (index_t j = 0; j < p.n; ++j) {
            sum.add(conjugate_if(p.a.conjugate, a.at(item, i, j)), conjugate_if(p.x.conjugate, x.at(item, 0, j)));
          }
          sum.scale(p.alpha.value);
          if (!is_zero(p.beta.value)) sum.add(p.beta.value, old.at(item, 0, i));
          if (!sum.admits(y.at(item, 0, i))) ++wrong;
        }
      }
      CHECK(wrong == 0);
    }
  }
}

using wide_types = std::tuple<float, complex_double>;

TEMPLATE_LIST_TEST_CASE("the CPU's ger has the same, right bits at every thread count", "[cpu]", wide_types) {
  using T = TestType;
  std::mt19937 random(6);
  for (const matrix_case& size : matrix_cases<T>()) {
    CAPTURE(size.count, size.m, size.n);
    const auto coin = [&] { return random() % 2 == 0; };
    matrices<T> a(random, size.count, size.m, size.n, coin() ? layout::rows : layout::spread);
    matrices<T> x(random, size.count, 1, size.m, layout::spread);
    matrices<T> y(random, size.count, 1, size.n, coin() ? layout::rows : layout::spread);
    matrices<T> old = a;
    const ger_problem<T> p{size.count,
                           size.m,
                           size.n,
                           as_input(x, coin()),
                           as_input(y, coin()),
                           {a.data(), a.row_stride, a.col_stride, a.batch_stride, false},
                           {random_number<T>(random), nullptr, 0}};
    run_at_every_thread_count(a.elements, [&] { cpu_ger(host_site(), p); });
    int wrong = 0;
    for (index_t item = 0; item < p.count; ++item) {
      for (index_t i = 0; i < p.m; ++i) {
        for (index_t j = 0; j < p.n; ++j) {
          reference sum;
          sum.add(conjugate_if(p.x.conjugate, x.at(item, 0, i)), conjugate_if(p.y.conjugate, y.at(item, 0, j)));
          sum.scale(p.alpha.value);
          sum.add(1, old.at(item, i, j));
          if (!sum.admits(a.at(item, i, j))) ++wrong;
        }
      }
    }
    CHECK(wrong == 0);
  }
}

TEMPLATE_LIST_TEST_CASE("the CPU's dot, norm2 and axpy have the same, right bits at every thread count", "[cpu]",
                        wide_types) {
  using T = TestType;
  std::mt19937 random(7);
  constexpr index_t block = tuning::block_bytes / sizeof(T);
  const index_t n = GENERATE_COPY(index_t{3}, 30 * block + 13);
  const layout order = GENERATE(layout::rows, layout::spread);
  CAPTURE(n, order);
  matrices<T> x(random, 1, 1, n, order);
  matrices<T> y(random, 1, 1, n, layout::rows);
  matrices<T> old = y;
  const T alpha = random_number<T>(random);
  std::vector<T> dot(1);
  std::vector<real_t<T>> norm(1);
  run_at_every_thread_count(
      dot, [&] { dot[0] = cpu_dot(host_site(), dot_problem<T>{n, as_input(x, true), as_input(y, false)}); });
  run_at_every_thread_count(norm, [&] { norm[0] = cpu_norm2(host_site(), norm_problem<T>{n, as_input(x, false)}); });
  run_at_every_thread_count(y.elements,
                            [&] { cpu_axpy(host_site(), axpy_problem<T>{n, as_input(x, true), as_output(y), alpha}); });

  reference products;
  reference squares;
  int wrong = 0;
  for (index_t i = 0; i < n; ++i) {
    const T conjugate = conjugate_if(true, x.at(0, 0, i));
    products.add(conjugate, old.at(0, 0, i));
    squares.add(conjugate, x.at(0, 0, i));
    reference updated;
    updated.add(alpha, conjugate);
    updated.add(1, old.at(0, 0, i));
    if (!updated.admits(y.at(0, 0, i))) ++wrong;
  }
  CHECK(products.admits(dot[0]));
  CHECK(squares.admits(norm[0] * norm[0]));
  CHECK(wrong == 0);
}

TEST_CASE("the CPU's norm2 joins blocks of any magnitudes, in more blocks than parts", "[cpu]") {
  constexpr index_t block = tuning::block_bytes / sizeof(double);
  std::vector<double> x(static_cast<std::size_t>((tuning::most_parts + 3) * block + 5));
  const auto norm = [&] {
    return cpu_norm2(host_site(), norm_problem<double>{static_cast<index_t>(x.size()), {x.data(), 1, 0, false}});
  };
  CHECK(norm() == 0);
  for (const int exponent : {-1000, -665, -482, -452, 0, 448, 478, 510, 665, 1000}) {
    CAPTURE(exponent);
    x.front() = std::ldexp(3.0, exponent);
    x[block] = std::ldexp(-4.0, exponent);
    x.back() = std::ldexp(12.0, exponent);
    CHECK(norm() == std::ldexp(13.0, exponent));
  }
  // By the bits, so that this holds under -ffast-math too.
  constexpr std::uint64_t infinity = 0x7ff0000000000000U;
  const auto plant = [&](index_t at, std::uint64_t bits) { std::memcpy(x.data() + at, &bits, sizeof bits); };
  plant(7 * block, infinity | std::uint64_t{1} << 63);
  CHECK(bit_cast<std::uint64_t>(norm()) == infinity);
  plant(9 * block, infinity | std::uint64_t{1} << 51);
  CHECK(bit_cast<std::uint64_t>(norm()) << 1 > infinity << 1);
}

}  // namespace
}  // namespace league::detail::cpu_test
