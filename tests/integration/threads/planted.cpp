// Shows that the sanitizer sees into league's CPU launches: two threads store to one word.
#include <league/cpu/launch.hpp>

int main() {
  int word = 0;
  league::detail::cpu::run(2, [&word](league::detail::cpu::team t) {
    t.barrier();
    word = t.thread;
    t.barrier();
  });
}
