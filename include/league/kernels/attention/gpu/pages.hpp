// Loads paged keys and values. Each lane looks up one row or piece of a tile, a tile before its copy starts, so a warp
// reads the page table once for each tile and does not wait for it.
#pragma once

#include <league/kernels/attention/gpu/items.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The keys, or the values, of one key head of one item.
template <class T>
struct paged_rows {
  const std::int32_t* entries;  // or null
  index_t entry_stride;
  const T* data;
  index_t page_stride;
  index_t row_stride;
  int* has_fault;
  divisor page_size;
  int pages;
  int only_page;  // without entries
  int cols;

  template <class Team>
  const std::int32_t* entry(Team t, int key) const {
    return t.global(entries) + page_size.quotient(key) * entry_stride;
  }

  // The plus keeps two loads from becoming a generic one.
  template <class Team>
  int look_up(Team t, int key) const {
    return entries != nullptr ? *entry(t, key) : +only_page;
  }

  bool has(int page) const { return static_cast<unsigned>(page) < static_cast<unsigned>(pages); }

  // A page outside the pool is reported, and `instead` takes its place.
  template <class Team>
  int checked(Team t, int page, int instead) const {
    if (!has(page)) *t.global(has_fault) = 1;
    return has(page) ? page : instead;
  }

  template <class Team>
  const T* row_in(Team t, int page, int key) const {
    return data + checked(t, page, 0) * page_stride + page_size.remainder(key) * row_stride;
  }

  template <class Team>
  const T* row(Team t, int key) const {
    return t.global(row_in(t, look_up(t, key), key));
  }
};

template <class T>
struct team_pages : team_item {
  paged_rows<T> operands[2];  // k and v
};

template <class T>
struct page_blocks : item_blocks<false> {
  using found = team_pages<T>;

  struct table {
    const std::int32_t* entries;
    index_t batch_stride;
    index_t entry_stride;
    divisor page_size;
    int pages;
  };

  table k;
  table v;

  template <class Tiling, class Team, class Problem>
  bool find_pages(Team t, const Problem& p, int number, found& to) const {
    if (!find<Tiling>(t, p.shape, number, to)) return false;
    if (t.thread() == 0) {
      to.operands[0] = rows_of(k, p.k, p.shape.dim, to);
      to.operands[1] = rows_of(v, p.v, p.shape.value_dim, to);
    }
    t.barrier();
    return true;
  }

 private:
  paged_rows<T> rows_of(const table& x, const head_rows<const T>& pool, int cols, const team_item& of) const {
    return {x.entries + of.item.batch * x.batch_stride,
            x.entry_stride,
            pool.at(0, of.key_head, 0),
            pool.batch_stride,
            pool.row_stride,
            layout.has_fault,
            x.page_size,
            x.pages,
            of.item.batch,
            cols};
  }
};

// For a row_ring, with pages of any size. Each lane holds the page of its row of the tile that is requested next. With
// asynchronous copies that comes with the tile before, to `slots` in shared memory, and takes no register.
template <class Team, class Tile, int Threads>
class page_gather {
  using ring_type = row_ring<Team, Tile, Threads>;
  using arch = typename Team::arch;

 public:
  void start(Team t, int* slots, int first, int end) {
    page_ = is_read(t, first, end) ? rows_of(t).look_up(t, first + ring_type::gathered_row(t)) : 0;
    if constexpr (copies_asynchronously<arch>) slots[t.thread()] = page_;
  }

  void request(Team t, ring_type& ring, int* slots, const attention_shape& shape, int first, int end) {
    const auto& rows = rows_of(t);
    const int key = first + ring_type::gathered_row(t);
    const int next = first + Tile::rows;
    const int page = copies_asynchronously<arch> ? +slots[t.thread()] : +page_;
    const auto* const row = rows.row_in(t, page, key);
    // With a bad page the warp brings zeros, so that no other sequence's keys reach the output.
    const int count = t.ballot(!rows.has(page)) == 0 ? end - first : 0;
    if constexpr (copies_asynchronously<arch>) {
      if (rows.entries != nullptr)
        arch::template copy_async<4>(slots + t.thread(), rows.entry(t, key + Tile::rows), is_read(t, next, end));
      ring.gather(t, row, shape.dim, shape.value_dim, count);
    } else {
      ring.gather(t, row, shape.dim, shape.value_dim, count);
      start(t, slots, next, end);
    }
  }

