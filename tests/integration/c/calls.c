/* Every function, on the preferred device and on the host. gcc builds it with its own OpenMP runtime. */
#include <complex.h>
#include <math.h>
#include <omp.h>

#include "calls.h"

int dev;

static void test_memory(void) {
  void* address = (void*)&address;
  char name[5];
  OK(league_device_name(LEAGUE_HOST, name, sizeof name));
  CHECK(strcmp(name, "the ") == 0);
  OK(league_allocate(dev, 0, &address));
  CHECK(address == NULL);
  OK(league_free(dev, address));
  CHECK(league_allocate(dev, (size_t)1 << 60, &address) == LEAGUE_MEMORY_ERROR && address == NULL);
  CHECK(league_allocate(dev, (size_t)-1, &address) == LEAGUE_MEMORY_ERROR);
  CHECK(league_allocate(99, 8, &address) == LEAGUE_DEVICE_ERROR);
  CHECK(strstr(league_last_error(), "league_allocate: there is no device 99") == league_last_error());
  OK(league_allocate(dev, 5, &address));
  CHECK((uintptr_t)address % 64 == 0);
  OK(league_copy(LEAGUE_HOST, "abcd", dev, address, 5));
  OK(league_copy(dev, address, dev, (char*)address + 1, 3));
  CHECK(holds(address, "aabc", 5));
  OK(league_free(dev, address));
  REFUSED(league_free(dev, address), "freed before");
  REFUSED(league_copy(dev, NULL, LEAGUE_HOST, name, 1), "from is null");
  OK(league_release_scratch(dev));
}

static double complex element(const double complex* x, char trans, int row, int col) {
  return trans == 'N' ? x[row + 9 * col] : (trans == 't' ? x[col + 9 * row] : conj(x[col + 9 * row]));
}

static void test_transpositions(void) {
  const double complex alpha = 2 + I;
  const double complex beta = -I;
  double complex a[63], b[63], c[63], got[63];
  for (int i = 0; i < 63; ++i) a[i] = i % 5 + i % 3 * I, b[i] = i % 7 - i % 4 * I, c[i] = i;
  for (int form = 0; form < 9; ++form) {
    const char transa = "NtC"[form / 3];
    const char transb = "NtC"[form % 3];
    void* const out = put(c, sizeof c);
    OK(league_zgemm(dev, transa, transb, 5, 6, 7, &alpha, put(a, sizeof a), 9, put(b, sizeof b), 9, &beta, out, 9));
    get(got, out, sizeof got);
    for (int i = 0; i < 63; ++i) {
      double complex sum = 0;
      if (i % 9 >= 5 || i / 9 >= 6) {
        CHECK(got[i] == c[i]);
        continue;
      }
      for (int k = 0; k < 7; ++k) sum += element(a, transa, i % 9, k) * element(b, transb, k, i / 9);
      CHECK(got[i] == alpha * sum + beta * c[i]);
    }
  }
}

