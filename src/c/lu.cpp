// The dense solvers.
#include <league/lu.hpp>

#include "batch.hpp"

using namespace league;
using namespace league::c;

namespace {

// Calls solve(status), or solve() if there is none.
template <class Reader, class Solve>
void with_status(const Reader& read, std::int32_t* status, const Solve& solve) {
  status != nullptr ? solve(array_of<std::int32_t>("status", read.where, status, read.count)) : solve();
}

// Items that share their factors share their pivots.
template <class Reader, class Int>
auto pivots_of(const Reader& read, const league_batch* lu, Int* pivots, index_t n) {
  const index_t stride = lu->data != nullptr && lu->stride == 0 ? 0 : n;
  return strided(read.where, elements_at<std::int32_t>("pivots", pivots, read.count == 0 || n == 0), {read.count, n},
                 {stride, 1});
}

}  // namespace

league_status league_lu_factor(int device, league_type type, int64_t n, const league_batch* a, int32_t* pivots,
                               int32_t* status, int64_t count) {
  return call(__func__, [&] {
    with_batch(device, type, count, "a", a, [&](auto read) {
      const auto matrices = read.matrices("a", a, count_of("n", n), n);
      with_status(read, status, [&](auto... codes) { lu_factor(matrices, pivots_of(read, a, pivots, n), codes...); });
    });
  });
}

league_status league_lu_solve(int device, league_type type, int64_t n, int64_t nrhs, const league_batch* lu,
                              const int32_t* pivots, const league_batch* b, int32_t* status, int64_t count) {
  return call(__func__, [&] {
    with_batch(device, type, count, "b", b, [&](auto read) {
      const auto factors = read.matrices("lu", lu, count_of("n", n), n);
      const auto sides = read.matrices("b", b, n, count_of("nrhs", nrhs));
      with_status(read, status,
                  [&](auto... codes) { lu_solve(factors, pivots_of(read, lu, pivots, n), sides, codes...); });
    });
  });
}

league_status league_solve_triangular(int device, league_type type, int upper, char trans, int unit_diagonal, int64_t n,
                                      int64_t nrhs, const league_batch* a, const league_batch* b, int32_t* status,
                                      int64_t count) {
  return call(__func__, [&] {
    const char form = trans_of("trans", trans);
    const triangular_options options{(upper != 0) == (form == 'N'), unit_diagonal != 0};
    with_batch(device, type, count, "b", b, [&](auto read) {
      const auto sides = read.matrices("b", b, count_of("n", n), count_of("nrhs", nrhs));
      with_conjugation(form, read.matrices("a", a, n, n, form), [&](const auto& triangles) {
        with_status(read, status, [&](auto... codes) { solve_triangular(triangles, sides, options, codes...); });
      });
    });
  });
}

league_status league_invert(int device, league_type type, int64_t n, const league_batch* a, const league_batch* out,
                            int32_t* status, int64_t count) {
  return call(__func__, [&] {
    with_batch(device, type, count, "out", out, [&](auto read) {
      const auto matrices = read.matrices("a", a, count_of("n", n), n);
      with_status(read, status, [&](auto... codes) { invert(matrices, read.matrices("out", out, n, n), codes...); });
    });
  });
}

league_status league_log_determinant(int device, league_type type, int64_t n, const league_batch* lu,
                                     const int32_t* pivots, void* out, int32_t* status, int64_t count) {
  return call(__func__, [&] {
    with_batch(device, type, count, "lu", lu, [&](auto read) {
      const auto factors = read.matrices("lu", lu, count_of("n", n), n);
      const auto logarithms = array_of<std::complex<double>>("out", read.where, out, count);
      with_status(read, status, [&](auto... codes) {
        log_determinant(factors, pivots_of(read, lu, pivots, n), logarithms, codes...);
      });
    });
  });
}
