! Every procedure of the module, on Fortran's own arrays, against Fortran's intrinsics.
module callbacks
  use league
  implicit none
contains
  integer(c_int) function scale_by_index(context, x, y) bind(c)
    type(c_ptr), value :: context
    real(c_double), intent(in) :: x(3)
    real(c_double), intent(out) :: y(3)
    y = [1, 2, 3] * x
    scale_by_index = merge(1, 0, c_associated(context))
  end function
end module

program calls
  use callbacks
  implicit none
  integer(c_int), parameter :: host = LEAGUE_HOST
  integer(league_index), parameter :: zero = 0, one = 1, two = 2, three = 3, four = 4

  call test_devices
  call test_gemm
  call test_batches
  call test_sparse
  call test_solvers
  call test_moves
  call test_gradients
  call test_algorithms
  call test_attention
  call test_kmeans
  call test_hash_map

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine test_devices
    integer(c_int) :: count, device, keys(3)
    integer(c_int), pointer, contiguous :: on_device(:)
    character(20) :: name
    type(c_ptr) :: address
    call league_check(league_device_count(count))
    call league_check(league_preferred_device(device))
    call league_check(league_device_name(host, name))
    call check(count > 0 .and. device == 0 .and. name == 'the host CPU', 'devices')
    keys = [3, 1, 2]
    call league_check(league_allocate(device, c_sizeof(keys), address))
    call c_f_pointer(address, on_device, [3])
    call league_check(league_copy(host, keys, device, on_device, c_sizeof(keys)))
    call league_check(league_sort(device, LEAGUE_INT32, three, on_device, descending=1))
    call league_check(league_copy(device, on_device, host, keys, c_sizeof(keys)))
    call check(all(keys == [3, 2, 1]), 'sort')
    call league_check(league_free(device, address))
    call league_check(league_release_scratch(device))
    call check(league_to_device(77, keys, c_sizeof(keys), address) == LEAGUE_DEVICE_ERROR, 'status')
    call check(index(league_last_error(), 'league_to_device: there is no device 77') == 1, 'message')
  end subroutine

  subroutine test_gemm
    real(c_double) :: a(4, 3), b(4, 2, 2), c(3, 2, 2), want(3, 2, 2)
    real(c_float) :: s(3, 2, 2)
    complex(c_float) :: w(3, 2, 2), narrow_a(4, 3), narrow_b(4, 2, 2)
    complex(c_double) :: z(3, 2, 2), wide_a(4, 3), wide_b(4, 2, 2)
    integer(c_int16_t) :: halves(2)
    character :: trans
    integer :: i
    a = reshape([(i, i = 1, 12)], shape(a))
    b = reshape([(mod(i, 5), i = 1, 16)], shape(b))
    do i = 1, 2
      want(:, :, i) = matmul(transpose(a(1:3, :)), b(1:3, :, i))
    end do
    trans = 't'
    call league_check(league_dgemm(host, trans, 'N', three, two, three, 2d0, a, four, b, four, 0d0, c, three))
    call league_check(league_sgemm(host, 'T', 'N', three, two, three, 1.0, real(a), four, real(b), four, 0.0, s, three))
    call check(all(c(:, :, 1) == 2 * want(:, :, 1) .and. s(:, :, 1) == want(:, :, 1)), 'gemm')
    call league_check(league_dgemm_batched(host, 'T', 'N', three, two, three, 1d0, a, four, zero, b, four, 2 * four, &
                                           0d0, c, three, 2 * three, two))
    call league_check(league_sgemm_batched(host, 'T', 'N', three, two, three, 1.0, real(a), four, zero, real(b), four, &
                                           2 * four, 0.0, s, three, 2 * three, two))
    call check(all(c == want .and. s == want), 'batches')

    wide_a = a * (0, 1)
    wide_b = b
    narrow_a = cmplx(wide_a, kind=c_float)
    narrow_b = cmplx(wide_b, kind=c_float)
    call league_check(league_zgemm(host, 'C', 'N', three, two, three, (0d0, 1d0), wide_a, four, wide_b, four, &
                                   (0d0, 0d0), z, three))
    call league_check(league_cgemm(host, 'C', 'N', three, two, three, (0.0, 1.0), narrow_a, four, narrow_b, four, &
                                   (0.0, 0.0), w, three))
    call check(all(z(:, :, 1) == want(:, :, 1) .and. w(:, :, 1) == want(:, :, 1)), 'complex gemm')
    call league_check(league_zgemm_batched(host, 'T', 'N', three, two, three, (0d0, 1d0), wide_a, four, zero, wide_b, &
                                           four, 2 * four, (0d0, 0d0), z, three, 2 * three, two))
    call league_check(league_cgemm_batched(host, 'T', 'N', three, two, three, (0.0, 1.0), narrow_a, four, zero, &
                                           narrow_b, four, 2 * four, (0.0, 0.0), w, three, 2 * three, two))
    call check(all(z == -want .and. w == -want), 'complex batches')

    halves = int([16384, 16896], c_int16_t)  ! 2 and 3
    call league_check(league_gemm16_batched(host, LEAGUE_HALF, LEAGUE_FLOAT, 'T', 'N', one, one, two, 2.0, halves, two, &
                                            zero, halves, two, zero, 0.0, s, one, zero, one))
    call check(s(1, 1, 1) == 26, 'gemm16')
  end subroutine

  subroutine test_sparse
    integer(c_int64_t), target :: offsets(4), columns(5)
    real(c_double), target :: values(5)
    real(c_double) :: x(3), y(3)
    type(league_csr) :: a
    type(league_cg_options) :: options
    type(league_cg_result) :: solved
    type(c_ptr) :: plan
    offsets = [1, 3, 4, 6]
    columns = [1, 3, 2, 3, 1]
    values = [4, 1, 2, 5, 1]
    a = league_csr(host, LEAGUE_DOUBLE, LEAGUE_INT64, 1, 3, 3, 5, c_loc(offsets), c_loc(columns), c_loc(values))
    call league_check(league_spmv(1d0, a, [1d0, 2d0, 3d0], 0d0, y))
    call check(all(y == [7, 4, 16]), 'spmv')
    call league_check(league_spmv_plan_create_copy('N', a, plan))
    values(3) = 3
    call league_check(league_spmv_plan_update_values(plan))
    call league_check(league_spmv_plan_multiply(2d0, plan, [1d0, 2d0, 3d0], -1d0, y))
    call check(all(y == [7, 8, 16]), 'plan')
    options = league_cg_defaults()
    call check(options%tolerance == 1d-8 .and. options%max_iterations == 10000, 'cg defaults')
    options%jacobi = 1
    x = 0
    call league_check(league_cg(plan, y, x, options, solved))
    call check(solved%converged == 1 .and. all(abs(x - [1d0, 8d0 / 3, 3d0]) < 1d-12), 'cg')
    call league_spmv_plan_destroy(plan)
    options%jacobi = 0
    options%precondition = c_funloc(scale_by_index)
    options%max_iterations = 1
    call league_check(league_cg_operator(host, LEAGUE_DOUBLE, three, c_funloc(scale_by_index), y, x, options, solved))
    call check(solved%iterations == 1 .and. solved%stop == LEAGUE_CG_ITERATION_LIMIT, 'cg limit')
    call league_check(league_cg_operator(host, LEAGUE_DOUBLE, three, c_funloc(scale_by_index), y, x, result=solved))
    call check(all(abs(x * [1, 2, 3] - y) < 1d-12), 'cg operator')
  end subroutine

  subroutine test_algorithms
    integer(league_index), parameter :: n = 1000
    real(c_double) :: x(n), sorted(n), part(2), least
    integer(c_int32_t) :: order(n), counts(3), i
    call league_check(league_fill_normal(host, LEAGUE_DOUBLE, n, x, seed=four, offset=zero))
    call league_check(league_reduce(host, LEAGUE_DOUBLE, LEAGUE_MIN, n, x, least))
    call check(least == minval(x) .and. least < -2, 'reduce')
    call league_check(league_fill_uniform(host, LEAGUE_DOUBLE, n, x, four, zero))
    call league_check(league_fill_uniform(host, LEAGUE_DOUBLE, two, part, four, three))
    call check(all(part == x(4:5)) .and. all(x >= 0 .and. x < 1), 'fill')
    sorted = x
    order = [(i, i = 1, size(x))]
    call league_check(league_sort_pairs(host, LEAGUE_DOUBLE, LEAGUE_INT32, n, sorted, order, 0))
    call check(all(sorted(2:) > sorted(:n - 1)) .and. all(sorted == x(order)), 'sort_pairs')
    call league_check(league_exclusive_scan(host, LEAGUE_INT32, LEAGUE_SUM, three, [2, 0, 5], counts, init=1))
    call check(all(counts == [1, 3, 3]), 'exclusive_scan')
    call league_check(league_inclusive_scan(host, LEAGUE_INT32, LEAGUE_MAX, three, [2, 0, 5], counts))
    call check(all(counts == [2, 2, 5]), 'inclusive_scan')
  end subroutine

  subroutine test_attention
    real(c_float) :: q(2, 1), k(2, 3), v(1, 3), out(1, 1), weights(3)
    type(league_attention_options) :: options
    q = reshape([1, -1], shape(q))
    k = reshape([1, 0, 2, 2, 0, 1], shape(k))
    v(1, :) = [3, 6, 9]
    options = league_attention_defaults()
    options%scale = 0.5
    options%window_right = 1
    call league_check(league_attention(host, LEAGUE_FLOAT, league_attention_shape(1, 1, 1, 1, 3, 2, 1), q, k, v, out, &
                                       options))
    weights = exp(matmul(q(:, 1), k) / 2) * [1, 1, 0]
    call check(abs(out(1, 1) - sum(weights * v(1, :)) / sum(weights)) < 1e-5, 'attention')
  end subroutine

  subroutine test_batches
    real(c_double), target :: a(2, 2, 2), c(2, 2, 2), x(2, 2), y(2, 2), alphas(2)
    type(c_ptr), target :: addresses(2)
    real(c_double) :: logarithms(2, 2)
    integer(c_int32_t) :: pivots(2, 2), status(2)
    type(league_batch) :: all_a, all_c, all_x, all_y, swapped
    a = reshape([1, 2, 4, 4, 4, 0, 0, 2], shape(a))
    x = reshape([1, 2, 3, 4], shape(x))
    alphas = [1, 2]
    addresses = [c_loc(c(1, 1, 2)), c_loc(c(1, 1, 1))]
    all_a = league_batch(data=c_loc(a), ld=2, stride=4)
    all_c = league_batch(data=c_loc(c), ld=2, stride=4)
    all_x = league_batch(data=c_loc(x), ld=1, stride=2)
    all_y = league_batch(data=c_loc(y), ld=1, stride=2)
    swapped = league_batch(pointers=c_loc(addresses), ld=2)
    call league_check(league_batch_gemv(host, LEAGUE_DOUBLE, 'N', two, two, league_scalars(each=c_loc(alphas)), all_a, &
        all_x, league_scalars(), all_y, two))
    call check(all(y == reshape([9, 10, 24, 16], shape(y))), 'batch_gemv')
    call league_check(league_batch_gemm(host, LEAGUE_DOUBLE, 'T', 'N', two, two, two, league_scalars(1), all_a, all_a, &
        league_scalars(), all_c, two))
    call league_check(league_batch_ger(host, LEAGUE_DOUBLE, 'T', two, two, league_scalars(1), all_x, all_x, all_c, two))
    call check(all(c(:, :, 1) == matmul(transpose(a(:, :, 1)), a(:, :, 1)) + reshape([1, 2, 2, 4], [2, 2])), 'batch_ger')
    call league_check(league_batch_copy(host, LEAGUE_DOUBLE, two, two, all_a, swapped, two))
    call check(all(c(:, :, 2) == a(:, :, 1)), 'batch_copy')
    call league_check(league_invert(host, LEAGUE_DOUBLE, two, all_a, all_c, count=two))
    call check(all(matmul(a(:, :, 1), c(:, :, 1)) == reshape([1, 0, 0, 1], [2, 2])), 'invert')
    call league_check(league_lu_factor(host, LEAGUE_DOUBLE, two, all_a, pivots, status, two))
    all_y%ld = 2
    call league_check(league_lu_solve(host, LEAGUE_DOUBLE, two, one, all_a, pivots, all_y, count=two))
    call check(all(status == 0) .and. all(y == reshape([1, 2, 6, 8], shape(y))), 'lu_solve')
    call league_check(league_solve_triangular(host, LEAGUE_DOUBLE, 1, 'N', 0, two, one, all_a, all_y, count=two))
    call league_check(league_axpby(host, LEAGUE_DOUBLE, four, 1d0, x, 2d0, y))
    call check(all(y == reshape([-2, 4, 6, 12], shape(y))), 'solve_triangular and axpby')
    call league_check(league_log_determinant(host, LEAGUE_DOUBLE, two, all_a, pivots, logarithms, count=two))
    call check(all(abs(logarithms - reshape([log(4d0), acos(-1d0), log(8d0), 0d0], [2, 2])) < 1d-15), 'log_determinant')
  end subroutine

  subroutine test_solvers
    integer(c_int32_t), target :: offsets(4), columns(6)
    real(c_double), target :: values(6)
    real(c_double), pointer :: found(:)
    real(c_double) :: b(3), x(3)
    type(league_csr) :: a, c
    type(league_cg_options) :: options
    type(league_cg_result) :: solved
    type(c_ptr) :: handle, plan
    offsets = [1, 3, 5, 7]
    columns = [1, 2, 1, 2, 2, 3]
    values = [2, 4, 1, 4, 2, 8]
    b = [10, 9, 28]
    a = league_csr(host, LEAGUE_DOUBLE, LEAGUE_INT32, 1, 3, 3, 6, c_loc(offsets), c_loc(columns), c_loc(values))
    call league_check(league_spgemm(a, a, c, handle))
    call c_f_pointer(c%values, found, [c%nonzeros])
    call check(all(found == [8, 24, 6, 20, 2, 24, 64]), 'spgemm')
    call league_matrix_destroy(handle)
    call league_check(league_triangular_plan_create(a, 1, 1, handle))
    call league_check(league_triangular_plan_solve(handle, b, x))
    call check(all(x == [-26, 9, 28]), 'triangular_plan')
    call league_triangular_plan_destroy(handle)
    call league_check(league_symmetric_gauss_seidel(a, handle))
    call league_check(league_preconditioner_apply(handle, b, x))
    call league_check(league_preconditioner_smooth(handle, b, x))
    call check(all(x == [2d0, 1.5d0, 3.125d0]), 'symmetric_gauss_seidel')
    call league_preconditioner_destroy(handle)
    options = league_cg_defaults()
    call league_check(league_ilu0(a, options%preconditioner))
    call league_check(league_preconditioner_update_values(options%preconditioner))
    call league_check(league_preconditioner_factors(options%preconditioner, c))
    call league_check(league_spmv_plan_create('N', a, plan))
    call league_check(league_gmres(plan, b, x, options, solved))
    call check(c%nonzeros == 6 .and. options%restart == 30 .and. solved%iterations == 1 .and. solved%row == -1, 'gmres')
    x = 0
    call league_check(league_bicgstab(plan, b, x, result=solved))
    call check(all(abs(x - [1, 2, 3]) < 1d-7), 'bicgstab')
    call league_check(league_gmres_operator(host, LEAGUE_DOUBLE, three, c_funloc(scale_by_index), b, x, result=solved))
    call check(all(abs(x * [1, 2, 3] - b) < 1d-6), 'gmres_operator')
    call league_check(league_bicgstab_operator(host, LEAGUE_DOUBLE, three, c_funloc(scale_by_index), -b, x, result=solved))
    call check(all(abs(x * [1, 2, 3] + b) < 1d-6), 'bicgstab_operator')
    call league_spmv_plan_destroy(plan)
    call league_preconditioner_destroy(options%preconditioner)
  end subroutine

  subroutine test_moves
    integer(c_int32_t) :: keys(4), values(4)
    call league_check(league_merge(host, LEAGUE_INT32, two, [1, 5], two, [-2, 5], values, 0))
    call league_check(league_reverse(host, LEAGUE_INT32, four, values, keys))
    call check(all(keys == [5, 5, 1, -2]), 'merge and reverse')
    call league_check(league_merge_pairs(host, LEAGUE_INT32, LEAGUE_INT32, two, [1, 5], [1, 2], two, [1, 5], [3, 4], &
        keys, values, 0))
    call league_check(league_inclusive_scan_by_key(host, LEAGUE_INT32, LEAGUE_INT32, LEAGUE_SUM, four, keys, values, &
        values, 0))
    call check(all(values == [1, 4, 2, 6]), 'merge_pairs and inclusive_scan_by_key')
    call league_check(league_exclusive_scan_by_key(host, 0, LEAGUE_INT32, LEAGUE_SUM, four, in=values, out=keys, &
        backward=1))
    call league_check(league_scatter_if(host, LEAGUE_INT32, LEAGUE_INT32, two, [7, 9], [-1, 3], &
        [0_c_int8_t, 1_c_int8_t], four, keys))
    call check(all(keys == [12, 8, 6, 9]), 'exclusive_scan_by_key and scatter_if')
  end subroutine

  subroutine test_gradients
    type(league_attention_shape), parameter :: sizes = league_attention_shape(1, 1, 1, 1, 3, 1, 1)
    real(c_float), parameter :: q(1) = 0, k(3) = [1, 2, 3], v(3) = [2, 100, 6]
    integer(c_int8_t), target :: mask(3)
    real(c_float), target :: statistics(1)
    real(c_float) :: out(1), dq(1), dk(3), dv(3)
    type(league_attention_options) :: options
    mask = [1_c_int8_t, 0_c_int8_t, 1_c_int8_t]
    options = league_attention_defaults()
    options%log_sum_exp = c_loc(statistics)
    options%mask = c_loc(mask)
    options%mask_strides(4) = 1
    call league_check(league_attention(host, LEAGUE_FLOAT, sizes, q, k, v, out, options))
    call league_check(league_attention_backward(host, LEAGUE_FLOAT, sizes, q, k, v, out, [1.0], dq, dk, dv, options))
    call check(all(abs([out, dq, dk, dv] - [4.0, 2.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.5]) < 1e-5), 'attention_backward')
  end subroutine

  subroutine test_kmeans
    real(c_double), target :: x(4, 2)  ! a row for each point
    real(c_double) :: centroids(2, 2)
    integer(c_int32_t) :: labels(4)
    type(league_points) :: points
    type(league_kmeans_options) :: options
    type(league_kmeans_result) :: found
    x = reshape([0, 2, 20, 22, 5, 5, 7, 7], shape(x))
    points = league_points(host, LEAGUE_DOUBLE, 4, 2, point_stride=1, coordinate_stride=4, data=c_loc(x))
    centroids = reshape([30, 0, 0, 0], shape(centroids))
    call league_check(league_kmeans_assign(points, two, centroids, labels))
    call check(all(labels == [1, 1, 0, 0]), 'kmeans_assign')
    options = league_kmeans_defaults()
    call check(options%max_iterations == 300 .and. options%restarts == 1, 'kmeans defaults')
    options%init = LEAGUE_INIT_GIVEN
    call league_check(league_kmeans(points, two, centroids, labels, options, found))
    call check(all(centroids == reshape([21, 7, 1, 5], [2, 2])), 'kmeans')
    call check(found%inertia == 4 .and. found%converged == 1 .and. found%clusters_used == 2, 'kmeans result')
  end subroutine

  subroutine test_hash_map
    type(c_ptr) :: map
    integer(league_index) :: count
    integer(c_int32_t) :: keys(1)
    integer(c_int8_t) :: found(2)
    real(c_double) :: values(2)
    call league_check(league_hash_map_create(host, LEAGUE_INT32, LEAGUE_DOUBLE, zero, map))
    call league_check(league_hash_map_insert(map, LEAGUE_ASSIGN, three, [4, -8, 4], [1d0, 2d0, 3d0]))
    values = 0
    call league_check(league_hash_map_find(map, two, [4, 5], values, found, count))
    call check(all(values == [3, 0]) .and. all(found == [1, 0]) .and. count == 1, 'find')
    call league_check(league_hash_map_erase(map, one, [4]))
    call league_check(league_hash_map_size(map, count))
    call league_check(league_hash_map_retrieve_all(map, count, keys, values))
    call check(count == 1 .and. keys(1) == -8 .and. values(1) == 2, 'retrieve_all')
    call league_hash_map_destroy(map)
  end subroutine

end program
