/* league for C99 and later: link league::c, or use pkg-config's league-c. league.f90 declares the same for Fortran.
 *
 * A call takes a device, and addresses in that device's memory, and has finished when it returns. Arrays are
 * contiguous unless a stride is given, and strides count elements. Structs, results and callbacks are on the host.
 * Each call's contract is that of the C++ operation of the same name. Any number of threads may call at once. */
#ifndef LEAGUE_C_LEAGUE_H
#define LEAGUE_C_LEAGUE_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef int league_status;
enum {
  LEAGUE_SUCCESS = 0,
  LEAGUE_ARGUMENT_ERROR = 1, /* no output but league_spmv's was touched; a new handle or address is null */
  LEAGUE_MEMORY_ERROR = 2,   /* the inputs are whole */
  LEAGUE_DEVICE_ERROR = 3,
  LEAGUE_OTHER_ERROR = 4
};

/* The message of this thread's latest failure, or "". It holds until the thread's next failure. */
const char* league_last_error(void);

/* ---- Types of elements ---- */

typedef int league_type;
enum {
  LEAGUE_INT32 = 1,
  LEAGUE_UINT32 = 2,
  LEAGUE_INT64 = 3,
  LEAGUE_UINT64 = 4,
  LEAGUE_FLOAT = 5,
  LEAGUE_DOUBLE = 6,
  LEAGUE_COMPLEX_FLOAT = 7,
  LEAGUE_COMPLEX_DOUBLE = 8,
  LEAGUE_HALF = 9,
  LEAGUE_BFLOAT16 = 10
};

/* ---- Devices and memory ---- */

/* A device is this, or a device number of the OpenMP runtime that the library was built with. */
enum { LEAGUE_HOST = -1 };

league_status league_device_count(int* count);

/* OpenMP's default device if there is any device, else LEAGUE_HOST. */
league_status league_preferred_device(int* device);

/* Writes at most `size` characters, of which the last is a null. */
league_status league_device_name(int device, char* name, size_t size);

/* Aligned to 64 bytes, and not initialised. No bytes give a null address, which league_free ignores. */
league_status league_allocate(int device, size_t bytes, void** address);
league_status league_free(int device, void* address);

/* league_allocate, and a copy from the host. */
league_status league_to_device(int device, const void* from, size_t bytes, void** address);

/* The ranges may overlap. */
league_status league_copy(int from_device, const void* from, int to_device, void* to, size_t bytes);

league_status league_release_scratch(int device);

/* ---- Dense products ----
 * After the device come BLAS's arguments: matrices are column-major, and a trans is 'N', 'T' or 'C' in either case. A
 * complex alpha or beta is the host address of its two parts. */

league_status league_sgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                           const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c, int64_t ldc);
league_status league_dgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                           const double* a, int64_t lda, const double* b, int64_t ldb, double beta, double* c,
                           int64_t ldc);
league_status league_cgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                           const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta, void* c,
                           int64_t ldc);
league_status league_zgemm(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                           const void* a, int64_t lda, const void* b, int64_t ldb, const void* beta, void* c,
                           int64_t ldc);

/* `count` products in one launch. Each matrix starts a stride after the last; with 0, one a or b serves all. */
league_status league_sgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, float alpha,
                                   const float* a, int64_t lda, int64_t stride_a, const float* b, int64_t ldb,
                                   int64_t stride_b, float beta, float* c, int64_t ldc, int64_t stride_c,
                                   int64_t count);
league_status league_dgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k, double alpha,
                                   const double* a, int64_t lda, int64_t stride_a, const double* b, int64_t ldb,
                                   int64_t stride_b, double beta, double* c, int64_t ldc, int64_t stride_c,
                                   int64_t count);
league_status league_cgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                   const void* alpha, const void* a, int64_t lda, int64_t stride_a, const void* b,
                                   int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                   int64_t stride_c, int64_t count);
league_status league_zgemm_batched(int device, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                   const void* alpha, const void* a, int64_t lda, int64_t stride_a, const void* b,
                                   int64_t ldb, int64_t stride_b, const void* beta, void* c, int64_t ldc,
                                   int64_t stride_c, int64_t count);

/* a and b are LEAGUE_HALF or LEAGUE_BFLOAT16. c has their type, or LEAGUE_FLOAT. */
league_status league_gemm16_batched(int device, league_type ab_type, league_type c_type, char transa, char transb,
                                    int64_t m, int64_t n, int64_t k, float alpha, const void* a, int64_t lda,
                                    int64_t stride_a, const void* b, int64_t ldb, int64_t stride_b, float beta, void* c,
                                    int64_t ldc, int64_t stride_c, int64_t count);

