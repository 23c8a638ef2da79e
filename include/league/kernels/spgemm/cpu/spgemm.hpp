// The product of sparse matrices on a CPU. Threads claim runs of rows, and each has one window and one table, whose
// sizes are bounded whatever the matrices.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/groups.hpp>
#include <league/kernels/spgemm/cpu/accumulators.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// A row's count of products, and its least and greatest columns.
template <class Key>
struct row_reach {
  index_t products;
  Key least;
  Key most;

  // Up to one more than the widest window.
  index_t span() const { return static_cast<index_t>(min<Key>(most - least, cpu_spgemm_tuning::widest_window)) + 1; }

  bool is_hashed() const {
    namespace tuning = cpu_spgemm_tuning;
    return products <= tuning::most_hashed &&
           span() > std::clamp(tuning::window_per_product * products, +tuning::narrow_span, +tuning::widest_window);
  }
};

struct product_survey {
  index_t products;
  index_t widest;       // of the rows that are not hashed
  index_t most_hashed;  // products in a row
};

template <class Index, class Offset>
struct cpu_reach_kernel {
  using key = typename product_pattern<Index, Offset>::key;

  product_pattern<Index, Offset> p;
  row_reach<key>* reaches;
  product_survey* survey;

  void operator()(cpu::team t) const {
    const sparse_pattern<Index, Offset> a = p.a;
    const sparse_pattern<Index, Offset> b = p.b;
    const cpu::range rows = t.share(a.rows);
    product_survey mine{};
    for (index_t row = rows.first; row < rows.last; ++row) {
      row_reach<key> reach{0, ~key{0}, 0};
      for (index_t e = a.row_start(row), end = a.row_end(row); e < end; ++e) {
        const index_t first = b.row_start(a.column(e));
        const index_t last = b.row_end(a.column(e));
        if (first == last) continue;
        reach = {reach.products + last - first, min(reach.least, static_cast<key>(b.columns[first])),
                 max(reach.most, static_cast<key>(b.columns[last - 1]))};
      }
      reaches[row] = reach;
      if (reach.products == 0) continue;
      mine.products += reach.products;
      index_t& size = reach.is_hashed() ? mine.most_hashed : mine.widest;
      size = max(size, reach.is_hashed() ? reach.products : reach.span());
    }
    cpu::lone_lane::add(&survey->products, mine.products);
    cpu::lone_lane::raise(&survey->widest, mine.widest);
    cpu::lone_lane::raise(&survey->most_hashed, mine.most_hashed);
  }
};

// Without Sums it counts each row's columns.
template <bool Sums, class T, class Index, class Offset>
struct cpu_spgemm_kernel {
  using key = typename product_pattern<Index, Offset>::key;
  using word = typename product_pattern<Index, Offset>::word;

  struct space {
    cpu::column_window<T, key> window;
    cpu::column_table<T, key> table;

    space(cpu::arena& memory, const product_survey& survey)
        : window(memory, index_t{1} << ceil_log2(min(survey.widest, +cpu_spgemm_tuning::widest_window)), Sums),
          table(memory, survey.most_hashed) {}
  };

  spgemm_problem<T, Index, Offset> p;
  const row_reach<key>* reaches;
  product_survey survey;
  char* memory;
  index_t thread_bytes;
  index_t* entries;

  void operator()(cpu::team t) const {
    cpu::arena mine{memory + t.thread * thread_bytes};
    space s(mine, survey);
    const index_t rows = ceil_div(p.a.rows, t.threads * cpu_spgemm_tuning::tasks_per_thread);
    index_t total = 0;
    for (index_t task = t.thread; task * rows < p.a.rows; task = t.next_task()) {
      for (index_t row = task * rows; row < min(p.a.rows, (task + 1) * rows); ++row) {
        const row_reach<key> reach = reaches[row];
        index_t length = 0;
        if (reach.products > 0)
          length = reach.is_hashed() ? by_table(s.table, row, reach) : by_windows(s.window, row, reach);
        if constexpr (!Sums) p.offsets[row + 1] = static_cast<word>(length);
        total += length;
      }
    }
    if (!Sums && t.thread == 0) p.offsets[0] = static_cast<word>(p.b.base);
    cpu::lone_lane::add(entries, total);
  }

