// Merge-path SpMV on a GPU (Merrill and Garland, SC16). The offsets, columns and values are each read once, coalesced.
//
// A team walks a span of the path, a tile at a time. It stores every row that ends in its span, and leaves what it has
// of the row that does not as a carry. A second phase adds each row's carries in order. Scratch is one carry a team.
//
// It checks the matrix as it goes. Whatever the offsets hold, a search ends within the arrays, so the tiles cover every
// row unless one runs backward. A team stops before it stores a tile that has a fault.
#pragma once

#include <league/gpu/phases.hpp>
#include <league/gpu/search.hpp>
#include <league/kernels/spmv/gpu/tuning.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct row_carry {
  index_t row;
  T sum;
};

// The sum since the last row that ended, for a scan that starts again at each.
template <class T>
struct open_row {
  T sum;
  int restarted;

  friend open_row operator+(open_row a, open_row b) {
    return {b.restarted != 0 ? b.sum : a.sum + b.sum, a.restarted | b.restarted};
  }
};

template <class T, class Matrix>
struct merge_spmv {
  using problem = sparse_product<Matrix, T>;
  using saves_registers = void;
  static constexpr int threads = spmv_tuning::threads;
  static constexpr int steps = spmv_tuning::steps_per_thread<T>;
  static constexpr int tile = threads * steps;
  static constexpr int most_tiles = threads - 1;  // a thread finds each boundary

  struct shared {
    T terms[tile];                     // a tile's products, and after them its rows' sums
    std::uint16_t row_ends[tile + 1];  // counted from the tile's first entry
    path_point bounds[most_tiles + 1];
    warp_totals<open_row<T>, threads> totals;
    int is_faulty;
  };

  struct path_part {
    int rows;
    int entries;
  };

  problem whole;
  row_carry<T>* carries;
  int tiles;  // of each team
  index_t* fault;

  void operator()(team t, shared& s) const {
    local<problem> p = whole.in(t);
    find_bounds(t, s, p);
    if (t.thread() == threads - 1) s.is_faulty = p.has_sound_ends() ? 0 : 1;
    t.barrier();
    T carry{};
    for (int i = 0; i < tiles && s.bounds[i].row < p.rows; ++i) {
      const path_point first = s.bounds[i];
      const path_point last = s.bounds[i + 1];
      const path_part size{static_cast<int>(last.row - first.row), static_cast<int>(last.entry - first.entry)};
      if (last.row < first.row || last.entry < first.entry || !load_tile(t, s, p, first, size)) s.is_faulty = 1;
      t.barrier();
      if (s.is_faulty != 0) break;
      carry = sum_rows(t, s, size, carry);
      t.barrier();
      store_rows(t, s, p, first, size);
      t.barrier();
    }
    if (t.thread() != 0) return;
    t.global(carries)[t.index()] = {s.bounds[tiles].row, carry};
    if (s.is_faulty != 0) *t.global(fault) = 1;
  }

  // With few tiles a warp makes each search.
  void find_bounds(team t, shared& s, const problem& p) const {
    const bool by_warps = tiles < threads / team::lanes;
    const int bound = by_warps ? t.warp() : t.thread();
    if (bound > tiles) return;
    const index_t step = min((t.index() * tiles + bound) * tile, p.rows + p.entries);
    const path_point found = by_warps ? locate_by_warp(t, p, step) : p.locate(step);
    if (!by_warps || t.lane() == 0) s.bounds[bound] = found;
  }

  static path_point locate_by_warp(team t, const problem& p, index_t step) {
    const ends_within<typename Matrix::offset> has_ended{p.offsets + 1, step + p.base};
    const index_t row = gpu::warp_first_not(t, max<index_t>(step - p.entries, 0), min(step, p.rows), has_ended);
    return {row, step - row};
  }

  // The place in the tile of a thread's i-th load. They start `lead` in, on a sector, and the last wraps round.
  static int place(team t, int lead, int i) {
    const int e = t.thread() + lead + i * threads;
    return i == steps - 1 && e >= tile ? e - tile : e;
  }

  // Returns whether this thread's offsets and columns are sound.
  static bool load_tile(team t, shared& s, const problem& p, path_point first, path_part size) {
    const auto lead = static_cast<int>(-first.entry & (spmv_tuning::sector_entries - 1));
    local<vec<typename Matrix::index, steps>> columns{};
    local<vec<typename Matrix::value, steps>> terms{};
    LEAGUE_UNROLL
    for (int i = 0; i < steps; ++i) {
      if (const int e = place(t, lead, i); e < size.entries) {
        columns.v[i] = p.columns[first.entry + e];
        terms.v[i] = p.values[first.entry + e];
      }
    }
    bool is_sound = true;
    if (t.thread() == 0) s.row_ends[size.rows] = tile;
    for (int r = t.thread(); r < size.rows; r += threads) {
      const typename Matrix::offset start = p.offsets[first.row + r];
      const typename Matrix::offset end = p.offsets[first.row + r + 1];
      const auto in_tile = static_cast<std::uint64_t>(end) - static_cast<std::uint64_t>(p.base + first.entry);
      is_sound = is_sound && start <= end && in_tile <= static_cast<std::uint64_t>(size.entries);
      s.row_ends[r] = static_cast<std::uint16_t>(in_tile);
    }
    const auto range = column_range<typename Matrix::index>::of(p.base, p.cols);
    local<vec<T, steps>> factors{};
    LEAGUE_UNROLL
    for (int i = 0; i < steps; ++i) {
      if (place(t, lead, i) >= size.entries) continue;
      is_sound = is_sound && range.holds(columns.v[i]);
      factors.v[i] = p.x[static_cast<index_t>(min(range.place(columns.v[i]), range.last)) * p.x_stride];
    }
    LEAGUE_UNROLL
    for (int i = 0; i < steps; ++i) s.terms[place(t, lead, i)] = convert<T>(terms.v[i]) * factors.v[i];
    return is_sound;
  }

