#include <omp.h>

int c_region(void) {
  int threads = 1;
#if TARGET_REGIONS
#pragma omp target map(tofrom : threads)
  threads = omp_is_initial_device();
#else
#pragma omp parallel num_threads(2) reduction(max : threads)
  threads = omp_get_num_threads();
#endif
  return threads;
}
