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
