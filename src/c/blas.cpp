// Batches of vector operations, and axpby.
#include <league/blas.hpp>

#include "batch.hpp"

using namespace league;
using namespace league::c;

league_status league_batch_gemv(int device, league_type type, char trans, int64_t m, int64_t n,
                                const league_scalars* alpha, const league_batch* a, const league_batch* x,
                                const league_scalars* beta, const league_batch* y, int64_t count) {
  return call(__func__, [&] {
    const char form = trans_of("trans", trans);
    const index_t rows = form == 'N' ? count_of("m", m) : count_of("n", n);
    const index_t cols = form == 'N' ? count_of("n", n) : count_of("m", m);
    with_batch(device, type, count, "y", y, [&](auto read) {
      const auto from = read.vectors("x", x, cols);
      const auto to = read.vectors("y", y, rows);
      with_conjugation(form, read.matrices("a", a, rows, cols, form), [&](const auto& matrices) {
        read.with_scalars("alpha", alpha, [&](auto scale) {
          read.with_scalars("beta", beta, [&](auto keep) { gemv(scale, matrices, from, keep, to); });
        });
      });
    });
  });
}

league_status league_batch_ger(int device, league_type type, char trans, int64_t m, int64_t n,
                               const league_scalars* alpha, const league_batch* x, const league_batch* y,
                               const league_batch* a, int64_t count) {
  return call(__func__, [&] {
    const char form = trans_of("trans", trans);
    if (form == 'N') refuse("trans is 'N', but must be 'T' or 'C'");
    with_batch(device, type, count, "a", a, [&](auto read) {
      const auto matrices = read.matrices("a", a, count_of("m", m), count_of("n", n));
      const auto left = read.vectors("x", x, m);
      with_conjugation(form, read.vectors("y", y, n), [&](const auto& right) {
        read.with_scalars("alpha", alpha, [&](auto scale) { ger(scale, left, right, matrices); });
      });
    });
  });
}

league_status league_batch_copy(int device, league_type type, int64_t m, int64_t n, const league_batch* from,
                                const league_batch* to, int64_t count) {
  return call(__func__, [&] {
    with_batch(device, type, count, "from", from, [&](auto read) {
      const auto source = read.matrices("from", from, count_of("m", m), count_of("n", n));
      with_form<typename decltype(read)::element>(
          device, count, "to", to, [&](auto write) { league::copy(source, write.matrices("to", to, m, n)); });
    });
  });
}

league_status league_axpby(int device, league_type type, int64_t n, const void* alpha, const void* x, const void* beta,
                           void* y) {
  return call(__func__, [&] {
    with_type("type", type, blas_types{}, [&, where = device_of(device)](auto tag) {
      using T = typename decltype(tag)::type;
      axpby(*elements_at<T>("alpha", alpha, false), array_of<T>("x", where, x, n), *elements_at<T>("beta", beta, false),
            array_of<T>("y", where, y, n));
    });
  });
}
