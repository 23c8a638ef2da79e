// Onesweep (Adinets and Merrill, arXiv 2206.01784): one read of the keys counts every digit, and then each digit on
// which the keys differ takes one pass. For 32-bit keys that is 9 n words. An odd number of passes ends in a copy.
#pragma once

#include <league/gpu/last_team.hpp>
#include <league/kernels/sort/gpu/sweep_pass.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Order, class Value>
struct onesweep_kernel {
  using pass = sweep_pass<Order, Value>;
  using key = typename Order::bits;
  using saves_registers = void;
  static constexpr int threads = pass::threads;

  static constexpr int digit_bits = sort_tuning::digit_bits;
  static constexpr int digits = Order::width / digit_bits;
  // The first phase counts two digits in the halves of a word. A lane has one copy of the words, in banks that few
  // other lanes use.
  static constexpr int digit_pairs = ceil_div(digits, 2);
  static constexpr int copies = sort_tuning::histogram_words / (digit_pairs * threads);
  static constexpr int tiles_per_flush = 0xffff / (pass::tile_size / copies);

  struct shared {
    union {
      typename pass::shared sweep;
      std::uint32_t counts[digit_pairs][threads][copies];
    };
    index_t task;
    int is_last;
    key varying;  // the bits of the ranks
  };

  sort_problem<Order, Value> p;
  key* spare_keys;
  Value* spare_values;
  int lowest_bit;
  int tiles;
  int segments;
  int teams;
  const sweep_tile* table;  // null if there is one segment
  sweep_queue queue;
  sweep_status status;

  void operator()(team t, shared& s) const {
    int task = count_phase(t, s);
    queue.await(t, tiles);
    if (t.thread() == 0) s.varying = static_cast<key>(atomic_ref(t.global(queue.varying_bits())).load_relaxed());
    t.barrier();
    int phase_start = tiles;
    bool is_odd = false;
    LEAGUE_NO_UNROLL
    for (int digit = 0; digit < digits; ++digit) {
      if (digit_of(s.varying, digit) == 0) continue;
      if (task - phase_start < tiles) task = sort_phase(t, s, task, phase_start, digit, is_odd);
      phase_start += tiles;
      is_odd = !is_odd;
    }
    last_phase(t, s, task, phase_start, is_odd);
    if (gpu::is_last_team(t, queue.teams_done(), teams, s.is_last) && t.thread() == 0) {
      *t.global(queue.claimed()) = *t.global(queue.finished()) = *t.global(queue.varying_bits()) = 0;
    }
  }

  unsigned digit_of(key rank, int digit) const {
    return static_cast<unsigned>(rank >> lowest_bit >> (digit * digit_bits)) & digit_ranker::last_digit;
  }

  template <class Team>
  int next_task(Team t, shared& s) const {
    return Team::arch::uniform(static_cast<int>(gpu::claim(t, queue.claimed(), s.task)));
  }

  template <class Team>
  sweep_tile tile_of(Team t, int number) const {
    if (table != nullptr) return t.global(table)[number];
    const index_t first = index_t{number} * pass::tile_size;
    return {first, 0, static_cast<int>(min<index_t>(p.n - first, pass::tile_size)), 0};
  }

  std::uint64_t* histogram(int segment, int digit) const {
    return queue.histograms() + segment * pass::histogram_words + digit * threads;
  }

  // Each phase returns the first task that it claims of a later one.
  template <class Team>
  int count_phase(Team t, shared& s) const {
    LEAGUE_UNROLL
    for (int i = 0; i < digit_pairs * copies; ++i) s.counts[i / copies][t.thread()][copy_in_turn(t, i)] = 0;
    key varying = 0;
    int done = 0;
    int task = next_task(t, s);
    const key reference = task < tiles ? p.rank(*t.global(p.keys)) : 0;  // a later phase overwrites it
    while (task < tiles) {
      const sweep_tile& tile = tile_of(t, task);
      status.clear(t, task);
      varying |= count_tile(t.afresh(), s, tile, reference);
      t.barrier();
      task = next_task(t, s);
      if (++done % tiles_per_flush == 0 || task >= tiles || tile_of(t, task).segment != tile.segment)
        flush(t, s, tile.segment);
    }
    const std::uint64_t in_warp = t.warp_reduce(varying, bitwise_or{});
    if (t.lane() == 0 && in_warp != 0) atomic_ref(t.global(queue.varying_bits())).fetch_or(in_warp);
    queue.finish(t, done);
    return task;
  }

