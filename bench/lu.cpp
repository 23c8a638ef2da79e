// LU, solves, inverses and the batched gemv of a delayed update, beside OpenBLAS, MKL, cuBLAS and cuSOLVER. Matrices
// are column-major, which spares the peers a transposition.
#include <complex>

#include <league/blas.hpp>
#include <league/lu.hpp>

#include "peers/lapack.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 5;
constexpr double lapack_threshold = 30;

struct context {
  device where;
  cpu_peers cpu;
  std::optional<cuda_library> cublas;
  std::optional<cuda_library> cusolver;
};

template <class T>
constexpr arithmetic precision = sizeof(detail::real_t<T>) == 4 ? arithmetic::f32 : arithmetic::f64;

template <class T>
tensor<T*, 1> pointers_to(device where, T* first, index_t count, index_t stride) {
  std::vector<T*> all;
  all.reserve(static_cast<std::size_t>(count));
  for (index_t item = 0; item < count; ++item) all.push_back(first + item * stride);
  return to_device(where, view_of(all));
}

template <class T>
struct matrices {
  tensor<T, 3> stored;
  tensor<T*, 1> pointers;
  square_batch<T> raw;

  matrices(device where, int count, int n)
      : stored(where, count, n, n),
        pointers(pointers_to(where, stored.data(), count, index_t{n} * n)),
        raw{count, n, stored.data(), pointers.data()} {}
};

using wide = std::complex<long double>;
using wide_vector = std::vector<wide>;

// A column-major matrix on the host, which checks multiply by one vector.
template <class T>
struct host_matrix {
  const T* data;
  std::size_t n;

  // With the elements (i, j) that `takes`.
  template <class Takes>
  wide_vector times(const wide_vector& x, Takes takes) const {
    wide_vector y(n);
    for (std::size_t e = 0; e < n * n; ++e) y[e % n] += takes(e % n, e / n) ? wide(data[e]) * x[e / n] : 0;
    return y;
  }

  wide_vector times(const wide_vector& x) const {
    return times(x, [](std::size_t /*i*/, std::size_t /*j*/) { return true; });
  }

  long double norm() const {
    long double most = 0;
    for (std::size_t j = 0; j < n; ++j) {
      long double sum = 0;
      for (std::size_t i = 0; i < n; ++i) sum += std::abs(data[j * n + i]);
      most = std::max(most, sum);
    }
    return most;
  }
};

// Its magnitudes add up to at most 1.
wide_vector probe(int n) {
  wide_vector x;
  x.reserve(static_cast<std::size_t>(n));
  for (int i = 0; i < n; ++i) x.emplace_back((1 + random_fraction(3, i)) / (2 * n));
  return x;
}

long double distance(const wide_vector& x, const wide_vector& y) {
  long double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::abs(x[i] - y[i]);
  return sum;
}

// Of about sixteen items, with the last among them.
template <class IsRight>
bool sample_is_right(int count, const IsRight& is_right) {
  for (index_t item = count - 1; item >= 0; item -= count / 16 + 1) {
    if (!is_right(item)) return false;
  }
  return true;
}

template <class T>
bool are_factors(const host_matrix<T>& a, const host_matrix<T>& lu, const int* pivots, int base) {
  const wide_vector x = probe(static_cast<int>(a.n));
  wide_vector want = a.times(x);
  const wide_vector upper = lu.times(x, std::less_equal{});
  for (std::size_t k = 0; k < a.n; ++k) {
    const auto row = static_cast<std::size_t>(pivots[k] - base);
    if (row >= a.n) return false;
    std::swap(want[k], want[row]);
    want[k] -= upper[k];
  }
  return distance(lu.times(upper, std::greater{}), want) <
         lapack_threshold * a.n * a.norm() * epsilon<detail::real_t<T>>;
}

std::string name_of(const char* call, const char* type, int count, int n) {
  return detail::join(call, " ", type, " ", count > 1 ? detail::join(count, " of ") : "", n, "^2");
}

template <class T>
workload work_of(double multiply_adds, int count, int n) {
  const double bytes = 1.0 * count * n * n * sizeof(T);
  workload work{precision<T>, (detail::is_complex<T> ? 8 : 2) * multiply_adds * count, 2 * bytes, bytes, {}, {}, {}};
  work.works_in_place = true;
  return work;
}

