/* Attention's masks and its backward pass, for one query and three keys of one element. */
#include <math.h>

#include "calls.h"

void test_attention_gradients(void) {
  const league_attention_shape shape = {1, 1, 1, 1, 3, 1, 1};
  const double query = 0.5;
  const double keys[] = {1, 2, 3};
  const double values[] = {3, 6, 10};
  const double terms[3][3] = {{0, 0, 0}, {0, -INFINITY, 0}, {0.25, 1, -INFINITY}};
  const void* const q = put(&query, sizeof query);
  const void* const k = put(keys, sizeof keys);
  const void* const v = put(values, sizeof values);
  for (int way = 0; way < 3; ++way) {
    league_attention_options options = league_attention_defaults();
    double* const results = PUT(double, 0, 0, 0, 0, 0, 0, 0, 0); /* out, dq, dk and dv */
    double got[8], weights[3], mass = 0, out = 0, dq = 0;
    options.log_sum_exp = PUT(double, 0);
    options.mask = way == 0 ? NULL : (way == 1 ? PUT(uint8_t, 1, 0, 1) : put(terms[2], sizeof terms[2]));
    options.mask_adds = way == 2;
    if (way > 0) REFUSED(league_attention(dev, LEAGUE_DOUBLE, &shape, q, k, v, results, &options), "mask_strides");
    options.mask_strides[3] = 1;
    OK(league_attention(dev, LEAGUE_DOUBLE, &shape, q, k, v, results, &options));
    OK(league_attention_backward(dev, LEAGUE_DOUBLE, &shape, q, k, v, results, PUT(double, 2), results + 1, results + 2,
                                 results + 5, &options));
    get(got, results, sizeof got);
    for (int j = 0; j < 3; ++j) mass += weights[j] = exp(query * keys[j] + terms[way][j]);
    for (int j = 0; j < 3; ++j) out += (weights[j] /= mass) * values[j];
    for (int j = 0; j < 3; ++j) {
      const double d_score = 2 * weights[j] * (values[j] - out);
      dq += d_score * keys[j];
      CHECK(fabs(got[2 + j] - d_score * query) < 1e-13 && fabs(got[5 + j] - 2 * weights[j]) < 1e-13);
    }
    CHECK(fabs(got[0] - out) < 1e-13 && fabs(got[1] - dq) < 1e-13);
  }
}
