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
  LEAGUE_ARGUMENT_ERROR = 1, /* a new handle or address is null. Only bad data on a device leaves an output written */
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

/* ---- Batches ----
 * Of float, double, or complex of either. A single matrix is a batch of one. */

/* Column-major matrices, or vectors. Set `data` or `pointers`, and the same one in every batch of a call. */
typedef struct league_batch {
  void* data;            /* the first item. An input is not written */
  void* const* pointers; /* on the device: each item's address */
  int64_t ld;            /* the distance between a matrix's columns, or between a vector's elements */
  int64_t stride;        /* between the items of `data`; with 0, one input serves all */
} league_batch;

/* An alpha or a beta: re + i im for every item, unless `each` is set. */
typedef struct league_scalars {
  double re;
  double im;
  const void* each; /* null, or on the device: one for each item, of the batch's type */
} league_scalars;

league_status league_batch_gemm(int device, league_type type, char transa, char transb, int64_t m, int64_t n, int64_t k,
                                const league_scalars* alpha, const league_batch* a, const league_batch* b,
                                const league_scalars* beta, const league_batch* c, int64_t count);

/* As in BLAS, a is m by n before `trans`. */
league_status league_batch_gemv(int device, league_type type, char trans, int64_t m, int64_t n,
                                const league_scalars* alpha, const league_batch* a, const league_batch* x,
                                const league_scalars* beta, const league_batch* y, int64_t count);

/* a += alpha x y', where `trans` is 'T' or 'C'. */
league_status league_batch_ger(int device, league_type type, char trans, int64_t m, int64_t n,
                               const league_scalars* alpha, const league_batch* x, const league_batch* y,
                               const league_batch* a, int64_t count);

/* Of m by n matrices; vectors are 1 by n. Here one batch may have `data` and the other `pointers`. */
league_status league_batch_copy(int device, league_type type, int64_t m, int64_t n, const league_batch* from,
                                const league_batch* to, int64_t count);

/* y = alpha x + beta y, for one pair of vectors. alpha and beta are host addresses of that type. */
league_status league_axpby(int device, league_type type, int64_t n, const void* alpha, const void* x, const void* beta,
                           void* y);

/* ---- Dense solvers ----
 * For batches of n by n matrices. `pivots` counts from 0, and is [count][n], or [n] where one `lu` serves all. `status`
 * is null, or on the device with a number for each item: 0, k + 1 if the diagonal's element k is zero, or -(k + 1) if
 * it is not finite. Without it such an item is an argument error, after all items have been computed. */

league_status league_lu_factor(int device, league_type type, int64_t n, const league_batch* a, int32_t* pivots,
                               int32_t* status, int64_t count);

/* b has `nrhs` columns, and becomes the solution. */
league_status league_lu_solve(int device, league_type type, int64_t n, int64_t nrhs, const league_batch* lu,
                              const int32_t* pivots, const league_batch* b, int32_t* status, int64_t count);

/* `upper` names the triangle that is stored, before `trans`. */
league_status league_solve_triangular(int device, league_type type, int upper, char trans, int unit_diagonal, int64_t n,
                                      int64_t nrhs, const league_batch* a, const league_batch* b, int32_t* status,
                                      int64_t count);

/* a is the matrix itself, not its factors. `out` may be a. */
league_status league_invert(int device, league_type type, int64_t n, const league_batch* a, const league_batch* out,
                            int32_t* status, int64_t count);

/* `out` is on the device, and gets two doubles for each item: log |det|, and the determinant's argument. */
league_status league_log_determinant(int device, league_type type, int64_t n, const league_batch* lu,
                                     const int32_t* pivots, void* out, int32_t* status, int64_t count);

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

/* Owns the arrays of a product. */
typedef struct league_matrix league_matrix;

/* Sets c to a b, with rising columns and b's base. a and b have the same types. c holds until `owner` is destroyed. */
league_status league_spgemm(const league_csr* a, const league_csr* b, league_csr* c, league_matrix** owner);
void league_matrix_destroy(league_matrix* owner);

/* ---- Sparse triangular solves and preconditioners ----
 * Each borrows the matrix's arrays. A plan and Gauss-Seidel follow its values; ILU(0) needs _update_values. */

typedef struct league_triangular_plan league_triangular_plan;

league_status league_triangular_plan_create(const league_csr* a, int upper, int unit_diagonal,
                                            league_triangular_plan** plan);

/* x may be b. */
league_status league_triangular_plan_solve(const league_triangular_plan* plan, const void* b, void* x);
void league_triangular_plan_destroy(league_triangular_plan* plan);

typedef struct league_preconditioner league_preconditioner;

