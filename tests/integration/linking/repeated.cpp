// Compiled three times into one program, with VALUE 1, 2 and 3. Only the last is given a LEAGUE_UNIT.
#include "calls.hpp"
#include "support/apply.hpp"

#ifndef VALUE
#define VALUE 1
#endif

namespace {

int call() {
  return league::test::call_on_device([] { return VALUE; });
}

}  // namespace

template <>
int from_repeated_file<VALUE>() {
  return call();
}
