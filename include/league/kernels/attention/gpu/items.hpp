// How a team finds its rows in a batch whose items differ in length, and checks their offsets.
//
// With blocks of R rows, item b of a packed operand gets the slots from floor(its first row / R) + b. That is enough
// for its blocks, and at most one too many. So the host knows the number of teams without the lengths, no prefix sum is
// needed, and a team finds its item by searching the offsets. The item then stays in shared memory, because the kernels
// have no registers for it.
#pragma once

#include <league/gpu/search.hpp>
#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct team_item {
  batch_item item;
  int key_head;
  int block;  // or -1, if the team has nothing to do
  int blocks;
};

// A team that has found its item. Found is a team_item, or more.
template <class Found>
class item_team : public team {
 public:
  static constexpr bool knows_item = true;

  item_team(team t, const Found* found) : team(t), found_(found) {}

  item_team afresh() const { return {team::afresh(), found_}; }
  const Found& found() const { return *found_; }

 private:
  const Found* found_;
};

// For the kernels on mma. What the padded ones keep in uniform registers would here take ordinary ones, so each warp's
// seen_cols are in shared memory too.
template <class Tiling, class Found>
struct with_seen_cols : Found {
  seen_cols seen[Tiling::threads / 32];
};

template <class Tiling, class Found>
inline constexpr bool stores_seen_cols = Tiling::runs_on == isa_mma && !std::is_empty_v<Found>;

template <class Tiling, class Found>
using item_memory = std::conditional_t<stores_seen_cols<Tiling, Found>, with_seen_cols<Tiling, Found>, Found>;

template <class Tiling, class Found, class Team, class Memory>
const seen_cols& keep_seen_cols([[maybe_unused]] Team t, [[maybe_unused]] Memory& s, const seen_cols& seen) {
  if constexpr (stores_seen_cols<Tiling, Found>) {
    if (t.lane() == 0) s.seen[t.warp()] = seen;
    t.sync_warp();
    return s.seen[t.warp()];
  } else {
    return seen;  // NOLINT(bugprone-return-const-ref-from-parameter): the callers name it
  }
}

// As head_blocks. The held rows are queries, or else keys.
template <bool HoldsKeys>
struct item_blocks {
  using found = team_item;

  packed_layout layout;
  divisor blocks;  // of each item, if the held rows are padded
  divisor key_heads;
  divisor heads;
  int teams;

  // Every warp that calls it finds the same, and a block of -1 for a bad item. A key head's blocks are consecutive, and
  // those of queries go from the last. If heads `Alternate`, the order is task_order's with an item as a bundle.
  template <int Rows, bool Alternate = false, class Team>
  team_item search(Team t, const attention_shape& shape, int number) const {
    const int slot = key_heads.quotient(number);
    const std::int32_t* const offsets = HoldsKeys ? layout.key_offsets : layout.query_offsets;
    int batch = blocks.quotient(slot);
    if (offsets != nullptr) {
      const starts_by<Rows> has_started{t.global(offsets), heads.value(), slot};
      batch = static_cast<int>(gpu::warp_first_not(t, 1, shape.batches, has_started)) - 1;
    }
    const batch_item& item = layout.item(t, shape, batch);
    if (!layout.is_valid(item, shape)) return {item, 0, -1, 0};

    const int start = (HoldsKeys ? item.key_start : item.query_start) * (offsets != nullptr ? heads.value() : 0);
    const int rows = (HoldsKeys ? item.keys : item.queries) * heads.value();
    const int first_slot = offsets != nullptr ? start / Rows + batch : batch * blocks.value();
    const int count = ceil_div(rows, Rows);
    const int within = (slot - first_slot) * key_heads.value() + key_heads.remainder(number);
    if (slot < first_slot || slot - first_slot >= count) return {item, 0, -1, 0};
    const int turn = Alternate ? slot - first_slot : within % count;
    const bool descends = Alternate ? batch < shape.batches - 1 : !HoldsKeys;
    return {item, Alternate ? key_heads.remainder(number) : within / count, descends ? count - 1 - turn : turn, count};
  }

  // Team n checks item n, whatever its own is: a search through bad offsets may never come to the bad item.
  template <class Team>
  void check(Team t, const attention_shape& shape, int number) const {
    if (number < shape.batches && !layout.is_valid(layout.item(t, shape, number), shape))
      *t.global(layout.has_fault) = 1;
  }

  // The whole team calls it. Returns whether it has rows.
  template <class Tiling, bool Alternate = false, class Team>
  bool find(Team t, const attention_shape& shape, int number, team_item& to) const {
    if (t.warp() == 0) {
      const team_item& mine = search<Tiling::rows_of(Team::lanes), Alternate>(t, shape, number);
      if (t.lane() == 0) to = mine;
    }
    if (t.thread() == Team::lanes) check(t, shape, number);
    t.barrier();
    return Team::arch::uniform(t.shuffle(to.block, 0)) >= 0;
  }

