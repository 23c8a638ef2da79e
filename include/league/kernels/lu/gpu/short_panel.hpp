// One team factors a panel that has at most a row for each thread, in registers, with one barrier a column.
//
// Rows stay in their threads until the end. Each warp offers its best row in team memory, and after the barrier all
// take the best of those. A step rotates a row by one register, so the loop over steps need not be unrolled.
#pragma once

#include <league/kernels/lu/gpu/block.hpp>
#include <league/kernels/lu/gpu/pivot.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct short_panel {
  static constexpr int threads = lu_tuning<T>::threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int groups = threads / fewest_lanes;
  static constexpr int strip = block_mover<T>::batch;  // columns that are turned at a time
  static constexpr int pitch = fewest_lanes + 1;
  static constexpr int width = per_chunk<T>;

  // A step's offers are still read while the next step's are made.
  struct shared {
    alignas(chunk_bytes) T offered[2][groups][side];
    pivot_candidate<T> candidates[2][groups];
    T strips[groups][strip * pitch];
    int positions[threads];
  };

  strided_rows<T> a;  // from the panel's corner
  int rows;
  int cols;

  template <class Team>
  panel_step<T> factor(Team t, shared& s) const {
    const bool has_rows = t.warp() * Team::lanes < rows;
    local<vec<T, side>> row{};
    if (has_rows) row = read(t, s);
    local<panel_step<T>> mine{};
    int position = t.thread();
    LEAGUE_NO_UNROLL
    for (int k = 0; k < cols; ++k) {
      if (has_rows) offer(t, s, row, k, position);
      t.barrier();
      if (!has_rows) continue;
      local<pivot_candidate<T>> best = pivot_candidate<T>(s.candidates[k % 2][0]);
      LEAGUE_NO_UNROLL
      for (int w = 1; w * Team::lanes < rows; ++w) best = gpu::better_of(best, s.candidates[k % 2][w]);
      const int pivot = static_cast<int>(best.row) / threads;
      const T* const u = s.offered[k % 2][static_cast<int>(best.row) % threads / Team::lanes];
      if (t.thread() == k) mine = {pivot, u[0]};
      position = exchanged(position, k, pivot);
      row = eliminate(row, u, position > k && position < rows);
    }
    if (!has_rows) return mine;
    LEAGUE_NO_UNROLL
    for (int k = cols; k < side; ++k) {
      const T first = row.v[0];
      LEAGUE_UNROLL
      for (int j = 1; j < side; ++j) row.v[j - 1] = row.v[j];
      row.v[side - 1] = first;
    }
    write(t.afresh(), s, row, position);
    return mine;
  }

 private:
  // The finished columns are offered as zeros.
  template <class Team>
  void offer(Team t, shared& s, const vec<T, side>& row, int k, int position) const {
    const pivot_key_t<T> key = position >= k && position < rows ? pivot_key(row.v[0]) : -1;
    const int place = position * threads + t.thread();
    T* const offered = s.offered[k % 2][t.warp()];
    if (gpu::best_row(t, key, place, log2_of<Team::lanes>) == place) {
      s.candidates[k % 2][t.warp()] = {key, place};
      LEAGUE_UNROLL
      for (int j = 0; j < side; j += width) {
        local<vec<T, width>> chunk{};
        LEAGUE_UNROLL
        for (int e = 0; e < width; ++e) chunk.v[e] = row.v[j + e];
        gpu::store(offered + j, chunk);
      }
    }
    t.sync_warp();
    if (t.lane() < k) offered[side - 1 - t.lane()] = T{};
  }

  static vec<T, side> eliminate(const vec<T, side>& row, const T* u, bool is_later) {
    const bool is_below = is_later && !is_zero(u[0]);
    const T multiplier = gpu::multiplier_of(is_below, row.v[0], u[0]);
    local<vec<T, side>> next{};
    LEAGUE_UNROLL
    for (int j = 0; j < side; j += width) {
      local<vec<T, width>> chunk = gpu::load<width>(u + j);
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e)
        next.v[(j + e + side - 1) % side] = minus_product(multiplier, chunk.v[e], row.v[j + e]);
    }
    next.v[side - 1] = pick(is_below, multiplier, row.v[0]);
    return next;
  }

  // 32 lanes move their rows' part of a strip.
  block_mover<T> mover(team t, int col) const {
    const int member = t.thread() % fewest_lanes;
    return {member,
            log2_of<fewest_lanes>,
            log2_of<fewest_lanes>,
            log2_of<strip>,
            min(rows - (t.thread() - member), fewest_lanes),
            min(cols - col, strip),
            is_row_major(a)};
  }

  vec<T, side> read(team t, shared& s) const {
    const int member = t.thread() % fewest_lanes;
    T* const turned = s.strips[t.thread() / fewest_lanes];
    local<vec<vec<T, strip>, side / strip>> fetched{};
    LEAGUE_UNROLL
    for (int i = 0; i < side / strip; ++i)
      fetched.v[i] = mover(t, i * strip).fetch(gpu::from(a, t.thread() - member, i * strip), same_rows{});
    local<vec<T, side>> row{};
    LEAGUE_UNROLL
    for (int i = 0; i < side / strip; ++i) {
      LEAGUE_UNROLL
      for (int e = 0; e < strip; ++e) turned[mover(t, 0).place(e, pitch)] = fetched.v[i].v[e];
      t.sync_warp();
      LEAGUE_UNROLL
      for (int e = 0; e < strip; ++e) row.v[i * strip + e] = turned[e * pitch + member];
      t.sync_warp();
    }
    return row;
  }

  void write(team t, shared& s, const vec<T, side>& row, int position) const {
    const int member = t.thread() % fewest_lanes;
    T* const turned = s.strips[t.thread() / fewest_lanes];
    s.positions[t.thread()] = position;
    LEAGUE_UNROLL
    for (int i = 0; i < side / strip; ++i) {
      LEAGUE_UNROLL
      for (int e = 0; e < strip; ++e) turned[e * pitch + member] = row.v[i * strip + e];
      t.sync_warp();
      mover(t, i * strip).store(turned, pitch, gpu::from(a, 0, i * strip), s.positions + (t.thread() - member));
      t.sync_warp();
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
