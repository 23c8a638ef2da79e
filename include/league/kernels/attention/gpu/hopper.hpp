// FlashAttention-3 (Shah and others, arXiv 2407.08608). A warpgroup keeps 64 queries and their sums in registers, and
// TMA streams the keys and values past the team. Memory traffic is FlashAttention-2's.
//
// The softmax is hidden twice over: that of one tile runs beside the weighted sum of the tile before, and the
// warpgroups take turns to start their products, so one's softmax falls into another's products.
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/kernels/attention/gpu/softmax.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// In place of a named_t.
struct unadjusted {
  plain_scores value;
};

template <class Tiling>
struct hopper_attention : forward_rows<Tiling, unadjusted> {
  using rows_type = forward_rows<Tiling, unadjusted>;
  using products = group_row_engine<typename Tiling::engine::element>;
  using tile = typename Tiling::tile;
  using queries = typename products::template held_rows<Tiling::rows_of(32), Tiling::dim, Tiling::held_cols>;
  using scores = typename rows_type::scores;
  using sums = typename rows_type::sums;
  using states = typename rows_type::states;
  using factors = typename rows_type::per_row;
  static constexpr int threads = Tiling::threads;
  static constexpr unsigned runs_on = isa_wgmma;
  static_assert(Tiling::groups >= 2 && Tiling::stages >= 3, "league: warpgroups take turns, and each holds two stages");

  struct shared {
    union {
      tile ring[Tiling::stages];
      non_finite_notes<typename Tiling::engine, sums, threads> notes;  // after the last product
    };
    typename queries::tile rest_of_q;
    ring_signals<Tiling::stages> signals;
    int has_cleared;  // a NaN or an infinity from a value that some row sees
    int is_last;
  };

  const tensor_map* maps;  // of k and v

  void operator()(team t, shared& s) const {
    if (!this->has_bad_length(t)) attend(t, s);
  }

  // Keys run one tile ahead of values: k0, k1, v0, k2, v1 and so on.
  struct source {
    const tensor_map* maps;
    box_place first;
    int tiles;
    int done = 0;

    bool has_next() const { return done < 2 * tiles; }
    static int next_bytes() { return bytes_of<tile>; }

    template <class Team>
    void request(Team t, tile& to, std::uint64_t* signal) const {
      const bool is_values = done == 2 * tiles - 1 || (done > 0 && done % 2 == 0);
      const int number = is_values ? (done - 1) / 2 : (done + 1) / 2;
      to.request(t, maps + (is_values ? 1 : 0), {0, first.row + number * tile::rows, first.inner, first.outer}, signal);
    }

    template <class Team>
    void advance(Team /*t*/) {
      ++done;
    }
  };

  // The tiles end where the keys do, and the first hides what it covers before them. So nothing past a sequence's
  // length is read, where TMA would stop only at the end of the array.
  template <class Team>
  void attend(Team t, shared& s) const {
    const head_place& place = this->place_of(t);
    const int length = key_length(t, this->p.shape, place.batch);
    const seen_cols& seen = seen_cols::of<Tiling>(t, place, this->p.shape.keys_seen(length));
    const col_range split = this->split_of(t, seen.by_team);
    const col_range keys{t.shuffle(split.first, 0), t.shuffle(split.end, 0)};
    const int tiles = ceil_div(max(keys.end - keys.first, 0), tile::rows);
    const int start = keys.end - tiles * tile::rows;

    // Whether the tile from `first` has keys that a row does not see. TMA gives zeros for those before key 0.
    const col_range seen_by_all{t.shuffle(max(seen.by_whole_team.first, keys.first), 0),
                                t.shuffle(seen.by_whole_team.end, 0)};
    const auto may_hide = [seen_by_all](int first) {
      return max(first, 0) < seen_by_all.first || first + tile::rows > seen_by_all.end;
    };
    if (t.thread() == 0) s.has_cleared = 0;

    local<tma_pipeline<Team, tile, Tiling::stages, threads, source>> ring{
        t, s.ring, s.signals, source{maps, {0, start, place.key_head, place.batch}, tiles}};
    local<sums> out{};
    local<states> rows = this->first_states();
    if (tiles > 0) {
      const auto& loaded = load_rows<typename Tiling::engine, Tiling::dim>(t, this->p.q, place, this->p.shape.dim);
      const queries& q = queries::of(t, products::fragments_of(t, loaded), s.rest_of_q);
      const ping_pong order{uniform_warp(t) / 4};
      local<scores> x = products::start_dots(t, q, ring.acquire());
      Team::arch::template wait_for_products<0>();
      x = Team::arch::settled(x);
      ring.release(t);
      this->mask(t.afresh(), x, start, length, keys.first);
      to_weights(t, x, rows);
      auto&& weights = products::fragments_of(t, x);

      order.open(t);
      LEAGUE_NO_UNROLL
      for (int first = start + tile::rows; first < keys.end; first += tile::rows) {
        const tile& next_keys = ring.acquire();
        tile& values = ring.acquire();
        if (order.group == 0 && may_hide(first - tile::rows))
          clear_values(t.afresh(), s, values, keys.first - (first - tile::rows));
        order.await(t);
        x = products::start_dots(t, q, next_keys);
        out = products::start_weighted(t, weights, values, out);
        order.pass_on(t);
        Team::arch::template wait_for_products<1>();
        x = Team::arch::settled(x);
        if (this->units.scales_first || seen.is_edge(first, tile::rows)) this->mask(t.afresh(), x, first, length, 0);
        local<factors> shrink = to_weights(t, x, rows);
        x = Team::arch::settled(x);
        ring.release(t);  // its branch also keeps ptxas from moving the wait up into the softmax
        Team::arch::template wait_for_products<0>();
        out = Team::arch::settled(out);
        ring.release(t);
        weights = products::fragments_of(t, x);
        rescale(t, out, shrink);
      }
      tile& values = ring.acquire();
      if (order.group == 0 && may_hide(keys.end - tile::rows))
        clear_values(t.afresh(), s, values, keys.first - (keys.end - tile::rows));
      order.close(t);

      out = products::start_weighted(t, weights, values, out);
      Team::arch::template wait_for_products<0>();
      out = Team::arch::settled(out);
      if (s.has_cleared != 0) add_cleared(t.afresh(), s, keys, seen_by_all, length, out);
    }
    this->finish(t.afresh(), rows, out, s.is_last);
  }

