/* Merges, scatters, reversal, and the scans by key. */
#include "calls.h"

void test_moves(void) {
  void* const out = PUT(float, 0, 0, 0, 0, 0);
  void* const values = PUT(int64_t, 0, 0, 0, 0, 0);
  OK(league_merge(dev, LEAGUE_FLOAT, 3, PUT(float, -2, -1, 5), 2, PUT(float, -1.5F, 7), out, 0));
  HOLDS(out, float, -2, -1.5F, -1, 5, 7);
  REFUSED(league_merge(dev, LEAGUE_UINT32, 2, PUT(int32_t, -1, 0), 0, NULL, out, 0), "a(1) is less");
  OK(league_merge_pairs(dev, LEAGUE_INT32, LEAGUE_INT64, 3, PUT(int32_t, 4, 0, -3), PUT(int64_t, 1, 2, 3), 2,
                        PUT(int32_t, 4, -1), PUT(int64_t, 4, 5), out, values, 1));
  HOLDS(out, int32_t, 4, 4, 0, -1, -3);
  HOLDS(values, int64_t, 1, 4, 2, 5, 3);
  OK(league_scatter_if(dev, LEAGUE_INT64, LEAGUE_INT32, 3, PUT(int64_t, 7, 8, 9), PUT(int32_t, 4, -1, 0),
                       PUT(uint8_t, 1, 0, 2), 5, values));
  HOLDS(values, int64_t, 9, 4, 2, 5, 7);
  OK(league_reverse(dev, LEAGUE_INT32, 3, PUT(int32_t, 1, 2, 3), out));
  HOLDS(out, int32_t, 3, 2, 1);
  REFUSED(league_reverse(dev, LEAGUE_INT32, 3, out, out), "overlaps");

  const void* const keys = PUT(int64_t, 1, 1, 1, 2, 2);
  const void* const in = PUT(int32_t, 3, -1, 4, 1, 5);
  OK(league_inclusive_scan_by_key(dev, LEAGUE_INT64, LEAGUE_INT32, LEAGUE_MIN, 5, keys, in, out, 0));
  HOLDS(out, int32_t, 3, -1, -1, 1, 1);
  OK(league_exclusive_scan_by_key(dev, LEAGUE_INT64, LEAGUE_INT32, LEAGUE_SUM, 5, keys, in, out, &(int32_t){10}, 1));
  HOLDS(out, int32_t, 13, 14, 10, 15, 10);
  OK(league_inclusive_scan_by_key(dev, 0, LEAGUE_INT32, LEAGUE_SUM, 5, NULL, in, out, 1));
  HOLDS(out, int32_t, 12, 9, 10, 6, 5);
}
