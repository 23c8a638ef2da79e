// An outside program. It prints a sum, and where that was made.
#include <cstdio>

#include <league/lazy.hpp>
#include <league/reduce.hpp>

int main() {
  const auto dev = league::device::preferred();
  std::printf("%d on %s\n", league::reduce(league::counting(dev, 101)), dev.name().c_str());
}