 private:
  static const auto& rows_of(Team t) { return t.found().operands[ring_type::gathered_tile(t)]; }

  static bool is_read(Team t, int first, int end) {
    return t.lane() < ring_type::gathered_rows && first + ring_type::gathered_row(t) < end;
  }

  int page_ = 0;
};

// Found, with a page_gather's slots.
template <class Found, int Threads>
struct with_page_slots : Found {
  int page_slots[Threads];
};

// For a tma_pipeline. A tile is pieces of `piece_rows` keys, each of which is inside one page and is one box for each
// panel. Order says whether a stage holds values, and of which tile.
template <class Tile, int Dim, class Order>
struct page_source {
  static constexpr bool is_requested_by_warp = true;

  const tensor_map* maps;
  Order order;
  int start;  // of the first tile
  int least;  // the pieces before this key are zeros
  int piece_rows;
  int page = 0;  // of this lane's piece of the next stage

  bool has_next() const { return order.has_next(); }
  static int next_bytes() { return bytes_of<Tile>; }

  template <class Team>
  void request(Team t, Tile& to, std::uint64_t* signal) const {
    const auto& rows = t.found().operands[order.is_values() ? 1 : 0];
    const tensor_map* const map = maps + (order.is_values() ? 1 : 0);
    const int key = key_of(t);
    const int my_page = is_read(t) ? rows.checked(t, page, -1) : -1;  // TMA gives zeros for page -1
    const int my_row = rows.page_size.remainder(max(key, 0));
    const int key_head = t.shuffle(t.found().key_head, 0);
    LEAGUE_NO_UNROLL
    for (int piece = 0; piece * piece_rows < Tile::rows; ++piece) {
      const int its_page = t.shuffle(my_page, piece);
      const int its_row = t.shuffle(my_row, piece);
      if (Team::arch::is_elected()) {
        LEAGUE_UNROLL
        for (int col = 0; col < Dim; col += box_cols) {
          void* const box = to.chunk_at(piece * piece_rows / swizzle_rows * swizzle_rows, col);
          Team::arch::copy_box(box, map, col, its_row, key_head, its_page, signal);
        }
      }
    }
  }

  template <class Team>
  void advance(Team t) {
    ++order.done;
    page = look_up(t);
  }

  template <class Team>
  int look_up(Team t) const {
    return has_next() && is_read(t) ? t.found().operands[order.is_values() ? 1 : 0].look_up(t, key_of(t)) : 0;
  }

 private:
  static constexpr int swizzle_rows = attention_thresholds::least_piece_rows;

  template <class Team>
  int key_of(Team t) const {
    return start + order.number(order.is_values()) * Tile::rows + t.afresh().lane() * piece_rows;
  }

  template <class Team>
  bool is_read(Team t) const {
    return t.afresh().lane() * piece_rows < Tile::rows && key_of(t) >= least;
  }
};

LEAGUE_END_INLINE

// The largest power of two that divides both page sizes, up to the limit.
inline int piece_rows_of(const paged_layout& layout) {
  const int all = layout.k.page_size | layout.v.page_size | attention_thresholds::most_piece_rows;
  return all & -all;
}

// What takes the place of head_blocks in a forward kernel.
template <class T, class Layout>
using forward_blocks = std::conditional_t<is_padded<Layout>, head_blocks,
                                          std::conditional_t<has_pages<Layout>, page_blocks<T>, item_blocks<false>>>;

template <class Tiling, class T, class Unit, class Layout>
forward_blocks<T, Layout> forward_blocks_of(const site<Unit>& at, const attention_shape& shape, const Layout& layout) {
  if constexpr (has_pages<Layout>) {
    // Lanes that read nothing hold page 0, which an empty pool must not report.
    const auto table_of = [](const page_map& x) {
      return typename page_blocks<T>::table{x.table, x.batch_stride, x.entry_stride, divisor(x.page_size),
                                            max(x.pages, 1)};
    };
    return {gpu::blocks_of<Tiling, false>(at, shape, layout), table_of(layout.k), table_of(layout.v)};
  } else {
    return gpu::blocks_of<Tiling, false>(at, shape, layout);
  }
}

}  // namespace league::detail::gpu
