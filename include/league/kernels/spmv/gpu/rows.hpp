// CSR times a vector on a GPU, with a few lanes for each row. A warp copies its rows' entries to shared memory,
// coalesced, so it can give a row fewer lanes than a sector has entries. Neighbouring rows then read neighbouring x.
//
// With repeats, a row reads the columns of its run's first row, which the cache holds, and its own never leave memory.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/spmv/gpu/tuning.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class Matrix, bool HasRepeats>
struct row_spmv {
  using problem = sparse_product<Matrix, T>;
  using value = typename Matrix::value;
  using index = typename Matrix::index;
  using saves_registers = void;
  static constexpr int threads = spmv_tuning::row_threads;
  static constexpr int per_lane = spmv_tuning::row_entries_per_lane<typename Matrix::value>;
  static constexpr int alignment = spmv_tuning::sector_entries;
  static constexpr int batch = spmv_tuning::row_loads_in_flight;
  static_assert(batch == 4, "read_turned moves four values");
  static constexpr bool turns = sizeof(value) == 8;  // a batch of smaller values spans too few banks

  struct four_values {
    value a, b, c, d;
  };

  struct shared {
    value values[threads * per_lane];
    index columns[HasRepeats ? 1 : threads * per_lane];
  };

  problem whole;
  const row_repeat* repeats;
  int width_bits;  // of a row's lanes

  void operator()(team t, shared& s) const {
    constexpr int chunk = team::lanes * per_lane;
    local<problem> p = whole.in(t);
    const index_t top = (t.index() * threads + t.warp() * t.lanes) >> width_bits;
    if (top >= p.rows) return;
    const index_t wanted = top + (t.lane() >> width_bits);
    const index_t row = min(wanted, p.rows - 1);
    const index_t end = p.row_end(row);
    const index_t start = p.row_start(row);
    const row_repeat repeat = HasRepeats ? t.global(repeats)[row] : row_repeat{0};
    const index_t span_start = t.shuffle(start, 0);
    const index_t span_end = t.shuffle(end, t.lanes - 1);
    const int width = 1 << width_bits;
    value* const values = s.values + t.warp() * chunk;
    index* const staged = s.columns + (HasRepeats ? 0 : t.warp() * chunk);
    T sum{};
    LEAGUE_NO_UNROLL
    for (index_t first = span_start / alignment * alignment; first < span_end; first += chunk) {
      stage(t, p, first, static_cast<int>(min<index_t>(span_end - first, chunk)), values, staged);
      t.sync_warp();
      const auto from =
          static_cast<int>(min<index_t>(max<index_t>(start - first, 0), chunk)) + (t.lane() & (width - 1));
      const auto to = static_cast<int>(min<index_t>(max<index_t>(end - first, 0), chunk));
      if constexpr (HasRepeats) {
        const index_t shift = repeat.shifts() ? repeat.distance() : 0;
        sum = add(t, p, values, p.columns, first - repeat.distance() * (end - start), shift, from, to, sum);
      } else {
        sum = add(t, p, values, staged, 0, 0, from, to, sum);
      }
      t.sync_warp();
    }
    LEAGUE_NO_UNROLL
    for (int step = 1; step < width; step *= 2) sum = sum + t.shuffle(sum, t.lane() ^ step);
    if (wanted == row && (t.lane() & (width - 1)) == 0) p.write(row, 0, sum);
  }

  static void stage(team t, const problem& p, index_t first, int count, value* values,
                    [[maybe_unused]] index* columns) {
    local<vec<value, per_lane>> held{};
    local<vec<index, per_lane>> held_columns{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_lane; ++i) {
      if (t.lane() + i * t.lanes >= count) continue;
      held.v[i] = by_parts((p.values + first + t.lane())[i * t.lanes]);
      if constexpr (!HasRepeats) held_columns.v[i] = (p.columns + first + t.lane())[i * t.lanes];
    }
    t.sync_warp();  // Optimisation barrier: without it ptxas stores some before it loads the rest.
    LEAGUE_UNROLL
    for (int i = 0; i < per_lane; ++i) {
      values[t.lane() + i * t.lanes] = by_parts(held.v[i]);
      if constexpr (!HasRepeats) columns[t.lane() + i * t.lanes] = held_columns.v[i];
    }
  }