template <class T>
void add_factor(const context& on, const char* type, int count, int n) {
  const auto body = [=](const measure& run) {
    const auto host = random_tensor<T>(1, count, n, n);
    const auto given = to_device(on.where, host);
    matrices<T> a(on.where, count, n);
    tensor<int, 2> pivots(on.where, count, n);
    tensor<int, 1> info(on.where, count);
    int base = 1;
    workload work = work_of<T>(1.0 * n * n * n / 3, count, n);
    work.reset = [&] {
      league::copy(given, a.stored);
      base = 1;
    };
    work.is_right = [&] {
      const std::vector<T> lu = to_vector(a.stored);
      const std::vector<int> rows = to_vector(pivots);
      const auto side = static_cast<std::size_t>(n);
      return sample_is_right(count, [&](index_t item) {
        return are_factors<T>({&host(item, 0, 0), side}, {lu.data() + item * n * n, side}, rows.data() + item * n,
                              base);
      });
    };
    auto& list = work.contenders;
    list.push_back({"league", [&] { lu_factor(transposed(a.stored), pivots); }, [&] { base = 0; }});
    for (const library& peer : on.cpu.all())
      list.push_back(lapack::loop(peer, count, lapack::getrf(peer, a.raw, pivots.data())));
    if (on.cpu.mkl && count > 1) list.push_back(lapack::getrf_batch(*on.cpu.mkl, a.raw, pivots.data(), info.data()));
    if (on.cublas && count > 1) list.push_back(cuda::getrf_batched(*on.cublas, a.raw, pivots.data(), info.data()));
    if (on.cusolver && count == 1)
      list.push_back(cuda::getrf(*on.cusolver, on.where, a.raw, pivots.data(), info.data()));
    run(work);
  };
  add(name_of("lu_factor", type, count, n), body, rounds);
}

template <class T>
void add_invert(const context& on, const char* type, int count, int n) {
  const auto body = [=](const measure& run) {
    const auto host = random_tensor<T>(1, count, n, n);
    const auto given = to_device(on.where, host);
    matrices<T> a(on.where, count, n);
    matrices<T> factors(on.where, on.cublas ? count : 0, n);
    tensor<int, 2> pivots(on.where, count, n);
    tensor<int, 1> info(on.where, count);
    workload work = work_of<T>(1.0 * n * n * n, count, n);
    work.reset = [&] { league::copy(given, a.stored); };
    work.is_right = [&] {
      const std::vector<T> inverses = to_vector(a.stored);
      const wide_vector x = probe(n);
      return sample_is_right(count, [&](index_t item) {
        const host_matrix<T> matrix{&host(item, 0, 0), x.size()};
        const host_matrix<T> inverse{inverses.data() + item * n * n, x.size()};
        return distance(inverse.times(matrix.times(x)), x) <
               lapack_threshold * n * matrix.norm() * inverse.norm() * epsilon<detail::real_t<T>>;
      });
    };
    auto& list = work.contenders;
    list.push_back({"league", [&] { invert(transposed(a.stored), transposed(a.stored)); }});
    for (const library& peer : on.cpu.all()) list.push_back(lapack::invert(peer, a.raw, pivots.data()));
    if (on.cublas && count > 1) {
      list.push_back(cuda::invert_batched(*on.cublas, factors.raw, a.raw, pivots.data(), info.data()));
      list.back().before = [&] { league::copy(given, factors.stored); };
    }
    run(work);
  };
  add(name_of("invert", type, count, n), body, rounds);
}

// With one right-hand side in each item.
void add_solve(const context& on, int count, int n) {
  const auto body = [=](const measure& run) {
    const auto host = random_tensor<double>(1, count, n, n);
    const auto sides = random_tensor<double>(2, count, n);
    const auto given = to_device(on.where, sides);
    matrices<double> a(on.where, count, n);
    tensor<double, 2> b(on.where, count, n);
    tensor<int, 2> pivots(on.where, count, n);
    auto bs = pointers_to(on.where, b.data(), count, n);
    league::copy(host, a.stored);
    lu_factor(transposed(a.stored), pivots);
    std::vector<int> rows = to_vector(pivots);
    for (int& row : rows) ++row;
    const auto from_one = to_device(on.where, view_of(rows));
    const auto is_right = [&] {
      const std::vector<double> all = to_vector(b);
      return sample_is_right(count, [&](index_t item) {
        const wide_vector x(all.begin() + item * n, all.begin() + (item + 1) * n);
        const host_matrix<double> matrix{&host(item, 0, 0), x.size()};
        return distance(matrix.times(x), wide_vector(&sides(item, 0), &sides(item, 0) + n)) <
               lapack_threshold * matrix.norm() * distance(x, wide_vector(x.size())) * epsilon<double>;
      });
    };
    workload work{arithmetic::f64,
                  2.0 * count * n * n,
                  8.0 * count * n * (n + 2),
                  8.0 * count * n,
                  [&] { league::copy(given, b); },
                  is_right,
                  {}};
    work.works_in_place = true;
    work.contenders.push_back({"league", [&] { lu_solve(transposed(a.stored), pivots, b); }});
    for (const library& peer : on.cpu.all())
      work.contenders.push_back(lapack::getrs(peer, a.raw, from_one.data(), b.data()));
    if (on.cublas) work.contenders.push_back(cuda::getrs_batched(*on.cublas, a.raw, from_one.data(), bs.data()));
    run(work);
  };
  add(name_of("lu_solve", "double", count, n), body, rounds);
}

