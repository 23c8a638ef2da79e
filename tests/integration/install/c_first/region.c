#include <league/c/league.h>
#include <omp.h>
#include <stdio.h>

int main(void) {
  int dev = 0;
  int is_on_host = 1;
  if (league_preferred_device(&dev) != LEAGUE_SUCCESS) return 1;
#pragma omp target device(dev) map(from : is_on_host)
  is_on_host = omp_is_initial_device();
  printf("own region on the %s\n", is_on_host ? "host" : "device");
  return 0;
}