/* Each is (1 2; 3 4) times the column (5, 6), and in a batch also times (7, 8). */
static void test_gemm(void) {
  const float complex one = 1, zero = 0;
  const double complex wide_one = 1, wide_zero = 0;
  void* const c = PUT(double, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN);
  void* a = PUT(float, 1, 3, 2, 4);
  void* b = PUT(float, 5, 6, 7, 8);
  OK(league_sgemm(dev, 'N', 'N', 2, 1, 2, 2, a, 2, b, 2, 0, c, 2));
  HOLDS(c, float, 34, 78);
  OK(league_sgemm_batched(dev, 'N', 'N', 2, 1, 2, 1, a, 2, 0, b, 2, 2, 0, c, 2, 2, 2));
  HOLDS(c, float, 17, 39, 23, 53);
  a = PUT(double, 1, 3, 2, 4), b = PUT(double, 5, 6, 7, 8);
  OK(league_dgemm(dev, 'C', 'N', 2, 1, 2, 1, a, 2, b, 2, 0, c, 2));
  HOLDS(c, double, 23, 34);
  OK(league_dgemm_batched(dev, 'N', 'N', 2, 1, 2, 1, a, 2, 0, b, 2, 2, 0, c, 2, 2, 2));
  REFUSED(league_dgemm(dev, 'N', 'N', 2, 1, 2, 1, a, 1, b, 2, 0, c, 2), "league_dgemm: lda is 1, less than the 2 rows");
  REFUSED(league_dgemm(dev, 'X', 'N', 2, 1, 2, 1, a, 2, b, 2, 0, c, 2), "transa is character 88");
  REFUSED(league_dgemm(dev, 'N', 'N', 2, -1, 2, 1, a, 2, b, 2, 0, c, 2), "n is -1");
  REFUSED(league_dgemm(dev, 'N', 'N', 2, 1, 2, 1, a, 2, c, 2, 0, c, 2), "league_dgemm: c overlaps b");
  HOLDS(c, double, 17, 39, 23, 53);
  OK(league_dgemm(dev, 'N', 'N', 2, 1, 0, 1, NULL, 2, NULL, 1, 2, c, 2));
  HOLDS(c, double, 34, 78);
  a = PUT(float complex, 1, 3, 2, 4 * I), b = PUT(float complex, 5, 6, 7, 8);
  OK(league_cgemm(dev, 'C', 'N', 2, 1, 2, &one, a, 2, b, 2, &zero, c, 2));
  HOLDS(c, float, 23, 0, 10, -24);
  OK(league_cgemm_batched(dev, 'N', 'N', 2, 1, 2, &one, a, 2, 0, b, 2, 2, &zero, c, 2, 2, 2));
  HOLDS(c, float, 17, 0, 15, 24, 23, 0, 21, 32);
  a = PUT(double complex, 1, 3, 2, 4 * I), b = PUT(double complex, 5, 6, 7, 8);
  OK(league_zgemm_batched(dev, 'N', 'N', 2, 1, 2, &wide_one, a, 2, 0, b, 2, 2, &wide_zero, c, 2, 2, 2));
  HOLDS(c, double, 17, 0, 15, 24, 23, 0, 21, 32);
  a = PUT(uint16_t, 0x3f80, 0x4040, 0x4000, 0x4080), b = PUT(uint16_t, 0x40a0, 0x40c0);
  OK(league_gemm16_batched(dev, LEAGUE_BFLOAT16, LEAGUE_FLOAT, 'N', 'N', 2, 1, 2, 1, a, 2, 0, b, 2, 0, 0, c, 2, 0, 1));
  HOLDS(c, float, 17, 39);
  a = PUT(uint16_t, 0x3c00, 0x4200, 0x4000, 0x4400), b = PUT(uint16_t, 0x4500, 0x4600);
  OK(league_gemm16_batched(dev, LEAGUE_HALF, LEAGUE_HALF, 'N', 'N', 2, 1, 2, 1, a, 2, 0, b, 2, 0, 0, c, 2, 0, 1));
  HOLDS(c, uint16_t, 0x4c40, 0x50e0);
  REFUSED(
      league_gemm16_batched(dev, LEAGUE_HALF, LEAGUE_BFLOAT16, 'N', 'N', 2, 1, 2, 1, a, 2, 0, b, 2, 0, 0, c, 2, 0, 1),
      "c_type is LEAGUE_BFLOAT16, but must be one of LEAGUE_HALF, LEAGUE_FLOAT");
}