  // The rows that have ended after `step` steps of the tile.
  static int rows_before(const shared& s, path_part size, int step) {
    return detail::first_not<int>(max(step - size.entries, 0), min(step, size.rows),
                                  ends_within<std::uint16_t, int>{s.row_ends, step});
  }

  // Each thread walks its steps. A scan then brings it what earlier threads had of the first row it ended.
  static T sum_rows(team t, shared& s, path_part size, T carry) {
    const int length = size.rows + size.entries;
    const int start = min(t.thread() * steps, length);
    const int first_row = rows_before(s, size, start);
    T* const sums = s.terms + size.entries;
    int row = first_row;
    int row_end = s.row_ends[row];
    T sum{};
    LEAGUE_UNROLL
    for (int i = 0; i < steps; ++i) {
      if (start + i >= length) continue;
      if (const int entry = start + i - row; entry < row_end) {
        sum = sum + s.terms[entry];
      } else {
        sums[row] = sum;
        sum = {};
        row_end = s.row_ends[++row];
      }
    }
    const open_row<T> mine{sum, row != first_row ? 1 : 0};
    const scan_result<open_row<T>> scan = t.exclusive_scan(mine, open_row<T>{carry, 0}, plus{}, s.totals);
    if (row != first_row) sums[first_row] = scan.before.sum + sums[first_row];
    return scan.total.sum;
  }

  static void store_rows(team t, const shared& s, const problem& p, path_point first, path_part size) {
    for (int r = t.thread(); r < size.rows; r += threads) {
      T* const y = p.y + (first.row + r) * p.y_stride;
      *y = scale_and_add(p.alpha, s.terms[size.entries + r], p.beta, y);
    }
  }
};

// A warp looks at each carry. If it is its row's first, the warp adds all of that row's.
template <class T, class Offset>
struct add_carries {
  using shared = no_shared;
  static constexpr int threads = spmv_tuning::threads;

  const Offset* offsets;
  T* y;
  index_t y_stride;
  T alpha;
  const row_carry<T>* carries;
  index_t count;
  int span;  // the steps of each team that left one
  int base;

  void operator()(team t, shared& /*none*/) const {
    const row_carry<T>* const all = t.global(carries);
    const index_t first = t.index() * (threads / team::lanes) + t.warp();
    if (first >= count) return;
    const index_t row = all[first].row;
    if (first > 0 && all[first - 1].row == row) return;
    const index_t ending_team = (static_cast<index_t>(t.global(offsets)[row + 1]) - base + row) / span;
    T sum{};
    LEAGUE_UNROLL_BY(4)
    for (index_t i = first + t.lane(); i < ending_team; i += team::lanes) sum = sum + all[i].sum;
    sum = t.warp_reduce(sum, plus{});
    T* const place = t.global(y) + row * y_stride;
    if (t.lane() == 0) *place = scaled_plus(alpha, sum, *place);
  }
};

template <class Unit, class T, class Matrix>
bool spmv_by_path(const site<Unit>& at, const sparse_product<Matrix, T>& p) {
  using kernel = merge_spmv<T, Matrix>;
  const index_t all_tiles = ceil_div<index_t>(p.rows + p.entries, kernel::tile);
  const index_t wanted_teams = index_t{at.facts.processors} * spmv_tuning::teams_per_processor;
  const index_t tiles = min<index_t>(ceil_div(all_tiles, wanted_teams), kernel::most_tiles);
  const index_t teams = ceil_div(all_tiles, tiles);
  const scratch<row_carry<T>> carries(at, teams);
  const tally<index_t> fault(at);
  using adder = add_carries<T, typename Matrix::offset>;
  const index_t carried = teams - 1;  // the last team ends the last row
  const phase add{ceil_div<index_t>(carried, adder::threads / at.facts.lanes),
                  adder{p.offsets, p.y, p.y_stride, p.alpha, carries.data(), carried,
                        static_cast<int>(tiles * kernel::tile), static_cast<int>(p.base)}};
  gpu::launch_phases(at, fault, phase{teams, kernel{p, carries.data(), static_cast<int>(tiles), fault.data()}},
                     gpu::unless_set(fault.data(), add));
  return fault.value() == 0;
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