/* ---- Sparse products ---- */

/* A borrowed matrix in compressed rows. Vectors have the type of its values. */
typedef struct league_csr {
  int device;
  league_type value_type; /* float, double, or complex of either */
  league_type index_type; /* of offsets and columns: LEAGUE_INT32 or LEAGUE_INT64 */
  int base;               /* 0 or 1 */
  int64_t rows;
  int64_t cols;
  int64_t nonzeros;
  const void* offsets;
  const void* columns;
  const void* values;
} league_csr;

/* y = alpha a x + beta y. A bad offset or column is an argument error, after which y may be partly written. */
league_status league_spmv(double alpha, const league_csr* a, const void* x, double beta, void* y);

/* It borrows the matrix's arrays, and stands for the matrix, or with 'T' or 'C' for its (conjugate) transpose. It
 * follows the values as they change. One from _create_copy multiplies by a copy of them, which only _update_values
 * renews; that is faster for a transpose, and for dense blocks. */
typedef struct league_spmv_plan league_spmv_plan;

league_status league_spmv_plan_create(char trans, const league_csr* a, league_spmv_plan** plan);
league_status league_spmv_plan_create_copy(char trans, const league_csr* a, league_spmv_plan** plan);
league_status league_spmv_plan_multiply(double alpha, const league_spmv_plan* plan, const void* x, double beta,
                                        void* y);
league_status league_spmv_plan_update_values(league_spmv_plan* plan);
void league_spmv_plan_destroy(league_spmv_plan* plan);

/* ---- Conjugate gradients ---- */

/* Sets y from x, which are on the solver's device. Anything but 0 ends the solver with LEAGUE_OTHER_ERROR. */
typedef int (*league_operator)(void* context, const void* x, void* y);

/* Start from league_cg_defaults(). A callback may be null. */
typedef struct league_cg_options {
  double tolerance;
  int64_t max_iterations;
  int jacobi;    /* precondition with the matrix's diagonal */
  void* context; /* given to each callback */
  league_operator precondition;
  int (*progress)(void* context, int64_t iterations, double relative_residual); /* 0 stops the solver */
  void (*global_sum)(void* context, double* values, int count);
} league_cg_options;

enum {
  LEAGUE_CG_CONVERGED = 0,
  LEAGUE_CG_ITERATION_LIMIT = 1,
  LEAGUE_CG_STAGNATION = 2,
  LEAGUE_CG_NOT_POSITIVE_DEFINITE = 3,
  LEAGUE_CG_NOT_FINITE = 4,
  LEAGUE_CG_CALLBACK = 5,
  LEAGUE_CG_NOT_SYMMETRIC = 6
};

typedef struct league_cg_result {
  int64_t iterations;
  double relative_residual;
  int converged;
  int stop; /* a LEAGUE_CG_ constant */
} league_cg_result;

league_cg_options league_cg_defaults(void);

/* Solves a x = b from the x given. Failing to converge is no error: read the result. Null options are the defaults. */
league_status league_cg(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                        league_cg_result* result);
league_status league_cg_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                 const league_cg_options* options, league_cg_result* result);

/* ---- Sorts, scans and reductions ----
 * Of 32- and 64-bit integers, float and double. */

/* Stable, and in place. */
league_status league_sort(int device, league_type type, int64_t n, void* keys, int descending);
league_status league_sort_pairs(int device, league_type key_type, league_type value_type, int64_t n, void* keys,
                                void* values, int descending);

/* league_reduce refuses a sum that 32-bit integers cannot hold; other integer sums wrap. The least and the greatest
 * are by the sort's order, in which NaN is the greatest. So for floats the identity of LEAGUE_MIN is NaN, and that of
 * LEAGUE_MAX is minus infinity. */
typedef int league_operation;
enum { LEAGUE_SUM = 1, LEAGUE_MIN = 2, LEAGUE_MAX = 3 };

/* `init` and `result` are one element on the host. A null init is the operation's identity. `out` may be `in`. */
league_status league_reduce(int device, league_type type, league_operation operation, int64_t n, const void* in,
                            void* result);
league_status league_inclusive_scan(int device, league_type type, league_operation operation, int64_t n, const void* in,
                                    void* out);
league_status league_exclusive_scan(int device, league_type type, league_operation operation, int64_t n, const void* in,
                                    void* out, const void* init);