/* The matrix is (1 0 2; 0 3 0), and then has i in place of 1. */
static void test_spmv(void) {
  void* const values = PUT(float, 1, 2, 3);
  league_csr a = {dev, LEAGUE_FLOAT, LEAGUE_INT32, 1, 2, 3, 3, PUT(int32_t, 1, 3, 4), PUT(int32_t, 1, 3, 2), values};
  void* const x = PUT(float, 1, 10, 100);
  void* const y = PUT(float, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);
  league_spmv_plan* plan = NULL;
  OK(league_spmv(2, &a, x, 1, y));
  HOLDS(y, float, 403, 61, 1);
  OK(league_spmv_plan_create('T', &a, &plan));
  OK(league_copy(LEAGUE_HOST, &(float){5}, dev, values, sizeof(float)));
  OK(league_spmv_plan_multiply(1, plan, x, 0, y));
  HOLDS(y, float, 5, 30, 2);
  league_spmv_plan_destroy(plan);
  OK(league_spmv_plan_create_copy('T', &a, &plan));
  OK(league_copy(LEAGUE_HOST, &(float){6}, dev, values, sizeof(float)));
  OK(league_spmv_plan_multiply(1, plan, x, 0, y));
  HOLDS(y, float, 5, 30, 2);
  OK(league_spmv_plan_update_values(plan));
  OK(league_spmv_plan_multiply(1, plan, x, 0, y));
  HOLDS(y, float, 6, 30, 2);
  REFUSED(league_cg(plan, x, y, NULL, &(league_cg_result){0}), "must be square");
  league_spmv_plan_destroy(plan);
  --a.cols;
  REFUSED(league_spmv(1, &a, x, 0, y), "columns[");
  a.base = 0;
  REFUSED(league_spmv_plan_create('N', &a, &plan), "offset");
  CHECK(plan == NULL);
  league_spmv_plan_destroy(plan);
  REFUSED(league_spmv_plan_multiply(1, plan, x, 0, y), "plan is null");

  a = (league_csr){dev,
                   LEAGUE_COMPLEX_DOUBLE,
                   LEAGUE_INT64,
                   0,
                   2,
                   3,
                   3,
                   PUT(int64_t, 0, 2, 3),
                   PUT(int64_t, 0, 2, 1),
                   PUT(double complex, I, 2, 3)};
  OK(league_spmv_plan_create('C', &a, &plan));
  OK(league_spmv_plan_multiply(1, plan, PUT(double complex, 1 + I, 10 + I), 0, y));
  HOLDS(y, double, 1, -1, 30, 3, 2, 2);
  league_spmv_plan_destroy(plan);
}

struct solver_state {
  league_spmv_plan* plan;
  int sums;
};

static int multiply(void* state, const void* x, void* y) {
  return league_spmv_plan_multiply(1, ((struct solver_state*)state)->plan, x, 0, y);
}

static int leave_as_is(void* state, const void* r, void* z) {
  return state == NULL ? 42 : league_copy(dev, r, dev, z, 3 * sizeof(double));
}

static int stop_at_once(void* state, int64_t iterations, double residual) {
  return !(state && iterations == 1 && residual > 0);
}

static void count_sums(void* state, double* values, int count) {
  ((struct solver_state*)state)->sums += values && count > 0;
}

