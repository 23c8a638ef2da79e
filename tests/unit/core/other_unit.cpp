// The same names as in core/unit.cpp, with other meanings.
#include <league/reduce.hpp>

#include "support/apply.hpp"

namespace league::test {
namespace {

struct same_name {
  int operator()() const { return 202; }
};

int same_function() {
  return call_on_device([] { return 201; });
}

index_t same_count() {
  return count_if(counting(device::preferred(), 9000), [](int i) { return i < 203; });
}

}  // namespace

index_t other_unit_count() { return same_count(); }
int other_unit_lambda() { return same_function(); }
int other_unit_functor() { return call_on_device(same_name{}); }

}  // namespace league::test
