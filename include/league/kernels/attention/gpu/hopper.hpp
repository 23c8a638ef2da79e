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

// Keys run one tile ahead of values: k0, k1, v0, k2, v1 and so on.
struct stage_order {
  int tiles;
  int done = 0;

  bool has_next() const { return done < 2 * tiles; }
  bool is_values() const { return done == 2 * tiles - 1 || (done > 0 && done % 2 == 0); }
  int number(bool of_values) const { return of_values ? (done - 1) / 2 : (done + 1) / 2; }
};

template <class Tiling, class Layout>
struct hopper_attention : forward_rows<Tiling, unadjusted, Layout> {
  using rows_type = forward_rows<Tiling, unadjusted, Layout>;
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
    typename rows_type::found found;
  };

  const tensor_map* maps;  // of k and v
  int piece_rows;          // of a page; a power of two

  void operator()(team t, shared& s) const {
    if constexpr (is_padded<Layout>) {
      if (!this->has_bad_length(t)) attend(t, s);
    } else if (this->find_item(t, s.found)) {
      attend(item_team<typename rows_type::found>(t, &s.found), s);
    }
  }

  struct box_source {
    const tensor_map* maps;
    box_place first;
    stage_order order;

    bool has_next() const { return order.has_next(); }
    static int next_bytes() { return bytes_of<tile>; }

    template <class Team>
    void request(Team t, tile& to, std::uint64_t* signal) const {
      const bool is_values = order.is_values();
      const int number = order.number(is_values);
      to.request(t, maps + (is_values ? 1 : 0), {0, first.row + number * tile::rows, first.inner, first.outer}, signal);
    }

    template <class Team>
    void advance(Team /*t*/) {
      ++order.done;
    }
  };

  using source = std::conditional_t<has_pages<Layout>, page_source<tile, Tiling::dim, stage_order>, box_source>;

  template <class Team>
  source source_of([[maybe_unused]] Team t, const head_place& place, int start, [[maybe_unused]] int least,
                   int tiles) const {
    if constexpr (has_pages<Layout>) {
      return {maps, {tiles}, start, least, piece_rows, source{maps, {tiles}, start, least, piece_rows}.look_up(t)};
    } else {
      const box_place& corner = this->blocks.streamed_corner(place);
      return {maps, {0, corner.row + start, corner.inner, corner.outer}, {tiles}};
    }
  }

  // Paged keys are read in whole pieces. What those add is hidden from every row.
  col_range in_pieces(col_range keys) const {
    if (!has_pages<Layout> || keys.end <= keys.first) return {keys.first, keys.end};
    return {keys.first & -piece_rows, (keys.end + piece_rows - 1) & -piece_rows};
  }

  // The tiles end where the keys do, and the first hides what it covers before them. So nothing past a sequence's
  // length is read, where TMA would stop only at the end of the array.
  template <class Team>
  void attend(Team t, shared& s) const {
    const head_place& place = this->place_of(t);
    const int length = key_length(t, this->p.shape, place.batch);
    const seen_cols& seen = seen_cols::of<Tiling>(t, place, this->keys_seen(t, length));
    const col_range split = this->split_of(t, in_pieces(seen.by_team));
    const col_range keys{t.shuffle(split.first, 0), t.shuffle(split.end, 0)};
    const int tiles = ceil_div(max(keys.end - keys.first, 0), tile::rows);
    const int start = keys.end - tiles * tile::rows;

    // Whether the tile from `first` has keys that a row does not see. Those before key 0 are zeros, or if packed
    // another item's.
    const col_range seen_by_all{t.shuffle(max(seen.by_whole_team.first, keys.first), 0),
                                t.shuffle(seen.by_whole_team.end, 0)};
    const auto may_hide = [seen_by_all](int first) {
      return (std::is_same_v<Layout, packed_layout> ? first : max(first, 0)) < seen_by_all.first ||
             first + tile::rows > seen_by_all.end;
    };
    if (t.thread() == 0) s.has_cleared = 0;

    local<tma_pipeline<Team, tile, Tiling::stages, threads, source>> ring{
        t, s.ring, s.signals, source_of(t, place, start, keys.first, tiles)};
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
          clear_values(t.afresh(), s, values, {keys.first - (first - tile::rows), length - (first - tile::rows)});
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
        clear_values(t.afresh(), s, values, {keys.first - (keys.end - tile::rows), length - (keys.end - tile::rows)});
      order.close(t);

      out = products::start_weighted(t, weights, values, out);
      Team::arch::template wait_for_products<0>();
      out = Team::arch::settled(out);
      if (s.has_cleared != 0) add_cleared(t.afresh(), s, keys, seen_by_all, length, out);
    }
    this->finish(t.afresh(), rows, out, s.is_last);
  }

  // As gpu/hidden.hpp does for the other kernels. The first warpgroup clears a tile of values before its turn, and so
  // before every other group's. No query sees the tile's rows outside `in_use`.
  template <class Team>
  static void clear_values(Team t, shared& s, tile& values, col_range in_use) {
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
        is_seen |= test::clear(static_cast<T*>(values.chunk(i))) && tile::row_of_chunk(i) >= in_use.first &&
                   (!has_pages<Layout> || tile::row_of_chunk(i) < in_use.end);
      if (is_seen) atomic_ref(&s.has_cleared).fetch_add(1);
      Team::arch::fence_for_async();
    }
    Team::arch::barrier_sync(1 + Tiling::groups, warpgroup_threads);
  }

  // Gives what was cleared to the rows that see it.
  template <class Team>
  void add_cleared(Team t, shared& s, col_range keys, col_range seen_by_all, int length, sums& out) const {
    const head_place& place = this->place_of(t);
    const int end = has_pages<Layout> ? min(keys.end, length) : keys.end;
    t.barrier();
    s.notes.clear(t);
    note_edges<Tiling>(t, place, this->keys_seen(t, length), {keys.first, end}, seen_by_all, this->values_of(t, place),
                       s.notes);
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

template <class Tiling, class T, class Layout>
tensor_maps::arrays map_keys(const attention_problem<T, plain_scores>& p, const Layout& layout) {
  const attention_shape& shape = p.shape;
  const int batches = gpu::stored_batches<true>(shape, layout);
  tensor_maps::arrays arrays{gpu::map_rows<Tiling>(p.k, {shape.dim, shape.keys, shape.key_heads, batches}),
                             gpu::map_rows<Tiling>(p.v, {shape.value_dim, shape.keys, shape.key_heads, batches})};
  if constexpr (has_pages<Layout>) {
    for (std::size_t i = 0; i < 2; ++i) {
      const page_map& map = i == 0 ? layout.k : layout.v;
      arrays[i].box_rows = gpu::piece_rows_of(layout);
      if (map.table != nullptr) arrays[i].extents = {arrays[i].extents[0], map.page_size, shape.key_heads, map.pages};
    }
  }
  return arrays;
}

template <class Tiling, class T, class Layout>
bool suits_hopper(const attention_problem<T, plain_scores>& p, const Layout& layout) {
  const tensor_maps::arrays arrays = gpu::map_keys<Tiling>(p, layout);
  return most_keys_seen(gpu::mean_shape(p.shape, layout), Tiling::rows_of(32)) >=
             attention_thresholds::least_hopper_keys &&
         arrays[0].box_rows >= attention_thresholds::least_piece_rows && arrays[0].suits_tma() && arrays[1].suits_tma();
}

template <class Tiling, class Unit, class T, class Layout>
void attend_on_hopper(const site<Unit>& at, const attention_problem<T, plain_scores>& p, const Layout& layout) {
  const tensor_maps::arrays arrays = gpu::map_keys<Tiling>(p, layout);
  const tensor_maps maps(at.operation, at.where, arrays);
  using kernel = hopper_attention<Tiling, Layout>;
  gpu::launch_forward<kernel, Tiling>(at, p, layout, unadjusted{}, 1, whole_shared_bytes<kernel>, maps.data(),
                                      arrays[0].box_rows);
}

}  // namespace league::detail::gpu