static void test_cg(void) {
  const league_csr a = {dev,
                        LEAGUE_DOUBLE,
                        LEAGUE_INT32,
                        0,
                        3,
                        3,
                        3,
                        PUT(int32_t, 0, 1, 2, 3),
                        PUT(int32_t, 0, 1, 2),
                        PUT(double, 1, 2, 4)};
  const void* const b = PUT(double, 1, 4, 12);
  struct solver_state state = {NULL, 0};
  league_cg_result result;
  league_cg_options options = league_cg_defaults();
  OK(league_spmv_plan_create('N', &a, &state.plan));
  for (int way = 0; way < 4; ++way) {
    double got[3];
    void* const x = PUT(double, 0, 0, 0);
    options.context = &state;
    options.jacobi = way == 1;
    options.precondition = way == 2 ? leave_as_is : NULL;
    options.global_sum = way == 2 ? count_sums : NULL;
    OK(way == 3 ? league_cg_operator(dev, LEAGUE_DOUBLE, 3, multiply, b, x, &options, &result)
                : league_cg(state.plan, b, x, &options, &result));
    CHECK(result.converged && result.stop == LEAGUE_CG_CONVERGED && result.iterations == (way == 1 ? 1 : 3));
    get(got, x, sizeof got);
    for (int i = 0; i < 3; ++i) CHECK(fabs(got[i] - (i + 1)) < 1e-12);
  }
  CHECK(state.sums > 3);
  options.progress = stop_at_once;
  OK(league_cg(state.plan, b, PUT(double, 0, 0, 0), &options, &result));
  CHECK(!result.converged && result.stop == LEAGUE_CG_CALLBACK);
  CHECK(league_cg_operator(dev, LEAGUE_DOUBLE, 3, leave_as_is, b, PUT(double, 0, 0, 0), NULL, &result) ==
        LEAGUE_OTHER_ERROR);
  CHECK(strcmp(league_last_error(), "league_cg_operator: a returned 42") == 0);
  league_spmv_plan_destroy(state.plan);
}

static void test_sort(void) {
  void* const keys = PUT(int32_t, 3, -1, 3, 0);
  void* const values = PUT(double, 0, 1, 2, 3);
  OK(league_sort_pairs(dev, LEAGUE_INT32, LEAGUE_DOUBLE, 4, keys, values, 1));
  HOLDS(keys, int32_t, 3, 3, 0, -1);
  HOLDS(values, double, 0, 2, 3, 1);
  OK(league_sort(dev, LEAGUE_UINT32, 4, keys, 0));
  HOLDS(keys, int32_t, 0, 3, 3, -1);
  OK(league_sort(dev, LEAGUE_DOUBLE, 4, values, 1));
  HOLDS(values, double, 3, 2, 1, 0);
  OK(league_sort(dev, LEAGUE_FLOAT, 0, NULL, 0));
  REFUSED(league_sort(dev, 0, 4, keys, 0), "type is 0");
  REFUSED(league_sort(dev, LEAGUE_INT32, -4, keys, 0), "the size of keys is -4");
  REFUSED(league_sort(dev, LEAGUE_INT32, 2, (char*)keys + 1, 0), "keys is not aligned");
}

static void test_scans(void) {
  void* const whole = PUT(int64_t, 5000000000, -2, 7, -9);
  void* const real = PUT(float, -3, 2, NAN, -5);
  void* const out = PUT(int64_t, 0, 0, 0, 0);
  int64_t total = 0;
  float extreme = 0;
  OK(league_reduce(dev, LEAGUE_INT64, LEAGUE_SUM, 4, whole, &total));
  CHECK(total == 4999999996);
  OK(league_reduce(dev, LEAGUE_UINT64, LEAGUE_MAX, 4, whole, &total));
  CHECK(total == -2);
  OK(league_reduce(dev, LEAGUE_INT64, LEAGUE_MAX, 0, NULL, &total));
  CHECK(total == INT64_MIN);
  OK(league_reduce(dev, LEAGUE_FLOAT, LEAGUE_MIN, 4, real, &extreme));
  CHECK(extreme == -5);
  OK(league_reduce(dev, LEAGUE_FLOAT, LEAGUE_MAX, 4, real, &extreme));
  CHECK(isnan(extreme));
  OK(league_inclusive_scan(dev, LEAGUE_INT64, LEAGUE_MIN, 4, whole, out));
  HOLDS(out, int64_t, 5000000000, -2, -2, -9);
  OK(league_exclusive_scan(dev, LEAGUE_FLOAT, LEAGUE_MAX, 3, real, out, NULL));
  HOLDS(out, float, -INFINITY, -3, 2);
  OK(league_exclusive_scan(dev, LEAGUE_FLOAT, LEAGUE_SUM, 3, real, real, &(float){1}));
  HOLDS(real, float, 1, -2, 0);
  REFUSED(league_reduce(dev, LEAGUE_INT32, LEAGUE_SUM, 2, PUT(int32_t, INT32_MAX, 1), &total), "sum is 2147483648");
  REFUSED(league_reduce(dev, LEAGUE_FLOAT, 4, 4, real, &extreme), "operation is 4");
}