// Through pointers, with an alpha for each item.
void add_gemv(const context& on, int count, int n, bool transposes) {
  const auto body = [=](const measure& run) {
    const auto host_a = random_tensor<double>(1, count, n, n);
    const auto host_x = random_tensor<double>(2, count, n);
    matrices<double> a(on.where, count, n);
    auto x = to_device(on.where, host_x);
    tensor<double, 2> y(on.where, count, n);
    tensor<double, 1> alpha(on.where, count);
    auto xs = pointers_to(on.where, x.data(), count, n);
    auto ys = pointers_to(on.where, y.data(), count, n);
    league::copy(host_a, a.stored);
    fill(alpha, 1);
    const auto is_right = [&] {
      const std::vector<double> got = to_vector(y);
      return sample_is_right(count * n, [&](index_t e) {
        reference_sum sum;
        for (int j = 0; j < n; ++j)
          sum.add(transposes ? host_a(e / n, e % n, j) : host_a(e / n, j, e % n), host_x(e / n, j));
        return sum.admits(got[static_cast<std::size_t>(e)]);
      });
    };
    workload work{arithmetic::f64,
                  2.0 * count * n * n,
                  8.0 * count * n * (n + 2),
                  8.0 * count * n,
                  [&] { poison(y); },
                  is_right,
                  {}};
    const pointer_batch by_rows(a.pointers, n, n);
    auto& list = work.contenders;
    list.push_back({"league", [&] {
                      gemv(alpha, transposes ? by_rows : transposed(by_rows), pointer_batch(xs, n), 0,
                           pointer_batch(ys, n));
                    }});
    for (const library& peer : on.cpu.all())
      list.push_back(lapack::gemv_loop(peer, a.raw, transposes, x.data(), y.data()));
    if (on.cpu.mkl) list.push_back(lapack::gemv_batch(*on.cpu.mkl, a.raw, transposes, x.data(), y.data()));
    if (on.cublas) list.push_back(cuda::gemv_batched(*on.cublas, a.raw, transposes, xs.data(), ys.data()));
    run(work);
  };
  add(name_of("gemv_batched", transposes ? "double T" : "double N", count, n), body, rounds);
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, cpu_peers(run), cuda_library::cublas(run), cuda_library::cusolver(run)};
  const int elements = run.where.kind() == device_kind::cpu ? 1 << 21 : 1 << 24;
  const auto count_of = [&](int n) { return run.tiny ? 2 : std::max(elements / (n * n), 1); };
  const auto sizes = [&](const std::vector<int>& usual) {
    return run.tiny ? std::vector{5, 34} : (run.sizes.empty() ? usual : run.sizes);
  };
  for (const int n : sizes({4, 8, 16, 32, 48, 64, 128, 256})) add_factor<double>(on, "double", count_of(n), n);
  for (const int n : sizes({16, 64, 256})) {
    add_invert<double>(on, "double", count_of(n), n);
    add_solve(on, count_of(n), n);
    for (const bool transposes : {false, true}) add_gemv(on, count_of(n), n, transposes);
  }
#ifndef LEAGUE_TEST_FEW_KERNELS
  for (const int n : sizes({8, 32, 128})) {
    add_factor<float>(on, "float", count_of(n), n);
    add_factor<std::complex<double>>(on, "complex double", count_of(n), n);
  }
#endif
  if (run.tiny || !run.sizes.empty()) return;
  add_factor<double>(on, "double", 1, 2048);
  add_invert<double>(on, "double", 1, 2048);
  add_solve(on, 1, 2048);
}

}  // namespace league::bench
