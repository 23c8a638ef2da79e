// Computes a value for each row from the values of rows at earlier positions, with no barrier between levels.
//
// Teams claim positions in order, so whatever a row waits for belongs to a warp that is running. That may be its own
// warp, so no lane ever spins alone: the warp goes round one loop, in which each lane looks once at what it lacks, and
// a row that is complete is published. This needs no independent scheduling of threads.
//
// A job has the types `value` and `row`, a constant `is_in_level_order`, its `results`, and
//   length(t, position)                     the row's entries
//   start(t, position, leads, total)        the row, which has a `length`; it may set the lane's first total
//   load(t, row, first, step, k, place, factor)   entry first + k step. A place from diagonal_entry up waits for
//   nothing note(row, place, factor)                each entry that was loaded prepare(group, row) by the whole warp,
//   after any loads and before the wait for them fold(total, factor, value), combine     within a lane, and between
//   lanes result(row, total), store(t, row, result)
#pragma once

#include <league/gpu/counters.hpp>
#include <league/gpu/groups.hpp>
#include <league/kernels/rows/run.hpp>
#include <league/kernels/triangular_plan/gpu/tuning.hpp>
#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Each 32 bits of a value travel in one word with the launch's tag. So the load that finds it ready also brings it, no
// fence is needed, and nothing is cleared between launches.
template <class T>
struct tagged_values {
  static constexpr int pieces = bytes_of<T> / 4;
  static constexpr int skipped_words = 16;  // the first must stay zero, and a value should not cross a sector
  using words_type = vec<std::uint64_t, pieces>;

  std::uint64_t* words;  // tagged_words
  std::uint32_t tag;

  static constexpr index_t words_for(index_t count) { return skipped_words + count * pieces; }

  tagged_values from(index_t place) const { return {words + place * pieces, tag}; }

  template <class Team>
  std::uint64_t* slot(Team t, index_t place) const {
    return t.global(words) + skipped_words + place * pieces;
  }

  template <class Team>
  void publish(Team t, index_t place, T value) const {
    local<vec<std::uint32_t, pieces>> parts = bit_cast<vec<std::uint32_t, pieces>>(value);
    LEAGUE_UNROLL
    for (int i = 0; i < pieces; ++i)
      atomic_ref(slot(t, place) + i).store_relaxed(std::uint64_t{tag} << 32 | parts.v[i]);
  }

  template <class Team>
  void look(Team t, index_t place, words_type& seen) const {
    LEAGUE_UNROLL
    for (int i = 0; i < pieces; ++i) seen.v[i] = atomic_ref(slot(t, place) + i).load_relaxed();
  }

  bool is_ready(const words_type& seen) const {
    bool ready = true;
    LEAGUE_UNROLL
    for (int i = 0; i < pieces; ++i) ready &= static_cast<std::uint32_t>(seen.v[i] >> 32) == tag;
    return ready;
  }

  static T value_in(const words_type& seen) {
    local<vec<std::uint32_t, pieces>> parts{};
    LEAGUE_UNROLL
    for (int i = 0; i < pieces; ++i) parts.v[i] = static_cast<std::uint32_t>(seen.v[i]);
    return bit_cast<T>(parts);
  }

  // For a value of another warp.
  template <class Team>
  T await(Team t, index_t place) const {
    local<words_type> seen{};
    for (look(t, place, seen); !is_ready(seen); look(t, place, seen)) Team::arch::pause();
    return value_in(seen);
  }
};

// The entries that a lane holds.
template <class Job>
struct entry_batch {
  using value = typename Job::value;
  using words_type = typename tagged_values<value>::words_type;
  static constexpr int size = triangular_tuning::batch<value>;

  vec<row_number, size> places;
  vec<value, size> factors;
  vec<value, size> found;
  unsigned lacking;  // a bit for each

  // Entries first, first + step and so on.
  template <class Team, class Count>
  void load(Team t, const Job& job, typename Job::row& row, Count first, int step) {
    const auto left = static_cast<int>(min<Count>(row.length - min(first, row.length), size * Team::lanes));
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) {
      places.v[k] = ignored_entry;
      if (k * step < left) job.load(t, row, first, step, k, places.v[k], factors.v[k]);
    }
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) {
      job.note(row, places.v[k], factors.v[k]);
      lacking |= places.v[k] < diagonal_entry ? 1U << k : 0U;
    }
  }

  // The places are pinned, or each one's address would stay in two more registers.
  template <class Team>
  void look(Team t, const Job& job) {
    local<vec<words_type, size>> seen{};
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) {
      if ((lacking >> k & 1) != 0) job.results.look(t, Team::arch::pinned(places.v[k]), seen.v[k]);
    }
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) {
      if (!job.results.is_ready(seen.v[k])) continue;
      found.v[k] = tagged_values<value>::value_in(seen.v[k]);
      lacking &= ~(1U << k);
    }
  }

  // In the order of the entries, and not of their arrival.
  value fold(value total) const {
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) {
      if (places.v[k] < diagonal_entry) total = Job::fold(total, by_parts(factors.v[k]), by_parts(found.v[k]));
    }
    return total;
  }

  // Zero if there is none.
  row_number after_latest() const {
    row_number after = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < size; ++k) after = max(after, places.v[k] < diagonal_entry ? places.v[k] + 1 : 0U);
    return after;
  }
};

