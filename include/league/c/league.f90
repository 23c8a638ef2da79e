! league for Fortran 2018: link league::fortran, or compile this file with your own. league.h has the contracts.
!
! Pass an array itself: one on the host for LEAGUE_HOST, and for a device one from use_device_addr, or one that
! c_f_pointer has made of league_allocate's address. It must be contiguous, or the compiler would copy it on the host.
! An argument that may be null in C is optional. Plans, preconditioners and maps are type(c_ptr).
module league
  use, intrinsic :: iso_c_binding
  implicit none

  ! The kind of every size and stride.
  integer, parameter :: league_index = c_int64_t

  integer(c_int), parameter :: LEAGUE_SUCCESS = 0, LEAGUE_ARGUMENT_ERROR = 1, LEAGUE_MEMORY_ERROR = 2, &
      LEAGUE_DEVICE_ERROR = 3, LEAGUE_OTHER_ERROR = 4
  integer(c_int), parameter :: LEAGUE_INT32 = 1, LEAGUE_UINT32 = 2, LEAGUE_INT64 = 3, LEAGUE_UINT64 = 4, &
      LEAGUE_FLOAT = 5, LEAGUE_DOUBLE = 6, LEAGUE_COMPLEX_FLOAT = 7, LEAGUE_COMPLEX_DOUBLE = 8, LEAGUE_HALF = 9, &
      LEAGUE_BFLOAT16 = 10
  integer(c_int), parameter :: LEAGUE_HOST = -1
  integer(c_int), parameter :: LEAGUE_CG_CONVERGED = 0, LEAGUE_CG_ITERATION_LIMIT = 1, LEAGUE_CG_STAGNATION = 2, &
      LEAGUE_CG_NOT_POSITIVE_DEFINITE = 3, LEAGUE_CG_NOT_FINITE = 4, LEAGUE_CG_CALLBACK = 5, &
      LEAGUE_CG_NOT_SYMMETRIC = 6, LEAGUE_CG_BREAKDOWN = 7
  integer(c_int), parameter :: LEAGUE_SUM = 1, LEAGUE_MIN = 2, LEAGUE_MAX = 3
  integer(c_int), parameter :: LEAGUE_CAUSAL_NONE = 0, LEAGUE_CAUSAL_TOP_LEFT = 1, LEAGUE_CAUSAL_BOTTOM_RIGHT = 2
  integer(c_int), parameter :: LEAGUE_INIT_PLUS_PLUS = 0, LEAGUE_INIT_RANDOM = 1, LEAGUE_INIT_GIVEN = 2
  integer(c_int), parameter :: LEAGUE_KEEP = 0, LEAGUE_ASSIGN = 1, LEAGUE_ADD = 2

  type, bind(c) :: league_batch
    type(c_ptr) :: data = c_null_ptr, pointers = c_null_ptr
    integer(c_int64_t) :: ld, stride = 0
  end type

  type, bind(c) :: league_scalars
    real(c_double) :: re = 0, im = 0
    type(c_ptr) :: each = c_null_ptr
  end type

  type, bind(c) :: league_csr
    integer(c_int) :: device, value_type, index_type, base
    integer(c_int64_t) :: rows, cols, nonzeros
    type(c_ptr) :: offsets, columns, values
  end type

  type, bind(c) :: league_cg_options
    real(c_double) :: tolerance
    integer(c_int64_t) :: max_iterations
    integer(c_int) :: jacobi
    type(c_ptr) :: context
    type(c_funptr) :: precondition, progress, global_sum
    type(c_ptr) :: preconditioner = c_null_ptr
    integer(c_int64_t) :: restart = 30
  end type

  type, bind(c) :: league_cg_result
    integer(c_int64_t) :: iterations
    real(c_double) :: relative_residual
    integer(c_int) :: converged, stop
    integer(c_int64_t) :: row = -1
  end type

  type, bind(c) :: league_attention_shape
    integer(c_int64_t) :: batch, heads, key_heads, queries, keys, dim, value_dim
  end type

  type, bind(c) :: league_attention_options
    real(c_float) :: scale
    integer(c_int) :: causal, length_before_heads
    integer(c_int64_t) :: window_left, window_right
    type(c_ptr) :: key_lengths, log_sum_exp
    type(c_ptr) :: mask = c_null_ptr
    integer(c_int) :: mask_adds = 0
    integer(c_int64_t) :: mask_strides(4) = 0
  end type

  type, bind(c) :: league_points
    integer(c_int) :: device, type
    integer(c_int64_t) :: count, dim, point_stride, coordinate_stride
    type(c_ptr) :: data
  end type

  type, bind(c) :: league_kmeans_options
    integer(c_int) :: init, max_iterations
    real(c_double) :: tolerance
    integer(c_int64_t) :: seed
    integer(c_int) :: restarts, cosine
    type(c_ptr) :: weights
  end type

  type, bind(c) :: league_kmeans_result
    real(c_double) :: inertia
    integer(c_int) :: iterations, converged
    integer(c_int64_t) :: clusters_used
  end type

  interface
    integer(c_int) function league_device_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function league_preferred_device(device) bind(c)
      import
      integer(c_int), intent(out) :: device
    end function

    integer(c_int) function league_allocate(device, bytes, address) bind(c)
      import
      integer(c_int), value :: device
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: address
    end function

    integer(c_int) function league_free(device, address) bind(c)
      import
      integer(c_int), value :: device
      type(c_ptr), value :: address
    end function

    integer(c_int) function league_to_device(device, from, bytes, address) bind(c)
      import
      integer(c_int), value :: device
      type(*), intent(in) :: from(*)
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: address
    end function

    integer(c_int) function league_copy(from_device, from, to_device, to, bytes) bind(c)
      import
      integer(c_int), value :: from_device, to_device
      type(*), intent(in) :: from(*)
      type(*), intent(inout) :: to(*)
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function league_release_scratch(device) bind(c)
      import
      integer(c_int), value :: device
    end function

    integer(c_int) function league_sgemm(device, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
      real(c_float), value :: alpha, beta
      real(c_float), intent(in) :: a(*), b(*)
      real(c_float), intent(inout) :: c(*)
    end function

    integer(c_int) function league_dgemm(device, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
      real(c_double), value :: alpha, beta
      real(c_double), intent(in) :: a(*), b(*)
      real(c_double), intent(inout) :: c(*)
    end function

    integer(c_int) function league_cgemm(device, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
      complex(c_float), intent(in) :: alpha, a(*), b(*), beta
      complex(c_float), intent(inout) :: c(*)
    end function

    integer(c_int) function league_zgemm(device, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
      complex(c_double), intent(in) :: alpha, a(*), b(*), beta
      complex(c_double), intent(inout) :: c(*)
    end function

    integer(c_int) function league_sgemm_batched(device, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, &
        stride_b, beta, c, ldc, stride_c, count) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
      real(c_float), value :: alpha, beta
      real(c_float), intent(in) :: a(*), b(*)
      real(c_float), intent(inout) :: c(*)
    end function

    integer(c_int) function league_dgemm_batched(device, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, &
        stride_b, beta, c, ldc, stride_c, count) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
      real(c_double), value :: alpha, beta
      real(c_double), intent(in) :: a(*), b(*)
      real(c_double), intent(inout) :: c(*)
    end function

    integer(c_int) function league_cgemm_batched(device, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, &
        stride_b, beta, c, ldc, stride_c, count) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
      complex(c_float), intent(in) :: alpha, a(*), b(*), beta
      complex(c_float), intent(inout) :: c(*)
    end function

    integer(c_int) function league_zgemm_batched(device, transa, transb, m, n, k, alpha, a, lda, stride_a, b, ldb, &
        stride_b, beta, c, ldc, stride_c, count) bind(c)
      import
      integer(c_int), value :: device
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
      complex(c_double), intent(in) :: alpha, a(*), b(*), beta
      complex(c_double), intent(inout) :: c(*)
    end function

    integer(c_int) function league_gemm16_batched(device, ab_type, c_type, transa, transb, m, n, k, alpha, a, lda, &
        stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, count) bind(c)
      import
      integer(c_int), value :: device, ab_type, c_type
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
      real(c_float), value :: alpha, beta
      type(*), intent(in) :: a(*), b(*)
      type(*), intent(inout) :: c(*)
    end function

    integer(c_int) function league_batch_gemm(device, type, transa, transb, m, n, k, alpha, a, b, beta, c, count) &
        bind(c)
      import
      integer(c_int), value :: device, type
      character(kind=c_char), value :: transa, transb
      integer(c_int64_t), value :: m, n, k, count
      type(league_scalars), intent(in) :: alpha, beta
      type(league_batch), intent(in) :: a, b, c
    end function

    integer(c_int) function league_batch_gemv(device, type, trans, m, n, alpha, a, x, beta, y, count) bind(c)
      import
      integer(c_int), value :: device, type
      character(kind=c_char), value :: trans
      integer(c_int64_t), value :: m, n, count
      type(league_scalars), intent(in) :: alpha, beta
      type(league_batch), intent(in) :: a, x, y
    end function

    integer(c_int) function league_batch_ger(device, type, trans, m, n, alpha, x, y, a, count) bind(c)
      import
      integer(c_int), value :: device, type
      character(kind=c_char), value :: trans
      integer(c_int64_t), value :: m, n, count
      type(league_scalars), intent(in) :: alpha
      type(league_batch), intent(in) :: x, y, a
    end function

    integer(c_int) function league_batch_copy(device, type, m, n, from, to, count) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: m, n, count
      type(league_batch), intent(in) :: from, to
    end function

    integer(c_int) function league_axpby(device, type, n, alpha, x, beta, y) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n
      type(*), intent(in) :: alpha, x(*), beta
      type(*), intent(inout) :: y(*)
    end function

    integer(c_int) function league_lu_factor(device, type, n, a, pivots, status, count) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, count
      type(league_batch), intent(in) :: a
      integer(c_int32_t), intent(inout) :: pivots(*)
      integer(c_int32_t), intent(inout), optional :: status(*)
    end function

    integer(c_int) function league_lu_solve(device, type, n, nrhs, lu, pivots, b, status, count) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, nrhs, count
      type(league_batch), intent(in) :: lu, b
      integer(c_int32_t), intent(in) :: pivots(*)
      integer(c_int32_t), intent(inout), optional :: status(*)
    end function

    integer(c_int) function league_solve_triangular(device, type, upper, trans, unit_diagonal, n, nrhs, a, b, &
        status, count) bind(c)
      import
      integer(c_int), value :: device, type, upper, unit_diagonal
      character(kind=c_char), value :: trans
      integer(c_int64_t), value :: n, nrhs, count
      type(league_batch), intent(in) :: a, b
      integer(c_int32_t), intent(inout), optional :: status(*)
    end function

    integer(c_int) function league_invert(device, type, n, a, out, status, count) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, count
      type(league_batch), intent(in) :: a, out
      integer(c_int32_t), intent(inout), optional :: status(*)
    end function

    integer(c_int) function league_log_determinant(device, type, n, lu, pivots, out, status, count) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, count
      type(league_batch), intent(in) :: lu
      integer(c_int32_t), intent(in) :: pivots(*)
      type(*), intent(inout) :: out(*)
      integer(c_int32_t), intent(inout), optional :: status(*)
    end function

    integer(c_int) function league_spmv(alpha, a, x, beta, y) bind(c)
      import
      real(c_double), value :: alpha, beta
      type(league_csr), intent(in) :: a
      type(*), intent(in) :: x(*)
      type(*), intent(inout) :: y(*)
    end function

    integer(c_int) function league_spmv_plan_create(trans, a, plan) bind(c)
      import
      character(kind=c_char), value :: trans
      type(league_csr), intent(in) :: a
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function league_spmv_plan_create_copy(trans, a, plan) bind(c)
      import
      character(kind=c_char), value :: trans
      type(league_csr), intent(in) :: a
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function league_spmv_plan_multiply(alpha, plan, x, beta, y) bind(c)
      import
      real(c_double), value :: alpha, beta
      type(c_ptr), value :: plan
      type(*), intent(in) :: x(*)
      type(*), intent(inout) :: y(*)
    end function

    integer(c_int) function league_spmv_plan_update_values(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function

    subroutine league_spmv_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function league_spgemm(a, b, c, owner) bind(c)
      import
      type(league_csr), intent(in) :: a, b
      type(league_csr), intent(out) :: c
      type(c_ptr), intent(out) :: owner
    end function

    subroutine league_matrix_destroy(owner) bind(c)
      import
      type(c_ptr), value :: owner
    end subroutine

    integer(c_int) function league_triangular_plan_create(a, upper, unit_diagonal, plan) bind(c)
      import
      type(league_csr), intent(in) :: a
      integer(c_int), value :: upper, unit_diagonal
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int) function league_triangular_plan_solve(plan, b, x) bind(c)
      import
      type(c_ptr), value :: plan
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
    end function

    subroutine league_triangular_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function league_ilu0(a, m) bind(c)
      import
      type(league_csr), intent(in) :: a
      type(c_ptr), intent(out) :: m
    end function

    integer(c_int) function league_symmetric_gauss_seidel(a, m) bind(c)
      import
      type(league_csr), intent(in) :: a
      type(c_ptr), intent(out) :: m
    end function

    integer(c_int) function league_preconditioner_apply(m, r, z) bind(c)
      import
      type(c_ptr), value :: m
      type(*), intent(in) :: r(*)
      type(*), intent(inout) :: z(*)
    end function

    integer(c_int) function league_preconditioner_update_values(m) bind(c)
      import
      type(c_ptr), value :: m
    end function

    subroutine league_preconditioner_destroy(m) bind(c)
      import
      type(c_ptr), value :: m
    end subroutine

    integer(c_int) function league_preconditioner_factors(m, factors) bind(c)
      import
      type(c_ptr), value :: m
      type(league_csr), intent(out) :: factors
    end function

    integer(c_int) function league_preconditioner_smooth(m, b, x) bind(c)
      import
      type(c_ptr), value :: m
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
    end function

    type(league_cg_options) function league_cg_defaults() bind(c)
      import
    end function

    integer(c_int) function league_cg(a, b, x, options, result) bind(c)
      import
      type(c_ptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_cg_operator(device, type, n, a, b, x, options, result) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n
      type(c_funptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_gmres(a, b, x, options, result) bind(c)
      import
      type(c_ptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_gmres_operator(device, type, n, a, b, x, options, result) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n
      type(c_funptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_bicgstab(a, b, x, options, result) bind(c)
      import
      type(c_ptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_bicgstab_operator(device, type, n, a, b, x, options, result) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n
      type(c_funptr), value :: a
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(league_cg_options), intent(in), optional :: options
      type(league_cg_result), intent(out) :: result
    end function

    integer(c_int) function league_sort(device, type, n, keys, descending) bind(c)
      import
      integer(c_int), value :: device, type, descending
      integer(c_int64_t), value :: n
      type(*), intent(inout) :: keys(*)
    end function

    integer(c_int) function league_sort_pairs(device, key_type, value_type, n, keys, values, descending) bind(c)
      import
      integer(c_int), value :: device, key_type, value_type, descending
      integer(c_int64_t), value :: n
      type(*), intent(inout) :: keys(*), values(*)
    end function

    integer(c_int) function league_reduce(device, type, operation, n, in, result) bind(c)
      import
      integer(c_int), value :: device, type, operation
      integer(c_int64_t), value :: n
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: result
    end function

    integer(c_int) function league_inclusive_scan(device, type, operation, n, in, out) bind(c)
      import
      integer(c_int), value :: device, type, operation
      integer(c_int64_t), value :: n
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: out(*)
    end function

    integer(c_int) function league_exclusive_scan(device, type, operation, n, in, out, init) bind(c)
      import
      integer(c_int), value :: device, type, operation
      integer(c_int64_t), value :: n
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: out(*)
      type(*), intent(in), optional :: init
    end function

    integer(c_int) function league_inclusive_scan_by_key(device, key_type, type, operation, n, keys, in, out, &
        backward) bind(c)
      import
      integer(c_int), value :: device, key_type, type, operation, backward
      integer(c_int64_t), value :: n
      type(*), intent(in), optional :: keys(*)
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: out(*)
    end function

    integer(c_int) function league_exclusive_scan_by_key(device, key_type, type, operation, n, keys, in, out, init, &
        backward) bind(c)
      import
      integer(c_int), value :: device, key_type, type, operation, backward
      integer(c_int64_t), value :: n
      type(*), intent(in), optional :: keys(*), init
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: out(*)
    end function

    integer(c_int) function league_merge(device, type, m, a, n, b, out, descending) bind(c)
      import
      integer(c_int), value :: device, type, descending
      integer(c_int64_t), value :: m, n
      type(*), intent(in) :: a(*), b(*)
      type(*), intent(inout) :: out(*)
    end function

    integer(c_int) function league_merge_pairs(device, key_type, value_type, m, a_keys, a_values, n, b_keys, &
        b_values, keys, values, descending) bind(c)
      import
      integer(c_int), value :: device, key_type, value_type, descending
      integer(c_int64_t), value :: m, n
      type(*), intent(in) :: a_keys(*), a_values(*), b_keys(*), b_values(*)
      type(*), intent(inout) :: keys(*), values(*)
    end function

    integer(c_int) function league_scatter_if(device, type, index_type, n, from, indices, stencil, to_size, to) &
        bind(c)
      import
      integer(c_int), value :: device, type, index_type
      integer(c_int64_t), value :: n, to_size
      type(*), intent(in) :: from(*), indices(*)
      integer(c_int8_t), intent(in) :: stencil(*)
      type(*), intent(inout) :: to(*)
    end function

    integer(c_int) function league_reverse(device, type, n, in, out) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n
      type(*), intent(in) :: in(*)
      type(*), intent(inout) :: out(*)
    end function

    type(league_attention_options) function league_attention_defaults() bind(c)
      import
    end function

    integer(c_int) function league_attention(device, type, shape, q, k, v, out, options) bind(c)
      import
      integer(c_int), value :: device, type
      type(league_attention_shape), intent(in) :: shape
      type(*), intent(in) :: q(*), k(*), v(*)
      type(*), intent(inout) :: out(*)
      type(league_attention_options), intent(in), optional :: options
    end function

    integer(c_int) function league_attention_backward(device, type, shape, q, k, v, out, d_out, dq, dk, dv, options) &
        bind(c)
      import
      integer(c_int), value :: device, type
      type(league_attention_shape), intent(in) :: shape
      type(*), intent(in) :: q(*), k(*), v(*), out(*), d_out(*)
      type(*), intent(inout) :: dq(*), dk(*), dv(*)
      type(league_attention_options), intent(in) :: options
    end function

    type(league_kmeans_options) function league_kmeans_defaults() bind(c)
      import
    end function

    integer(c_int) function league_kmeans(points, k, centroids, labels, options, result) bind(c)
      import
      type(league_points), intent(in) :: points
      integer(c_int64_t), value :: k
      type(*), intent(inout) :: centroids(*)
      integer(c_int32_t), intent(inout) :: labels(*)
      type(league_kmeans_options), intent(in), optional :: options
      type(league_kmeans_result), intent(out) :: result
    end function

    integer(c_int) function league_kmeans_assign(points, k, centroids, labels, options) bind(c)
      import
      type(league_points), intent(in) :: points
      integer(c_int64_t), value :: k
      type(*), intent(in) :: centroids(*)
      integer(c_int32_t), intent(inout) :: labels(*)
      type(league_kmeans_options), intent(in), optional :: options
    end function

    integer(c_int) function league_hash_map_create(device, key_type, value_type, expected_keys, map) bind(c)
      import
      integer(c_int), value :: device, key_type, value_type
      integer(c_int64_t), value :: expected_keys
      type(c_ptr), intent(out) :: map
    end function

    subroutine league_hash_map_destroy(map) bind(c)
      import
      type(c_ptr), value :: map
    end subroutine

    integer(c_int) function league_hash_map_insert(map, rule, n, keys, values, new_keys) bind(c)
      import
      type(c_ptr), value :: map
      integer(c_int), value :: rule
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*), values(*)
      integer(c_int64_t), intent(out), optional :: new_keys
    end function

    integer(c_int) function league_hash_map_find(map, n, keys, values, found, hits) bind(c)
      import
      type(c_ptr), value :: map
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      type(*), intent(inout) :: values(*)
      integer(c_int8_t), intent(inout), optional :: found(*)
      integer(c_int64_t), intent(out), optional :: hits
    end function

    integer(c_int) function league_hash_map_erase(map, n, keys, erased) bind(c)
      import
      type(c_ptr), value :: map
      integer(c_int64_t), value :: n
      type(*), intent(in) :: keys(*)
      integer(c_int64_t), intent(out), optional :: erased
    end function

    integer(c_int) function league_hash_map_size(map, size) bind(c)
      import
      type(c_ptr), value :: map
      integer(c_int64_t), intent(out) :: size
    end function

    integer(c_int) function league_hash_map_retrieve_all(map, room, keys, values) bind(c)
      import
      type(c_ptr), value :: map
      integer(c_int64_t), value :: room
      type(*), intent(inout) :: keys(*), values(*)
    end function

    integer(c_int) function league_fill_uniform(device, type, n, out, seed, offset) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, seed, offset
      type(*), intent(inout) :: out(*)
    end function

    integer(c_int) function league_fill_normal(device, type, n, out, seed, offset) bind(c)
      import
      integer(c_int), value :: device, type
      integer(c_int64_t), value :: n, seed, offset
      type(*), intent(inout) :: out(*)
    end function
  end interface

contains

  function league_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function c_last_error() bind(c, name='league_last_error')
        import
      end function
      integer(c_size_t) function c_length(text) bind(c, name='strlen')
        import
        type(c_ptr), value :: text
      end function
    end interface

    call c_f_pointer(c_last_error(), letters, [c_length(c_last_error())])
    message = transfer(letters, repeat(' ', size(letters)))
  end function

  ! The name is cut, or padded with blanks.
  integer(c_int) function league_device_name(device, name) result(status)
    integer(c_int), intent(in) :: device
    character(*), intent(out) :: name
    character(len(name) + 1, c_char) :: text
    interface
      integer(c_int) function c_device_name(device, name, size) bind(c, name='league_device_name')
        import
        integer(c_int), value :: device
        character(kind=c_char), intent(inout) :: name(*)
        integer(c_size_t), value :: size
      end function
    end interface

    text = c_null_char
    status = c_device_name(device, text, len(text, c_size_t))
    name = text(:index(text, c_null_char) - 1)
  end function

  ! Ends the program with the message, unless the call succeeded.
  subroutine league_check(status)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: message

    if (status == LEAGUE_SUCCESS) return
    message = league_last_error()
    error stop message
  end subroutine

end module
