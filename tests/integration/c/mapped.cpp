// The C functions on a program's own mapped arrays, through use_device_addr.
#include <omp.h>

#include "check.h"

int main() {
  const int dev = omp_get_num_devices() - 1;
  double keys[] = {3, 1, 2};
  CHECK(dev > 0);
#pragma omp target data map(tofrom : keys) device(dev)
  {
#pragma omp target data use_device_addr(keys) device(dev)
    OK(league_sort(dev, LEAGUE_DOUBLE, 3, keys, 0));
    CHECK(keys[0] == 3);
#pragma omp target device(dev)
    keys[0] *= 10;
  }
  CHECK(keys[0] == 10 && keys[1] == 2 && keys[2] == 3);
}
