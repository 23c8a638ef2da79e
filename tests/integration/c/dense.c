/* Batches, and the dense solvers on them. The numbers are such that every result is exact. */
#include <complex.h>
#include <math.h>

#include "calls.h"

/* Of two items, which lie `stride` elements of `bytes` apart. */
static league_batch pair_of(int by_pointers, void* data, int64_t ld, int64_t stride, size_t bytes) {
  const league_batch strided = {data, NULL, ld, stride};
  void* const items[] = {data, (char*)data + stride * bytes};
  const league_batch pointed = {NULL, (void**)put((const void*)items, sizeof items), ld, 0};
  return by_pointers ? pointed : strided;
}

void test_batches(void) {
  typedef double complex z;
  const league_scalars one = {1, 0, NULL};
  const league_scalars zero = {0, 0, NULL};
  const league_scalars each = {0, 0, PUT(z, 2, I)};
  for (int form = 0; form < 2; ++form) {
    void* const a_data = PUT(z, 1, 2 * I, 3, 4, 5, 6, 7, 8);
    void* const y_data = PUT(z, 1, 1, 1, 1);
    void* const c_data = PUT(z, 1, 1, 1, 1, 1, 1, 1, 1);
    const league_batch a = pair_of(form, a_data, 2, 4, sizeof(z));
    const league_batch x = pair_of(form, PUT(z, 1, 9, -I), 2, 0, sizeof(z));
    const league_batch y = pair_of(form, y_data, 1, 2, sizeof(z));
    const league_batch c = pair_of(form, c_data, 2, 4, sizeof(z));
    z got[8];
    OK(league_batch_gemv(dev, LEAGUE_COMPLEX_DOUBLE, 'C', 2, 2, &each, &a, &x, &one, &y, 2));
    get(got, y_data, 4 * sizeof(z));
    CHECK(got[0] == -1 && got[1] == 7 - 8 * I && got[2] == 7 + 5 * I && got[3] == 9 + 7 * I);
    OK(league_batch_ger(dev, LEAGUE_COMPLEX_DOUBLE, 'C', 2, 2, &each, &x, &x, &c, 2));
    get(got, c_data, sizeof got);
    CHECK(got[0] == 3 && got[1] == 1 - 2 * I && got[2] == 1 + 2 * I && got[5] == 2 && got[7] == 1 + I);
    OK(league_batch_gemm(dev, LEAGUE_COMPLEX_DOUBLE, 'C', 'N', 2, 2, 2, &each, &a, &a, &zero, &c, 2));
    get(got, c_data, sizeof got);
    CHECK(got[0] == 10 && got[1] == 6 + 16 * I && got[4] == 61 * I && got[7] == 113 * I);
    const league_batch other = pair_of(!form, c_data, 2, 4, sizeof(z));
    OK(league_batch_copy(dev, LEAGUE_COMPLEX_DOUBLE, 1, 2, &a, &other, 2));
    get(got, c_data, sizeof got);
    CHECK(got[0] == 1 && got[1] == 6 + 16 * I && got[2] == 3 && got[4] == 5 && got[6] == 7);
    REFUSED(league_batch_gemm(dev, LEAGUE_COMPLEX_DOUBLE, 'N', 'N', 2, 2, 2, &one, &a, &a, &one, &other, 2),
            "but another batch of the call does not");
    REFUSED(league_batch_gemv(dev, LEAGUE_COMPLEX_DOUBLE, 'N', 3, 2, &one, &a, &x, &one, &y, 2), "the ld of a is 2");
  }
  const league_batch a = {PUT(float, 1, 2), NULL, 1, 0};
  const league_batch c = {PUT(float, 5), NULL, 1, 0};
  OK(league_batch_gemm(dev, LEAGUE_FLOAT, 'N', 'T', 1, 1, 2, &one, &a, &a, &one, &c, 1));
  HOLDS(c.data, float, 10);
  REFUSED(league_batch_gemm(dev, LEAGUE_FLOAT, 'N', 'T', 1, 1, 2, &(league_scalars){1, 1, NULL}, &a, &a, &one, &c, 1),
          "alpha has an imaginary part");
  OK(league_axpby(dev, LEAGUE_FLOAT, 1, &(float){3}, a.data, &(float){2}, c.data));
  HOLDS(c.data, float, 23);
}

void test_dense_solvers(void) {
  for (int form = 0; form < 2; ++form) {
    /* The first has the rows (1, 4) and (2, 4). The second is singular. */
    void* const a_data = PUT(double, 1, 2, 4, 4, 1, 2, 2, 4);
    void* const b_data = PUT(double, 9, 10, 1, 1);
    void* const inverse_data = PUT(double, 0, 0, 0, 0, 0, 0, 0, 0);
    const league_batch a = pair_of(form, a_data, 2, 4, sizeof(double));
    const league_batch b = pair_of(form, b_data, 2, 2, sizeof(double));
    const league_batch inverse = pair_of(form, inverse_data, 2, 4, sizeof(double));
    int32_t* const pivots = PUT(int32_t, 9, 9, 9, 9);
    int32_t* const status = PUT(int32_t, 9, 9);
    void* const logarithm = PUT(double, 0, 0);
    double got[2];
    REFUSED(league_invert(dev, LEAGUE_DOUBLE, 2, &a, &inverse, NULL, 2), "item 1");
    HOLDS(inverse_data, double, -1, 0.5, 1, -0.25);
    OK(league_lu_factor(dev, LEAGUE_DOUBLE, 2, &a, pivots, status, 2));
    HOLDS(a_data, double, 2, 0.5, 4, 2);
    HOLDS(pivots, int32_t, 1, 1);
    HOLDS(status, int32_t, 0, 2);
    OK(league_lu_solve(dev, LEAGUE_DOUBLE, 2, 1, &a, pivots, &b, NULL, 1));
    HOLDS(b_data, double, 1, 2);
    const league_batch shared = {a_data, NULL, 2, 0};
    const league_batch sides = {PUT(double, 9, 10, 5, 6), NULL, 2, 2};
    OK(league_lu_solve(dev, LEAGUE_DOUBLE, 2, 1, &shared, PUT(int32_t, 1, 1, 9, 9), &sides, NULL, 2));
    HOLDS(sides.data, double, 1, 2, 1, 1);
    OK(league_solve_triangular(dev, LEAGUE_DOUBLE, 1, 'T', 0, 2, 1, &a, &b, NULL, 1));
    HOLDS(b_data, double, 0.5, 0);
    OK(league_solve_triangular(dev, LEAGUE_DOUBLE, 0, 'N', 1, 2, 1, &a, &b, NULL, 1));
    HOLDS(b_data, double, 0.5, -0.25);
    OK(league_log_determinant(dev, LEAGUE_DOUBLE, 2, &a, pivots, logarithm, NULL, 1));
    get(got, logarithm, sizeof got);
    CHECK(fabs(got[0] - log(4)) < 1e-15 && fabs(got[1] - acos(-1)) < 1e-15);
  }
}