  template <class Team>
  key count_tile(Team t, shared& s, const sweep_tile& tile, key reference) const {
    const auto& keys = pass::load(t, p.keys, tile);
    const int left = Team::arch::pinned(tile.count) - pass::first_of(t);  // or the loads' conditions are all kept
    key varying = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < pass::items; ++k) {
      const key rank = p.rank(keys.v[k]);
      varying |= (rank ^ reference) & (k * Team::lanes < left ? Order::ones : 0);
      count(t, s, rank, 1);
    }
    // Padding was counted as zeros, which saves a branch for each key.
    const int padding = pass::items - ceil_div(max(left, 0), Team::lanes);
    if (padding > 0) count(t, s, p.rank(0), static_cast<std::uint32_t>(-padding));
    return varying;
  }

  template <class Team>
  void count(Team t, shared& s, key rank, std::uint32_t times) const {
    LEAGUE_UNROLL
    for (int d = 0; d < digits; ++d)
      atomic_ref(&s.counts[d / 2][digit_of(rank, d)][t.thread() % copies]).fetch_add(times << d % 2 * 16);
  }

  // The i-th that a thread visits of its digit's copies, so that a warp's threads are in different banks.
  template <class Team>
  static int copy_in_turn(Team t, int i) {
    return (i + t.thread() * copies / 32) % copies;
  }

  template <class Team>
  void flush(Team t, shared& s, int segment) const {
    LEAGUE_NO_UNROLL
    for (int d = 0; d < digits; d += 2) {
      std::uint32_t low = 0;
      std::uint32_t high = 0;
      LEAGUE_UNROLL_BY(8)
      for (int c = 0; c < copies; ++c) {
        std::uint32_t& both = s.counts[d / 2][t.thread()][copy_in_turn(t, c)];
        low += both & 0xffff;
        high += both >> 16;
        both = 0;
      }
      if (low > 0) atomic_ref(t.global(histogram(segment, d)) + t.thread()).fetch_add(low);
      if (high > 0) atomic_ref(t.global(histogram(segment, d + 1)) + t.thread()).fetch_add(high);
    }
    t.barrier();
  }

  template <class Team>
  int sort_phase(Team t, shared& s, int task, int phase_start, int digit, bool is_odd) const {
    if (t.thread() == 0) {
      s.sweep.pass = {is_odd ? spare_keys : p.keys,
                      is_odd ? p.keys : spare_keys,
                      is_odd ? spare_values : p.values,
                      is_odd ? p.values : spare_values,
                      histogram(0, digit),
                      {p.order, lowest_bit + digit * digit_bits, digit_of(p.mask, digit)},
                      is_odd};
      describe(t, s, task - phase_start);
    }
    s.sweep.ranker.clear(t);
    queue.await(t, phase_start);
    int done = 0;
    for (; s.sweep.number < tiles; ++done) {
      pass::run(t.afresh(), s.sweep, status);
      s.sweep.ranker.clear(t.afresh());
      if (t.thread() == 0)
        describe(t, s, static_cast<int>(atomic_ref(t.global(queue.claimed())).fetch_add(1)) - phase_start);
      t.barrier();
    }
    task = phase_start + s.sweep.number;
    queue.finish(t, done);
    return task;
  }

  template <class Team>
  void describe(Team t, shared& s, int number) const {
    s.sweep.number = number;
    if (number < tiles) s.sweep.tile = tile_of(t, number);
  }

  // Task i clears segment i's histograms, and after an odd number of passes copies tile i back.
  template <class Team>
  void last_phase(Team t, shared& s, int task, int phase_start, bool is_odd) const {
    const int tasks = is_odd ? tiles : segments;
    if (task - phase_start < tasks) queue.await(t, phase_start);
    for (; task - phase_start < tasks; task = next_task(t, s)) {
      const int number = task - phase_start;
      LEAGUE_NO_UNROLL
      for (int d = 0; d < digits && number < segments; ++d) t.global(histogram(number, d))[t.thread()] = 0;
      if (is_odd) {
        const sweep_tile& tile = tile_of(t, number);
        copy_tile(t.afresh(), spare_keys, p.keys, tile);
        if constexpr (pass::has_values) copy_tile(t.afresh(), spare_values, p.values, tile);
      }
      t.barrier();
    }
  }

  template <class Team, class T>
  static void copy_tile(Team t, const T* from, T* to, const sweep_tile& tile) {
    constexpr int in_flight = 7;
    LEAGUE_NO_UNROLL
    for (int first = t.thread(); first < tile.count; first += in_flight * threads) {
      local<vec<T, in_flight>> mine{};  // past the end, the last element is copied again
      LEAGUE_UNROLL
      for (int k = 0; k < in_flight; ++k)
        mine.v[k] = t.global(from)[tile.first + min(first + k * threads, tile.count - 1)];
      LEAGUE_UNROLL
      for (int k = 0; k < in_flight; ++k)
        t.global(to)[tile.first + min(first + k * threads, tile.count - 1)] = mine.v[k];
    }
  }
};

LEAGUE_END_INLINE

// The tiles of the segments to sort.
struct sweep_plan {
  index_t tiles;
  index_t segments;
  const sweep_tile* table;
  bool has_wide_status;
};

template <class Order, class Value>
sweep_plan plan_whole(const sort_problem<Order, Value>& p) {
  return {ceil_div<index_t>(p.n, sweep_pass<Order, Value>::tile_size), 1, nullptr,
          p.n > sweep_status::most_narrow_keys};
}

template <class Unit, class Order, class Value>
void onesweep(const site<Unit>& at, const sort_problem<Order, Value>& p, const sweep_plan& plan) {
  using kernel = onesweep_kernel<Order, Value>;
  const scratch<typename Order::bits> keys(at, p.n);
  const scratch<Value> values(at, p.has_values ? p.n : 0);
  const scratch<std::uint32_t> status(at, plan.tiles * kernel::threads * (plan.has_wide_status ? 2 : 1));
  const zeroed_words queue(at, sweep_queue::counter_words + plan.segments * kernel::digits * kernel::threads);
  const index_t teams = min(plan.tiles, index_t{at.facts.processors} * sort_tuning::sweep_teams_per_processor);
  gpu::launch(at, teams,
              kernel{p,
                     keys.data(),
                     values.data(),
                     __builtin_ctzll(p.mask),
                     static_cast<int>(plan.tiles),
                     static_cast<int>(plan.segments),
                     static_cast<int>(teams),
                     plan.table,
                     {{queue.data()}},
                     {status.data(), plan.has_wide_status}});
}

}  // namespace league::detail::gpu
