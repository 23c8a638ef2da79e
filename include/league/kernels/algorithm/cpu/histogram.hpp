// Histograms on the CPU. Each thread has its own counts, which are added after a barrier. Where those would outnumber
// the elements, threads add to the result itself.
#pragma once

#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// All of a histogram that does not depend on where the bin numbers come from.
template <class Count>
struct bin_counter {
  view<Count, 1> counts;
  Count* tables;   // for each thread, `copies` counts of bin -1, then as many of bin 0, and so on
  index_t copies;  // 0 if there are no tables

  index_t bins() const { return counts.extent(0); }
  index_t table_size() const { return round_up((bins() + 1) * copies, 2 * cpu::line_of<Count>); }

  [[gnu::noinline]] void clear(cpu::team t) const {
    if (copies > 0) {
      __builtin_memset(tables + t.thread * table_size(), 0, static_cast<std::size_t>(table_size()) * sizeof(Count));
    } else {
      const cpu::range mine = t.share(bins());
      for (index_t bin = mine.first; bin < mine.last; ++bin) counts(bin) = 0;
      t.barrier();
    }
  }

  [[gnu::noinline]] void add(cpu::team t, const index_t* numbers, index_t count) const {
    if (copies == 0) return add_to_result(t.threads > 1, numbers, count);
    Count* const table = tables + t.thread * table_size() + copies;
    if (all_equal(numbers, count)) {
      table[numbers[0] * copies] += static_cast<Count>(count);
    } else if (copies == 1) {
      add_to_table<1>(table, numbers, count);
    } else {
      add_to_table<cpu_algorithm_tuning::count_copies>(table, numbers, count);
    }
  }

  [[gnu::noinline]] void merge(cpu::team t) const {
    if (copies == 0) return;
    t.barrier();
    const cpu::range mine = t.share(bins());
    const index_t size = table_size();
    for (index_t bin = mine.first; bin < mine.last; ++bin) {
      Count sum = 0;
      for (int thread = 0; thread < t.threads; ++thread) {
        LEAGUE_SCALAR_LOOP
        for (index_t c = 0; c < copies; ++c) sum += tables[thread * size + (bin + 1) * copies + c];
      }
      counts(bin) = sum;
    }
  }

  static bool all_equal(const index_t* numbers, index_t count) {
    return __builtin_memcmp(numbers, numbers + 1, static_cast<std::size_t>(count - 1) * sizeof(index_t)) == 0;
  }

  template <index_t Copies>
  static void add_to_table(Count* table, const index_t* numbers, index_t count) {
    constexpr index_t step = cpu_algorithm_tuning::count_copies;
    index_t j = 0;
    for (; j + step <= count; j += step) {
      LEAGUE_EACH_REGISTER
      for (index_t c = 0; c < step; ++c) ++table[numbers[j + c] * Copies + c % Copies];
    }
    for (; j < count; ++j) ++table[numbers[j] * Copies];
  }

  // A run of equal numbers is added at once, so that threads do not fight over one line.
  void add_to_result(bool shared, const index_t* numbers, index_t count) const {
    // An atomic addition waits for its line alone, where these requests overlap.
    for (index_t j = 0; shared && j < count; ++j) cpu::prefetch(counts.data(), numbers[j] * counts.stride(0));
    for (index_t j = 0; j < count;) {
      const index_t bin = numbers[j];
      Count run = 0;
      for (; j < count && numbers[j] == bin; ++j) ++run;
      if (bin < 0) continue;
      shared ? __atomic_fetch_add(&counts(bin), run, __ATOMIC_RELAXED) : counts(bin) += run;
    }
  }
};

template <class In, class Count>
struct cpu_histogram_kernel {
  static constexpr index_t piece = piece_of<index_t>;

  In in;
  bin_counter<Count> counter;

  void operator()(cpu::team t) const {
    const In own = in;
    const index_t n = own.size();
    const bool contiguous = detail::all_contiguous(own);
    const cpu::range mine = t.share(ceil_div(n, piece));
    alignas(cpu::cache_line) index_t numbers[piece];
    counter.clear(t);
    for (index_t first = mine.first * piece; first < mine.last * piece; first += piece) {
      const index_t count = min(piece, n - first);
      detail::for_piece(contiguous, count, [&](auto a, index_t j) { numbers[j] = detail::read(own, a, first + j); });
      counter.add(t, numbers, count);
    }
    counter.merge(t);
  }
};

template <class Unit, class In, class Count>
void cpu_histogram(const site<Unit>& at, const histogram_problem<In, Count>& p) {
  namespace tuning = cpu_algorithm_tuning;
  const index_t n = p.in.size();
  const index_t bins = p.counts.extent(0);
  const int threads = threads_to_read<index_t>(n + bins);
  const index_t each = n / threads;
  const bool copied = bins * tuning::count_copies <= min<index_t>(each / 8, tuning::copied_bytes / sizeof(Count));
  bin_counter<Count> counter{p.counts, nullptr, copied ? tuning::count_copies : bins <= each ? 1 : 0};
  const scratch<Count> tables(at, threads * counter.table_size());
  counter.tables = tables.data();
  cpu::launch(at, threads, cpu_histogram_kernel<In, Count>{p.in, counter});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
