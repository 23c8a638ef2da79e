// FlashAttention-2 (Dao, arXiv 2307.08691). A warp keeps its queries and their sums in registers, while the team
// streams past them the keys and values that they see. So q and out cross memory once, and k and v once for each team.
#pragma once

#include <league/kernels/attention/gpu/softmax.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Tiling, class Named, class Layout>
struct attention_kernel : forward_rows<Tiling, Named, Layout> {
  using rows_type = forward_rows<Tiling, Named, Layout>;
  using engine = typename Tiling::engine;
  using tile = typename Tiling::tile;
  using found = typename rows_type::found;
  using kept = std::conditional_t<has_pages<Layout>, with_page_slots<found, Tiling::threads>, found>;
  using shared = attention_memory<Tiling, typename rows_type::sums, item_memory<Tiling, kept>>;
  using rows_type::p;
  static constexpr int threads = Tiling::threads;
  static constexpr unsigned runs_on = Tiling::runs_on;

  void operator()(team t, shared& s) const {
    if constexpr (is_padded<Layout>) {
      if (!this->has_bad_length(t)) attend(t, s);
    } else if (this->find_item(t, s)) {
      attend(item_team<found>(t, &s), s);
    }
  }

  template <class Team>
  void attend(Team t, shared& s) const {
    const head_place& place = this->place_of(t);
    const int length = key_length(t, p.shape, place.batch);
    local<seen_cols> of_split = seen_cols::of<Tiling>(t, place, this->keys_seen(t, length));
    of_split.by_team = this->split_of(t, of_split.by_team);
    const seen_cols& seen = gpu::keep_seen_cols<Tiling, found>(t, s, of_split);
    const col_range& keys = seen.by_team;

    local<row_ring<Team, tile, threads>> ring{s.stages};
    if constexpr (rows_type::adjusts) s.notes.clear(t);
    local<page_gather<Team, tile, threads>> pages{};
    if constexpr (has_pages<Layout>) pages.start(t, s.page_slots, keys.first, keys.end);
    if (keys.first < keys.end) request(t, s, ring, pages, place, keys.first, keys.end);
    const auto& q = load_rows<engine, Tiling::dim>(t, p.q, place, p.shape.dim);
    local<typename rows_type::sums> out{};
    local<typename rows_type::states> rows = this->first_states();
    bool has_cleared = false;

    LEAGUE_NO_UNROLL
    for (int first = keys.first; first < keys.end; first += tile::rows) {
      const bool may_hide = rows_type::adjusts || seen.is_team_edge(first, min(first + tile::rows, keys.end));
      const auto& arrived = ring.template arrive<1, 1>(t.afresh(), may_hide);
      tile* const pair = arrived.pair;
      // Found again where there are no registers to keep its addresses in.
      const head_place& now = Tiling::warps_skip && is_padded<Layout> ? place : this->place_of(t);
      if (first + tile::rows < keys.end) request(t.afresh(), s, ring, pages, now, first + tile::rows, keys.end);
      has_cleared |= arrived.has_non_finite;
      LEAGUE_NO_UNROLL
      for (int at = 0; at < tile::rows; at += Tiling::step) {
        if (Tiling::warps_skip && !arrived.has_non_finite && seen.skips(first + at, Tiling::step)) continue;
        local<typename rows_type::scores> weights = engine::template dots<Tiling::step>(t, q, pair[0].from(at, 0));
        if (rows_type::adjusts || this->units.scales_first || seen.is_edge(first + at, Tiling::step))
          this->mask(t.afresh(), weights, first + at, gpu::length_again(t, length), 0);
        if (__builtin_expect(arrived.has_non_finite, false)) {
          if constexpr (rows_type::adjusts)
            note_by_scores<Tiling>(t.afresh(), weights, this->units.hidden(), pair[1], at, 0, s.notes);
          clear_non_finite<Tiling>(t.afresh(), pair + 1, pair + 1, at);
        }
        this->softmax(t, weights, rows, out);
        engine::add_weighted(t, weights, pair[1].from(at, 0), out);
      }
      // Optimisation barrier: without it the next tile's first key stays in a register since the request.
      if constexpr (!is_padded<Layout>) first = Team::arch::pinned(first);
    }
    if (has_cleared) add_cleared(t.afresh(), s, gpu::length_again(t, length), out);
    this->finish(t.afresh(), rows, out, s.is_last);
  }

  template <class Team>
  void add_cleared(Team t, shared& s, int length, typename rows_type::sums& out) const {
    if constexpr (!rows_type::adjusts) {
      const head_place& place = this->place_of(t);
      const seen_cols& seen = seen_cols::of<Tiling>(t, place, this->keys_seen(t, length));
      s.notes.clear(t);
      note_edges<Tiling>(t, place, this->keys_seen(t, length), this->split_of(t, seen.by_team), seen.by_whole_team,
                         this->values_of(t, place), s.notes);
    }
    s.notes.add_to(t, out);
  }

  template <class Team, class Ring, class Pages>
  void request(Team t, [[maybe_unused]] shared& s, Ring& ring, [[maybe_unused]] Pages& pages,
               [[maybe_unused]] const head_place& place, int first, int end) const {
    if constexpr (has_pages<Layout>) {
      pages.request(t, ring, s.page_slots, p.shape, first, end);
    } else {
      ring.request(t, {p.k.at(place.streamed_start, place.key_head, first), p.k.row_stride, p.shape.dim},
                   {p.v.at(place.streamed_start, place.key_head, first), p.v.row_stride, p.shape.value_dim},
                   end - first);
    }
  }
};

LEAGUE_END_INLINE

template <class Tiling, class Unit, class T, class Adjust, class Layout>
void attend_with(const site<Unit>& at, const attention_problem<T, Adjust>& p, const Layout& layout) {
  using kernel = attention_kernel<Tiling, named_t<Unit, Adjust>, Layout>;
  gpu::launch_forward<kernel, Tiling>(at, p, layout, gpu::name_problem(at, p.adjust),
                                      attention_thresholds::teams_per_processor,
                                      kernel::shared::bytes_on(at.facts.instructions));
}

template <unsigned Isa, int Dim, class Unit, class T, class Adjust, class Layout>
void attend(const site<Unit>& at, const attention_problem<T, Adjust>& p, const Layout& layout) {
  gpu::attend_with<attention_tiling<Isa, T, Dim, attention_pass::forward, adjusts_scores<Adjust>>>(at, p, layout);
}

}  // namespace league::detail::gpu
