/* A sum on the preferred device, from C. */
#include <league/c/league.h>
#include <stdio.h>

int main(void) {
  const int32_t terms[] = {5000, 50};
  int32_t sum = 0;
  int device = 0;
  void* copy = NULL;
  const int failed = league_preferred_device(&device) || league_to_device(device, terms, sizeof terms, &copy) ||
                     league_reduce(device, LEAGUE_INT32, LEAGUE_SUM, 2, copy, &sum);
  printf("%d on device %d%s\n", sum, device, league_last_error());
  return failed;
}
