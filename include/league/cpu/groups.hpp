// Runs an operation on each row of a batch, with one thread in the place of gpu/groups.hpp's group of lanes.
#pragma once

#include <league/core/row_pass.hpp>
#include <league/cpu/launch.hpp>

namespace league::detail::cpu {

struct lone_lane {
  static constexpr index_t first = 0;
  static constexpr int step = 1;

  static bool leads() { return true; }

  template <class T>
  static T* global(T* pointer) {
    return pointer;
  }

  template <class T, class Op>
  static T reduce(T value, Op /*op*/) {
    return value;
  }

  // In partial sums, as vectors. Left to pair up scalars, clang mixes their lanes.
  template <class Term>
  [[gnu::always_inline]] static auto sum(index_t count, Term term) {
    using number = decltype(term(0));
    using four [[gnu::vector_size(4 * sizeof(number))]] = number;
    number total = 0;
    index_t i = 0;
    if (count >= 16) {
      four parts[4] = {};
      for (; i + 16 <= count; i += 16) {
        for (int p = 0; p < 4; ++p) {
          const index_t at = i + 4 * p;
          parts[p] += four{term(at), term(at + 1), term(at + 2), term(at + 3)};
        }
      }
      const four all = (parts[0] + parts[1]) + (parts[2] + parts[3]);
      total = (all[0] + all[2]) + (all[1] + all[3]);
    }
    for (; i < count; ++i) total += term(i);
    return total;
  }

  // NOLINTBEGIN(readability-non-const-parameter): the builtins write
  static void add(index_t* counter, index_t count) { __atomic_fetch_add(counter, count, __ATOMIC_RELAXED); }

  static void raise(index_t* word, index_t value) {
    index_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
  // NOLINTEND(readability-non-const-parameter)
};

template <class Operation>
struct group_kernel {
  Operation operation;
  index_t items;
  index_t rows;

  void operator()(team t) const {
    const Operation mine = operation;  // or every store would make the compiler read the fields again
    const range part = t.share(items * rows);
    for (index_t item = part.first / rows; item * rows < part.last; ++item) {
      const index_t last = min(rows, part.last - item * rows);
      for (index_t row = max<index_t>(0, part.first - item * rows); row < last; ++row) mine(lone_lane{}, item, row);
    }
  }
};

template <class Unit, class Operation>
void run_pass(const site<Unit>& at, const row_pass<Operation>& p) {
  if (p.items * p.rows == 0) return;
  constexpr double elements_per_thread = 16384;  // chosen: several times the cost of waking one
  const double elements = static_cast<double>(p.items * p.rows) * static_cast<double>(p.length);
  cpu::launch(at, threads_for(elements, elements_per_thread), group_kernel<Operation>{p.operation, p.items, p.rows});
}

}  // namespace league::detail::cpu