/* Two heads on one key head, with two queries and three keys of one coordinate. */
static void test_attention(void) {
  const league_attention_shape shape = {1, 2, 1, 2, 3, 1, 1};
  const double queries[2][2] = {{0, 1}, {-1, 0.5}};
  const double keys[] = {1, 2, 3};
  const double values[] = {3, 6, 9};
  for (int way = 0; way < 4; ++way) {
    league_attention_options options = league_attention_defaults();
    void* const out = PUT(double, 0, 0, 0, 0);
    double got[2][2], logs[2][2];
    options.length_before_heads = way == 1;
    options.scale = way == 1 ? 2 : 0;
    options.causal = way == 2 ? LEAGUE_CAUSAL_BOTTOM_RIGHT : LEAGUE_CAUSAL_NONE;
    options.window_left = way == 3 ? 0 : -1;
    options.key_lengths = way == 3 ? PUT(int32_t, 2) : NULL;
    options.log_sum_exp = PUT(double, 0, 0, 0, 0);
    OK(league_attention(dev, LEAGUE_DOUBLE, &shape, put(queries, sizeof queries), put(keys, sizeof keys),
                        put(values, sizeof values), out, &options));
    get(got, out, sizeof got);
    get(logs, options.log_sum_exp, sizeof logs);
    for (int i = 0; i < 4; ++i) {
      const int head = way == 1 ? i % 2 : i / 2;
      const int row = way == 1 ? i / 2 : i % 2;
      double sum = 0, mass = 0;
      for (int key = way == 3 ? row : 0; key < (way == 2 ? row + 2 : (way == 3 ? 2 : 3)); ++key) {
        const double weight = exp((way == 1 ? 2 : 1) * queries[i / 2][i % 2] * keys[key]);
        sum += weight * values[key], mass += weight;
      }
      CHECK(fabs(got[i / 2][i % 2] - sum / mass) < 1e-13 && fabs(logs[head][row] - log(mass)) < 1e-13);
    }
  }
}

static void test_kmeans(void) {
  league_points points = {dev, LEAGUE_FLOAT, 4, 2, 2, 1, PUT(float, 0, 1, 4, 1, 20, 1, 22, 1)};
  void* const centroids = PUT(float, 1, 0, 30, 0);
  void* const labels = PUT(int32_t, 9, 9, 9, 9);
  league_kmeans_options options = league_kmeans_defaults();
  league_kmeans_result result;
  options.init = LEAGUE_INIT_GIVEN;
  options.weights = PUT(float, 3, 1, 1, 1);
  OK(league_kmeans(&points, 2, centroids, labels, &options, &result));
  HOLDS(centroids, float, 1, 1, 21, 1);
  HOLDS(labels, int32_t, 0, 0, 1, 1);
  CHECK(result.inertia == 14 && result.converged && result.clusters_used == 2);
  points.data = PUT(float, 12, 10, 0, 40, 1, 1, 1, 1);
  points.point_stride = 1, points.coordinate_stride = 4;
  OK(league_kmeans_assign(&points, 2, centroids, labels, NULL));
  HOLDS(labels, int32_t, 1, 0, 0, 1);
  OK(league_kmeans(&points, 1, centroids, labels, NULL, &result));
  HOLDS(centroids, float, 15.5F, 1);
  REFUSED(league_kmeans(&points, 0, centroids, labels, NULL, &result), "is 0, but must be from 1");
}

