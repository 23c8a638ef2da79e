// Dense solves of small items on a GPU. A group of up to 32 lanes has an item, which it reads once and writes once, and
// no barrier joins two warps.
//
// To factor, a lane keeps one row in registers. Rows stay in their lanes: a pivot only renumbers them, and its row
// reaches the others by shuffles. To solve, a lane keeps one column, and reads the factors from team memory.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/lu/gpu/block.hpp>
#include <league/kernels/lu/gpu/pivot.hpp>
#include <league/kernels/lu/gpu/reports.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct small_lu_kernel {
  static constexpr int threads = lu_tuning<T>::small_threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int run = lu_tuning<T>::run;

  // Each item's block of a, and then each one's block of b.
  struct shared {
    int sources[threads];
    alignas(chunk_bytes) T blocks[2 * threads * (side + 1)];
  };

  lu_problem<T> p;
  lu_reports reports;
  int bits;  // a group has 2^bits lanes

  int pitch() const { return (1 << bits) + 1; }
  int member(team t) const { return t.thread() & ((1 << bits) - 1); }
  int shared_bytes() const { return threads * (bytes_of<int> + (p.rhs > 0 ? 2 : 1) * pitch() * bytes_of<T>); }

  void operator()(team t, shared& s) const {
    const index_t wanted = (t.index() * threads + t.thread()) >> bits;
    const bool live = wanted < p.count && reports.can_follow(t, p.a, wanted) && reports.can_follow(t, p.b, wanted);
    const index_t item = live ? wanted : 0;
    const int rows = live ? p.n : 0;
    const int k = member(t);
    T* const a = s.blocks + (t.thread() - k) * pitch();
    mover(t, p.a, rows, p.n).load(p.a.matrix(item, t), same_rows{}, p.a.conjugate, a, pitch());
    t.sync_warp();

    local<step_result> mine{k, 0};
    if (p.factors()) {
      mine = factor(t, a);
    } else if (k < rows) {
      mine = {p.reads_pivots() ? p.pivot(t, item, k) : k, p.given_status(t, item, k)};
    }
    LEAGUE_NO_UNROLL
    for (int apart = 1; apart < 1 << bits; apart *= 2)
      mine.status = first_fault{}(mine.status, t.shuffle(mine.status, t.lane() ^ apart));
    if (live && k == 0) p.report(t, item, mine.status, reports.flags);

    if (p.job == lu_job::factor) {
      if (k < rows) *t.global(p.pivots.at(item, k)) = mine.pivot;
      mover(t, p.a, rows, p.n).store(a, pitch(), p.a.matrix(item, t));
    } else {
      s.sources[t.thread()] = source_row(t, mine.pivot);
      solve(t.afresh(), s, item, rows);
    }
  }

 private:
  // Lane k has step k's.
  struct step_result {
    int pivot;
    std::int32_t status;
  };

  block_mover<T> mover(team t, const matrix_batch<T>& m, int rows, int cols) const {
    return {member(t), bits, bits, bits, rows, cols, is_row_major(m)};
  }

  // As in `substitute`, each step moves the row up by one register.
  step_result factor(team t, T* a) const {
    const int me = member(t);
    local<vec<T, side>> row = read_row(t, a + me);
    local<step_result> mine{me, 0};
    int position = me;
    LEAGUE_NO_UNROLL
    for (int k = 0; k < p.n; ++k) {
      const int best =
          gpu::best_row(t, position >= k && me < p.n ? pivot_key(row.v[0]) : -1, position * 64 + t.lane(), bits);
      const T pivot = t.shuffle(row.v[0], best);
      if (me == k) mine = {best / 64, status_of(k, pivot)};
      position = exchanged(position, k, best / 64);
      const bool is_below = position > k && me < p.n && !is_zero(pivot);
      const T multiplier = gpu::multiplier_of(is_below, row.v[0], pivot);
      a[k * pitch() + me] = pick(is_below, multiplier, row.v[0]);
      LEAGUE_UNROLL
      for (int first = 0; first < side; first += run) {
        if (first >= p.n - 1 - k) break;
        LEAGUE_UNROLL
        for (int i = 1; i <= run; ++i) {
          const int j = first + i;
          if (j < side) row.v[j - 1] = minus_product(multiplier, t.shuffle(row.v[j], best), row.v[j]);
        }
      }
    }
    row = read_row(t, a + me);
    t.sync_warp();
    write_row(t, a + position, row);
    t.sync_warp();
    return mine;
  }

  // In whole runs, which a block has room for. The pitch is pinned, or each of its multiples would keep a register.
  template <class Team>
  vec<T, side> read_row(Team /*t*/, const T* start) const {
    const int step = Team::arch::pinned(pitch());
    local<vec<T, side>> values{};
    LEAGUE_UNROLL
    for (int first = 0; first < side; first += run) {
      if (first >= p.n) continue;
      LEAGUE_UNROLL
      for (int i = 0; i < run; ++i) values.v[first + i] = start[(first + i) * step];
    }
    return values;
  }

  template <class Team>
  void write_row(Team /*t*/, T* start, const vec<T, side>& values) const {
    const int step = Team::arch::pinned(pitch());
    LEAGUE_UNROLL
    for (int first = 0; first < side; first += run) {
      if (first >= p.n) continue;
      LEAGUE_UNROLL
      for (int i = 0; i < run; ++i) start[(first + i) * step] = values.v[first + i];
    }
  }

  // The row of b that the exchanges bring to this lane's place.
  int source_row(team t, int pivot) const {
    int row = member(t);
    LEAGUE_NO_UNROLL
    for (int k = p.n - 1; k >= 0; --k) row = exchanged(row, k, t.shuffle(pivot, t.lane() - member(t) + k));
    return row;
  }

  void solve(team t, shared& s, index_t item, int rows) const {
    const int me = member(t);
    const int* const sources = s.sources + (t.thread() - me);
    const T* const a = s.blocks + (t.thread() - me) * pitch();
    T* const b = s.blocks + (threads + t.thread() - me) * pitch();
    LEAGUE_NO_UNROLL
    for (int col = 0; col < p.rhs; col += 1 << bits) {
      const int cols = min(1 << bits, static_cast<int>(p.rhs) - col);
      const strided_rows<T> sides = gpu::from(p.b.matrix(item, t), 0, rows > 0 ? col : 0);
      t.sync_warp();
      if (p.job == lu_job::invert) {
        LEAGUE_NO_UNROLL
        for (int j = 0; j < cols; ++j) b[j * pitch() + me] = convert<T>(sources[me] == j ? 1 : 0);
      } else {
        mover(t.afresh(), p.b, rows, cols).load(sides, sources, false, b, pitch());
      }
      t.sync_warp();
      if (me < cols && p.solves_lower()) gpu::substitute<1>(t, a, pitch(), rows, p.is_unit_lower(), b + me * pitch());
      if (me < cols && p.solves_upper()) gpu::substitute<-1>(t, a, pitch(), rows, p.unit_diagonal, b + me * pitch());
      t.sync_warp();
      mover(t.afresh(), p.b, rows, cols).store(b, pitch(), sides);
    }
  }
};

LEAGUE_END_INLINE

template <class T>
bool suits_small_lu(const lu_problem<T>& p) {
  return p.n <= lu_tuning<T>::side && p.rhs <= lu_tuning<T>::most_small_rhs;
}

template <class Unit, class T>
void small_lu(const site<Unit>& at, const lu_problem<T>& p, lu_reports reports) {
  const small_lu_kernel<T> kernel{p, reports, ceil_log2(max(p.n, lu_tuning<T>::run))};
  gpu::launch(at, ceil_div<index_t>(p.count, kernel.threads >> kernel.bits), kernel, kernel.shared_bytes());
}

}  // namespace league::detail::gpu