  index_t by_table(cpu::column_table<T, key>& given, index_t row, row_reach<key> reach) const {
    given.clear_for(reach.products);
    const cpu::column_table<T, key> table = given;  // or every store would make the compiler read the fields again
    const spgemm_problem<T, Index, Offset> q = p;
    index_t count = 0;
    for (index_t e = q.a.row_start(row), end = q.a.row_end(row); e < end; ++e) {
      const T factor = Sums ? q.a_values[e] : T{};
      for (index_t j = q.b.row_start(q.a.column(e)), last = q.b.row_end(q.a.column(e)); j < last; ++j) {
        const index_t number = table.note(static_cast<key>(q.b.columns[j]), count);
        if constexpr (Sums)
          table.sums[number] = multiply_add(factor, q.b_values[j], number > count ? T{} : table.sums[number]);
        count = max(count, number);
      }
    }
    if constexpr (Sums) {
      const index_t start = q.start_of(q.offsets, row);
      table.write(count, reach.least, reach.most, q.columns + start, q.values + start);
    }
    return count;
  }

  // Each window starts at the least column that is left.
  index_t by_windows(const cpu::column_window<T, key>& given, index_t row, row_reach<key> reach) const {
    const cpu::column_window<T, key> window = given;
    const spgemm_problem<T, Index, Offset> q = p;
    const bool is_whole = reach.most - reach.least <= window.mask;
    index_t length = 0;
    for (key least = reach.least, next = 0; next != ~key{0}; least = next) {
      const key most = least + min<key>(reach.most - least, window.mask);
      next = ~key{0};
      index_t count = 0;
      for (index_t e = q.a.row_start(row), end = q.a.row_end(row); e < end; ++e) {
        const T factor = Sums ? q.a_values[e] : T{};
        index_t j = q.b.row_start(q.a.column(e));
        index_t last = q.b.row_end(q.a.column(e));
        if (!is_whole) next = min(next, narrow(j, last, least, most));
        for (; j < last; ++j) {
          const auto column = static_cast<key>(q.b.columns[j]);
          if constexpr (Sums) window.add(column, factor, q.b_values[j]);
          count = window.note(column, count);
        }
      }
      if constexpr (Sums) {
        const index_t start = q.start_of(q.offsets, row) + length;
        window.write(count, least, most, q.columns + start, q.values + start);
      } else {
        window.forget(count);
      }
      length += count;
    }
    return length;
  }

  // Keeps the entries of b in a window. Returns the first column after it, or all ones.
  key narrow(index_t& first, index_t& last, key least, key most) const {
    const index_t end = last;
    first = first_not(first, end, is_below<Index>{p.b.columns, static_cast<index_t>(least)});
    last = first_not(first, end, is_below<Index>{p.b.columns, static_cast<index_t>(most) + 1});
    return last < end ? static_cast<key>(p.b.columns[last]) : ~key{0};
  }
};

template <class T, class Index, class Offset>
class cpu_spgemm_passes {
  using pattern = product_pattern<Index, Offset>;

 public:
  template <class Unit>
  cpu_spgemm_passes(const site<Unit>& at, index_t rows) : reaches_(at, rows) {}

  // Returns the result's count of entries.
  template <class Unit>
  index_t count(const site<Unit>& at, const pattern& p) {
    cpu::launch(at, threads_for(p.a.entries + p.a.rows), cpu_reach_kernel<Index, Offset>{p, reaches_.data(), &survey_});
    return run<false>(at, {p, nullptr, nullptr, nullptr});
  }

  template <class Unit>
  void fill(const site<Unit>& at, const spgemm_problem<T, Index, Offset>& p) const {
    run<true>(at, p);
  }

 private:
  static int threads_for(index_t work) {
    return cpu::threads_for(static_cast<double>(work), cpu_spgemm_tuning::thread_products);
  }

  template <bool Sums, class Unit>
  index_t run(const site<Unit>& at, const spgemm_problem<T, Index, Offset>& p) const {
    using kernel = cpu_spgemm_kernel<Sums, T, Index, Offset>;
    const int threads = threads_for(survey_.products + p.a.rows);
    const index_t bytes = cpu::arena_bytes<typename kernel::space>(survey_);
    const scratch<char> memory(at, threads * bytes);
    index_t entries = 0;
    cpu::launch(at, threads, kernel{p, reaches_.data(), survey_, memory.data(), bytes, &entries});
    return entries;
  }

  scratch<row_reach<typename pattern::key>> reaches_;
  product_survey survey_{};
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