  template <class Tiling, class Team>
  head_place locate(Team t, int /*number*/) const {
    using arch = typename Team::arch;
    const team_item& x = t.found();
    const int top = arch::uniform(x.block) * Tiling::rows_of(Team::lanes);
    return {arch::uniform(x.item.batch),
            arch::uniform(x.key_head),
            top + t.warp() * Tiling::engine::rows_of(Team::lanes),
            arch::uniform(HoldsKeys ? x.item.keys : x.item.queries) * heads.value(),
            heads,
            arch::uniform(HoldsKeys ? x.item.key_start : x.item.query_start),
            arch::uniform(HoldsKeys ? x.item.query_start : x.item.key_start)};
  }

  // Of the item's first streamed row, in a tensor map of map_rows.
  box_place streamed_corner(const head_place& place) const {
    const bool is_packed = (HoldsKeys ? layout.query_offsets : layout.key_offsets) != nullptr;
    return {0, is_packed ? place.streamed_start : 0, place.key_head, is_packed ? 0 : place.batch};
  }

  // How many queries the earlier items have.
  index_t queries_before(const batch_item& item) const {
    return index_t{item.query_start} * (layout.query_offsets != nullptr ? 1 : item.queries);
  }

  // For slots of Rows queries of one head.
  template <int Rows>
  int first_query_slot(const batch_item& item) const {
    return layout.query_offsets != nullptr ? item.query_start / Rows + item.batch
                                           : item.batch * ceil_div(item.queries, Rows);
  }

 private:
  template <int Rows>
  struct starts_by {
    const std::int32_t* offsets;
    int heads;
    int slot;

    bool operator()(index_t batch) const { return index_t{offsets[batch]} * heads / Rows + batch <= slot; }
  };
};

LEAGUE_END_INLINE

// With `heads` rows for each position, and `lines` times as many teams as an item has blocks of `rows`.
template <bool HoldsKeys, class Unit>
item_blocks<HoldsKeys> item_blocks_of(const site<Unit>& at, const attention_shape& shape, const packed_layout& layout,
                                      int rows, int heads, int lines) {
  const int count = heads * (HoldsKeys ? shape.keys : shape.queries);
  const int each = max(ceil_div(count, rows), 1);
  const bool is_packed = (HoldsKeys ? layout.key_offsets : layout.query_offsets) != nullptr;
  const index_t slots = is_packed ? count / rows + shape.batches : index_t{each} * shape.batches;
  return {layout, divisor(each), divisor(lines), divisor(heads), gpu::checked_teams(at, slots * lines)};
}

template <class Tiling, bool HoldsKeys, class Unit>
item_blocks<HoldsKeys> blocks_of(const site<Unit>& at, const attention_shape& shape, const packed_layout& layout) {
  return gpu::item_blocks_of<HoldsKeys>(at, shape, layout, Tiling::rows_of(at.facts.lanes), HoldsKeys ? 1 : shape.group,
                                        shape.key_heads);
}

template <class Unit, bool HoldsKeys>
int count_teams(const site<Unit>& at, const attention_shape& /*shape*/, const item_blocks<HoldsKeys>& blocks,
                int each) {
  return gpu::checked_teams(at, index_t{blocks.teams} * each);
}

template <class Layout, bool HoldsKeys>
using blocks_for = std::conditional_t<is_padded<Layout>, head_blocks, item_blocks<HoldsKeys>>;

// After a launch.
template <class Layout>
bool has_fault([[maybe_unused]] const Layout& layout) {
  if constexpr (is_padded<Layout>) {
    return false;
  } else {
    return *layout.has_fault != 0;
  }
}

// The shape with the lengths of an average item, by which a kernel is chosen.
inline attention_shape mean_shape(const attention_shape& shape, padded_layout /*layout*/) { return shape; }

inline attention_shape mean_shape(attention_shape shape, const packed_layout& layout) {
  if (layout.query_offsets != nullptr) shape.queries /= shape.batches;
  if (layout.key_offsets != nullptr) shape.keys /= shape.batches;
  return shape;
}

// The outermost extent of the queries, or of the keys. Packed tokens count as one item.
template <bool OfKeys, class Layout>
int stored_batches(const attention_shape& shape, [[maybe_unused]] const Layout& layout) {
  if constexpr (!is_padded<Layout>) {
    if ((OfKeys ? layout.key_offsets : layout.query_offsets) != nullptr) return 1;
  }
  return shape.batches;
}

}  // namespace league::detail::gpu
