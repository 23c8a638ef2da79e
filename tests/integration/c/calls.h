/* What the files of league_c_calls share: the device under test, and arrays on it. */
#include "check.h"

extern int dev;

static inline void* put(const void* from, size_t bytes) {
  void* address = NULL;
  OK(league_to_device(dev, from, bytes, &address));
  return address;
}

static inline void get(void* to, const void* from, size_t bytes) { OK(league_copy(dev, from, LEAGUE_HOST, to, bytes)); }

static inline int holds(const void* address, const void* wanted, size_t bytes) {
  char got[256];
  get(got, address, bytes);
  return memcmp(got, wanted, bytes) == 0;
}

#define PUT(type, ...) put((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define HOLDS(address, type, ...) CHECK(holds(address, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

void test_batches(void);
void test_dense_solvers(void);
void test_sparse_solvers(void);
void test_moves(void);
void test_attention_gradients(void);