league_status league_ilu0(const league_csr* a, league_preconditioner** m);
league_status league_symmetric_gauss_seidel(const league_csr* a, league_preconditioner** m);
league_status league_preconditioner_apply(const league_preconditioner* m, const void* r, void* z);
league_status league_preconditioner_update_values(league_preconditioner* m);
void league_preconditioner_destroy(league_preconditioner* m);

/* Of ILU(0) alone: L below the diagonal, and U from it on. They hold until m is destroyed. */
league_status league_preconditioner_factors(const league_preconditioner* m, league_csr* factors);

/* Of Gauss-Seidel alone: both sweeps on a x = b, from the x given. */
league_status league_preconditioner_smooth(const league_preconditioner* m, const void* b, void* x);

/* ---- Iterative solvers ----
 * gmres and bicgstab take the options and the result of conjugate gradients. */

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
  const league_preconditioner* preconditioner; /* in place of `jacobi` or `precondition` */
  int64_t restart;                             /* for gmres */
} league_cg_options;

enum {
  LEAGUE_CG_CONVERGED = 0,
  LEAGUE_CG_ITERATION_LIMIT = 1,
  LEAGUE_CG_STAGNATION = 2,
  LEAGUE_CG_NOT_POSITIVE_DEFINITE = 3,
  LEAGUE_CG_NOT_FINITE = 4,
  LEAGUE_CG_CALLBACK = 5,
  LEAGUE_CG_NOT_SYMMETRIC = 6,
  LEAGUE_CG_BREAKDOWN = 7
};

typedef struct league_cg_result {
  int64_t iterations;
  double relative_residual;
  int converged;
  int stop;    /* a LEAGUE_CG_ constant */
  int64_t row; /* from 0: the first at which Jacobi's diagonal, b or b - a x stopped the solver; or -1 */
} league_cg_result;

league_cg_options league_cg_defaults(void);

/* Solves a x = b from the x given. Failing to converge is no error: read the result. Null options are the defaults. */
league_status league_cg(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                        league_cg_result* result);
league_status league_cg_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                 const league_cg_options* options, league_cg_result* result);
league_status league_gmres(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                           league_cg_result* result);
league_status league_gmres_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                    const league_cg_options* options, league_cg_result* result);
league_status league_bicgstab(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                              league_cg_result* result);
league_status league_bicgstab_operator(int device, league_type type, int64_t n, league_operator a, const void* b,
                                       void* x, const league_cg_options* options, league_cg_result* result);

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

/* The scans start afresh in each run of equal keys, which are integers. Null keys are one run. With `backward` they go
 * from the last element to the first. */
league_status league_inclusive_scan_by_key(int device, league_type key_type, league_type type,
                                           league_operation operation, int64_t n, const void* keys, const void* in,
                                           void* out, int backward);
league_status league_exclusive_scan_by_key(int device, league_type key_type, league_type type,
                                           league_operation operation, int64_t n, const void* keys, const void* in,
                                           void* out, const void* init, int backward);

/* Of m and n sorted keys, with a's before equal ones of b. An element that is out of order is an argument error. */
league_status league_merge(int device, league_type type, int64_t m, const void* a, int64_t n, const void* b, void* out,
                           int descending);
league_status league_merge_pairs(int device, league_type key_type, league_type value_type, int64_t m,
                                 const void* a_keys, const void* a_values, int64_t n, const void* b_keys,
                                 const void* b_values, void* keys, void* values, int descending);

/* to[indices[i]] = from[i] wherever stencil[i] is not 0. Indices are LEAGUE_INT32 or LEAGUE_INT64, and count from 0. */
league_status league_scatter_if(int device, league_type type, league_type index_type, int64_t n, const void* from,
                                const void* indices, const uint8_t* stencil, int64_t to_size, void* to);

/* `out` shares no element with `in`. */
league_status league_reverse(int device, league_type type, int64_t n, const void* in, void* out);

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
  const void* mask;           /* null, or on the device: bytes that are not 0 where a key is seen */
  int mask_adds;              /* the mask is instead added to the scores, and has the type of log_sum_exp */
  int64_t mask_strides[4];    /* by batch item, head, query and key; 0 where it is the same for all */
} league_attention_options;

league_attention_options league_attention_defaults(void);

/* The type is half, bfloat16, float or double. */
league_status league_attention(int device, league_type type, const league_attention_shape* shape, const void* q,
                               const void* k, const void* v, void* out, const league_attention_options* options);

/* Overwrites dq, dk and dv. The other arguments are those of the call that wrote `out` and options->log_sum_exp. */
league_status league_attention_backward(int device, league_type type, const league_attention_shape* shape,
                                        const void* q, const void* k, const void* v, const void* out, const void* d_out,
                                        void* dq, void* dk, void* dv, const league_attention_options* options);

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