// Most resident warps are many levels early, and would flood L2 if each looked at all that it lacks. So a warp first
// rests on one value, about two levels before its first row: twice as far back as that row's latest dependency.
template <class Team, class Job>
void rest_until_near(lane_group<Team> g, const Job& job, row_number after_latest, row_number position, int first_lane) {
  const index_t place = 2 * (index_t{g.reduce(after_latest, greater_of{})} - 1) - position;
  if (g.t.lane() == first_lane && place >= 0) job.results.await(g.t, place);
  g.t.sync_warp();
}

// Each active group computes the row at `position`. The first of them starts at `first_lane`.
template <class Team, class Job>
void resolve(lane_group<Team> g, const Job& job, row_number position, bool is_active, int first_lane) {
  using value = typename Job::value;
  const Team t = g.t;
  local<value> total{};
  local<typename Job::row> row = job.start(t, position, is_active && g.leads(), total);
  local<entry_batch<Job>> batch{};
  auto next = static_cast<decltype(row.length)>(g.first);
  bool must_load = is_active;
  bool is_waiting = is_active;
  LEAGUE_NO_UNROLL
  for (bool is_first = true;; is_first = false) {
    if (t.ballot(must_load) != 0) {
      if (must_load) batch.load(t, job, row, next, g.step);
      must_load = false;
      job.prepare(g, row);
      if (Job::is_in_level_order && is_first) gpu::rest_until_near(g, job, batch.after_latest(), position, first_lane);
    }
    batch.look(t, job);
    if (is_waiting && batch.lacking == 0) {
      total = batch.fold(total);
      const auto held = static_cast<decltype(next)>(g.step) * batch.size;
      must_load = is_waiting = row.length > held && next < row.length - held;
      next += held;
    }
    const std::uint64_t waiting = t.ballot(is_waiting);
    const bool is_complete = is_active && waiting >> (t.lane() & -g.step) << (64 - g.step) == 0;
    if (t.ballot(is_complete) != 0) {
      const value result = job.result(row, g.reduce(by_parts(total), typename Job::combine{}));
      if (is_complete && g.leads()) {
        job.results.publish(t, Team::arch::pinned(position), result);
        job.store(t, row, result);
      }
      is_active &= !is_complete;
      if (waiting == 0) return;
    } else if (!Job::is_in_level_order) {
      Team::arch::pause();
    }
  }
}

// Computes the rows of one task, with 2^width_bits lanes for each. A long row has the whole warp, in its turn.
template <class Team, class Job>
void resolve_task(Team t, const Job& job, index_t task, index_t rows, int width_bits) {
  const index_t first = (task * triangular_tuning::threads + t.warp() * Team::lanes) >> width_bits;
  if (first >= rows) return;
  const auto lanes = static_cast<int>(min<index_t>((rows - first) << width_bits, Team::lanes));
  const auto first_row = static_cast<row_number>(first);
  const unsigned longest = unsigned{triangular_tuning::most_lane_entries} << width_bits;
  const std::uint64_t long_rows =
      t.ballot(t.lane() < lanes && job.length(t, first_row + (t.lane() >> width_bits)) > longest);
  LEAGUE_NO_UNROLL
  for (int from = 0; from < lanes;) {
    const Team again = t.afresh();
    const std::uint64_t later = long_rows >> from;
    const bool is_long = (later & 1) != 0;
    const int to = is_long ? from + (1 << width_bits) : (later != 0 ? from + __builtin_ctzll(later) : lanes);
    const int width = is_long ? Team::lanes : 1 << width_bits;
    const bool is_mine = again.lane() >= from && again.lane() < to;
    gpu::resolve(lane_group<Team>{again, again.lane() & (width - 1), width}, job,
                 first_row + ((is_mine ? again.lane() : from) >> width_bits), is_long || is_mine, is_long ? 0 : from);
    from = to;
  }
}

constexpr index_t dataflow_tasks(index_t rows, int width_bits) {
  return ceil_div<index_t>(rows << width_bits, triangular_tuning::threads);
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