static void test_hash_map(void) {
  league_hash_map* map = NULL;
  void* const keys = PUT(int64_t, -1, 0, -1);
  void* const values = PUT(int32_t, 5, 6, 7);
  void* const out = PUT(int32_t, 0, 0, 0);
  void* const found = PUT(uint8_t, 9, 9, 9);
  int64_t count = 0;
  OK(league_hash_map_create(dev, LEAGUE_INT64, LEAGUE_INT32, 0, &map));
  for (int rule = LEAGUE_KEEP; rule <= LEAGUE_ADD; ++rule) {
    const int wanted[][2] = {{5, 6}, {7, 6}, {19, 12}};
    OK(league_hash_map_insert(map, rule, 3, keys, values, &count));
    CHECK(count == (rule == LEAGUE_KEEP ? 2 : 0));
    OK(league_hash_map_find(map, 2, keys, out, NULL, NULL));
    CHECK(holds(out, wanted[rule], sizeof wanted[rule]));
  }
  OK(league_hash_map_erase(map, 1, keys, &count));
  CHECK(count == 1);
  OK(league_hash_map_find(map, 3, keys, values, found, &count));
  HOLDS(values, int32_t, 5, 12, 7);
  HOLDS(found, uint8_t, 0, 1, 0);
  OK(league_hash_map_size(map, &count));
  CHECK(count == 1);
  REFUSED(league_hash_map_retrieve_all(map, 0, keys, out), "room for 0");
  OK(league_hash_map_retrieve_all(map, 3, keys, out));
  HOLDS(keys, int64_t, 0);
  HOLDS(out, int32_t, 12);
  league_hash_map_destroy(map);
  OK(league_hash_map_create(dev, LEAGUE_INT32, LEAGUE_FLOAT, 10, &map));
  REFUSED(league_hash_map_insert(map, LEAGUE_ADD, 1, keys, values, NULL), "is for integers");
  league_hash_map_destroy(map);
}

static void test_random(void) {
  static double got[4000];
  void* const x = put(got, sizeof got);
  double squares = 0;
  /* Philox's published first words for a counter and a key of zero are 6627e8d5 and e169c58d. */
  OK(league_fill_uniform(dev, LEAGUE_FLOAT, 1, x, 0, 1));
  HOLDS(x, float, 0xe169c5 / 16777216.0F);
  OK(league_fill_normal(dev, LEAGUE_DOUBLE, 4000, x, 7, 0));
  get(got, x, sizeof got);
  for (int i = 0; i < 4000; ++i) squares += got[i] * got[i];
  CHECK(fabs(squares / 4000 - 1) < 0.1);
}

static void test_threads(void) {
  int threads = 0;
#pragma omp parallel num_threads(4) reduction(+ : threads)
  {
    char wanted[32];
    int32_t total = 0;
    const int me = omp_get_thread_num();
    snprintf(wanted, sizeof wanted, "type is %d,", 100 + me);
    CHECK(league_sort(dev, 100 + me, 0, NULL, 0) == LEAGUE_ARGUMENT_ERROR);
    OK(league_reduce(dev, LEAGUE_INT32, LEAGUE_SUM, 2, PUT(int32_t, me, 10), &total));
#pragma omp barrier
    CHECK(total == me + 10 && strstr(league_last_error(), wanted) != NULL);
    ++threads;
  }
  CHECK(threads == 4);
}

int main(void) {
  int count = 0;
  CHECK(*league_last_error() == '\0');
  OK(league_device_count(&count));
  OK(league_preferred_device(&dev));
  CHECK(count > 0 && dev == 0);
  for (; dev >= LEAGUE_HOST; --dev) {
    test_memory();
    test_transpositions();
    test_gemm();
    test_batches();
    test_dense_solvers();
    test_spmv();
    test_cg();
    test_sparse_solvers();
    test_moves();
    test_sort();
    test_scans();
    test_attention();
    test_attention_gradients();
    test_kmeans();
    test_hash_map();
    test_random();
    test_threads();
  }
  return 0;
}