  // As gpu/hidden.hpp does for the other kernels. The first warpgroup clears a tile of values before its turn, and so
  // before every other group's. No row sees the keys before the tile's row `least`.
  template <class Team>
  static void clear_values(Team t, shared& s, tile& values, int least) {
    using T = typename rows_type::T;
    using test = non_finite<T>;
    typename test::word marks = 0;
    LEAGUE_UNROLL_BY(8)
    for (int i = 0; i < tile::chunks; i += warpgroup_threads)
      marks |= test::marks(test::read(static_cast<T*>(values.chunk(i + t.thread()))));
    if (marks != 0) {
      bool is_seen = false;
      LEAGUE_NO_UNROLL
      for (int i = t.thread(); i < tile::chunks; i += warpgroup_threads)
        is_seen |= test::clear(static_cast<T*>(values.chunk(i))) && tile::row_of_chunk(i) >= least;
      if (is_seen) atomic_ref(&s.has_cleared).fetch_add(1);
      Team::arch::fence_for_async();
    }
    Team::arch::barrier_sync(1 + Tiling::groups, warpgroup_threads);
  }

  // Gives what was cleared to the rows that see it.
  template <class Team>
  void add_cleared(Team t, shared& s, col_range keys, col_range seen_by_all, int length, sums& out) const {
    const head_place& place = this->place_of(t);
    const auto& v = this->p.v;
    t.barrier();
    s.notes.clear(t);
    note_edges<Tiling>(t, place, this->p.shape.keys_seen(length), keys, seen_by_all,
                       v.at(place.batch, place.key_head, 0), v.row_stride, this->p.shape.value_dim, s.notes);
    s.notes.add_to(t, out);
  }

  // Returns what the sums must be multiplied by, once their product has finished.
  template <class Team>
  factors to_weights(Team t, scores& x, states& rows) const {
    local<factors> shrink{{{1}, {1}}};
    this->softmax(t, x, rows, shrink);
    return shrink;
  }

  template <class Team>
  static void rescale(Team t, sums& out, const factors& by) {
    if (t.ballot(by.v[0][0] != 1 || by.v[1][0] != 1) != 0) out *= by;
  }

  // Barrier 1 + g is where warpgroup g waits for the one before it.
  struct ping_pong {
    int group;

    template <class Team>
    void open(Team t) const {
      if (group == Tiling::groups - 1) pass_on(t);
    }
    template <class Team>
    void await(Team /*t*/) const {
      Team::arch::barrier_sync(1 + group, 2 * warpgroup_threads);
    }
    template <class Team>
    void pass_on(Team /*t*/) const {
      Team::arch::barrier_arrive(group == Tiling::groups - 1 ? 1 : 2 + group, 2 * warpgroup_threads);
    }
    // One last turn each, which the last group does not pass on.
    template <class Team>
    void close(Team t) const {
      await(t);
      if (group < Tiling::groups - 1) pass_on(t);
    }
  };
};

LEAGUE_END_INLINE

template <class Tiling, class T>
tensor_maps::arrays map_keys(const attention_problem<T, plain_scores>& p) {
  const attention_shape& shape = p.shape;
  return {gpu::map_rows<Tiling>(p.k, {shape.dim, shape.keys, shape.key_heads, shape.batches}),
          gpu::map_rows<Tiling>(p.v, {shape.value_dim, shape.keys, shape.key_heads, shape.batches})};
}

template <class Tiling, class T>
bool suits_hopper(const attention_problem<T, plain_scores>& p) {
  const tensor_maps::arrays arrays = gpu::map_keys<Tiling>(p);
  return most_keys_seen(p.shape, Tiling::rows_of(32)) >= attention_thresholds::least_hopper_keys &&
         arrays[0].suits_tma() && arrays[1].suits_tma();
}

template <class Tiling, class Unit, class T>
void attend_on_hopper(const site<Unit>& at, const attention_problem<T, plain_scores>& p) {
  const tensor_maps maps(at.operation, at.where, gpu::map_keys<Tiling>(p));
  using kernel = hopper_attention<Tiling>;
  gpu::launch_forward<kernel, Tiling>(at, p, unadjusted{}, 1, whole_shared_bytes<kernel>, maps.data());
}

}  // namespace league::detail::gpu