  // This lane's share of places `from` to `to`, whose columns are `lead` further on.
  T add(team t, const problem& p, const value* values, const index* columns, index_t lead, index_t shift, int from,
        int to, T sum) const {
    const int width = 1 << width_bits;
    // In bytes, and from where column zero would be, an element of x is one multiply-add away.
    using stored = plain_t<decltype(*p.x)>;
    const std::uint64_t x_pitch = p.x_stride * sizeof(stored);
    const std::uint64_t x_origin = bit_cast<std::uint64_t>(p.x) + (shift - p.base) * x_pitch;
    const int turn = turns && width > 1 ? ((t.lane() >> width_bits) - (from >> width_bits)) & (batch - 1) : 0;
    LEAGUE_NO_UNROLL
    for (int place = from; t.ballot(place < to) != 0; place += batch * width) {
      local<vec<T, batch>> factors{};
      if (place < to) {
        LEAGUE_UNROLL
        for (int i = 0; i < batch; ++i) {  // past the row's end its last column again, so that the loads share one test
          const auto column = static_cast<std::make_unsigned_t<index>>(columns[lead + min(place + i * width, to - 1)]);
          factors.v[i] = by_parts(*t.global(bit_cast<const stored*>(x_origin + column * x_pitch)));
        }
      }
      t.sync_warp();  // Optimisation barrier: without it ptxas waits for each load before the next.
      const four_values& entries = read_turned(values, place, turn);
      sum = add_if(place < to, entries.a, factors.v[0], sum);
      sum = add_if(place + width < to, entries.b, factors.v[1], sum);
      sum = add_if(place + 2 * width < to, entries.c, factors.v[2], sum);
      sum = add_if(place + 3 * width < to, entries.d, factors.v[3], sum);
    }
    return sum;
  }

  static T add_if(bool exists, value entry, T factor, T sum) {
    if (exists) sum = multiply_add(convert<T>(entry), factor, sum);
    return sum;
  }

  // A lane's batch, read from its `turn`-th value round. That puts neighbouring rows in different banks, wherever they
  // start. The values are then turned back, because x is best read in the rows' own order.
  four_values read_turned(const value* values, int place, int turn) const {
    const value a = read(values, place, turn);
    const value b = read(values, place, turn + 1);
    const value c = read(values, place, turn + 2);
    const value d = read(values, place, turn + 3);
    const bool by_one = (turn & 1) != 0;
    const bool by_two = (turn & 2) != 0;
    const value e = pick(by_one, d, a), f = pick(by_one, a, b), g = pick(by_one, b, c), h = pick(by_one, c, d);
    return {pick(by_two, g, e), pick(by_two, h, f), pick(by_two, e, g), pick(by_two, f, h)};
  }

  value read(const value* values, int place, int step) const {
    return by_parts(values[min(place + ((step & (batch - 1)) << width_bits), team::lanes * per_lane - 1)]);
  }

  static value pick(bool is_first, value first, value second) {
    if constexpr (turns) {
      return bit_cast<value>(is_first ? bit_cast<std::uint64_t>(first) : bit_cast<std::uint64_t>(second));
    } else {
      return second;
    }
  }
};

LEAGUE_END_INLINE

// A warp gets as many rows of the mean length as it can stage at once.
template <bool HasRepeats, class Unit, class T, class Matrix>
void spmv_by_rows(const site<Unit>& at, const sparse_product<Matrix, T>& p, const row_repeat* repeats) {
  using kernel = row_spmv<T, Matrix, HasRepeats>;
  const index_t room = at.facts.lanes * kernel::per_lane - (kernel::alignment - 1);
  const index_t width = ceil_div(p.entries * at.facts.lanes, p.rows * room);
  const int width_bits = ceil_log2(min<index_t>(width, at.facts.lanes));
  gpu::launch(at, ceil_div<index_t>(p.rows << width_bits, kernel::threads), kernel{p, repeats, width_bits});
}

}  // namespace league::detail::gpu