/* ---- Attention ---- */

typedef struct league_attention_shape {
  int64_t batch;
  int64_t heads;
  int64_t key_heads;
  int64_t queries;
  int64_t keys;
  int64_t dim;
  int64_t value_dim;
} league_attention_shape;

enum { LEAGUE_CAUSAL_NONE = 0, LEAGUE_CAUSAL_TOP_LEFT = 1, LEAGUE_CAUSAL_BOTTOM_RIGHT = 2 };

/* Start from league_attention_defaults(). */
typedef struct league_attention_options {
  float scale;                /* 0 for 1 / sqrt(dim) */
  int causal;                 /* a LEAGUE_CAUSAL_ constant */
  int length_before_heads;    /* the operands are [batch][length][heads][dim], not [batch][heads][length][dim] */
  int64_t window_left;        /* -1 for no limit */
  int64_t window_right;       /* likewise */
  const int32_t* key_lengths; /* null, or on the device: one for each batch item */
  void* log_sum_exp;          /* null, or on the device: [batch][heads][queries] floats, or doubles for double */
} league_attention_options;

league_attention_options league_attention_defaults(void);

/* The type is half, bfloat16, float or double. */
league_status league_attention(int device, league_type type, const league_attention_shape* shape, const void* q,
                               const void* k, const void* v, void* out, const league_attention_options* options);

/* ---- k-means ---- */

/* Borrowed points. Centroids are [k][dim], of float, or of double for double points; weights have that type too. */
typedef struct league_points {
  int device;
  league_type type; /* half, bfloat16, float or double */
  int64_t count;
  int64_t dim;
  int64_t point_stride;
  int64_t coordinate_stride;
  const void* data;
} league_points;

enum { LEAGUE_INIT_PLUS_PLUS = 0, LEAGUE_INIT_RANDOM = 1, LEAGUE_INIT_GIVEN = 2 };

/* Start from league_kmeans_defaults(). */
typedef struct league_kmeans_options {
  int init; /* a LEAGUE_INIT_ constant */
  int max_iterations;
  double tolerance;
  uint64_t seed;
  int restarts;
  int cosine;          /* in place of the squared Euclidean distance */
  const void* weights; /* null, or on the device: one for each point */
} league_kmeans_options;

typedef struct league_kmeans_result {
  double inertia;
  int iterations;
  int converged;
  int64_t clusters_used;
} league_kmeans_result;

league_kmeans_options league_kmeans_defaults(void);

/* Labels count from 0. */
league_status league_kmeans(const league_points* points, int64_t k, void* centroids, int32_t* labels,
                            const league_kmeans_options* options, league_kmeans_result* result);
league_status league_kmeans_assign(const league_points* points, int64_t k, const void* centroids, int32_t* labels,
                                   const league_kmeans_options* options);

/* ---- Hash maps ----
 * Keys are 32- or 64-bit integers. Values are those, float or double. A call that changes a map needs it to itself.
 * Each count, and `found`, may be null. */

typedef struct league_hash_map league_hash_map;

league_status league_hash_map_create(int device, league_type key_type, league_type value_type, int64_t expected_keys,
                                     league_hash_map** map);
void league_hash_map_destroy(league_hash_map* map);

/* What an insert does with a key that is present, or comes again in the call. Only integers can be added. */
enum { LEAGUE_KEEP = 0, LEAGUE_ASSIGN = 1, LEAGUE_ADD = 2 };

league_status league_hash_map_insert(league_hash_map* map, int rule, int64_t n, const void* keys, const void* values,
                                     int64_t* new_keys);

/* An absent key's value is left as it was. `found` gets 1 or 0 for each key. */
league_status league_hash_map_find(const league_hash_map* map, int64_t n, const void* keys, void* values,
                                   uint8_t* found, int64_t* hits);
league_status league_hash_map_erase(league_hash_map* map, int64_t n, const void* keys, int64_t* erased);
league_status league_hash_map_size(const league_hash_map* map, int64_t* size);

/* Copies the entries, in no set order, to arrays of `room` elements. */
league_status league_hash_map_retrieve_all(const league_hash_map* map, int64_t room, void* keys, void* values);

/* ---- Random fills ----
 * Of half, bfloat16, float or double. Element i is draw offset + i of the seed. */

league_status league_fill_uniform(int device, league_type type, int64_t n, void* out, uint64_t seed, uint64_t offset);
league_status league_fill_normal(int device, league_type type, int64_t n, void* out, uint64_t seed, uint64_t offset);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
