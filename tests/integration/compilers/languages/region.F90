function fortran_region() result(threads) bind(c)
  use iso_c_binding
  interface
    integer(c_int) function omp_is_initial_device() bind(c)
      import
    end function
    integer(c_int) function omp_get_num_threads() bind(c)
      import
    end function
  end interface
  integer(c_int) :: threads

  threads = 1
#if TARGET_REGIONS
  !$omp target map(tofrom: threads)
  threads = omp_is_initial_device()
  !$omp end target
#else
  !$omp parallel num_threads(2) reduction(max: threads)
  threads = omp_get_num_threads()
  !$omp end parallel
#endif
end function
