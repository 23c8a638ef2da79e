/* What the C tests share. */
#include <league/c/league.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
#define OK(call) CHECK((call) == LEAGUE_SUCCESS)
#define REFUSED(call, message) CHECK((call) == LEAGUE_ARGUMENT_ERROR && strstr(league_last_error(), message) != NULL)

static inline void check(int holds, const char* file, int line, const char* text) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s\nthe last error: %s\n", file, line, text, league_last_error());
  exit(EXIT_FAILURE);
}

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
