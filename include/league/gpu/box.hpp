// The element-wise kernels: they visit a box of items, rows and columns, with consecutive threads along a row.
//
// An operation has `load(team, item, row, col)`, and `store(team, item, row, col, loaded)`. A thread makes all its
// loads before its first store, so that they are in flight together even where input and output may alias. Arithmetic
// belongs in `store`: in `load` it would make each load wait for the one before.
#pragma once

#include <league/gpu/phases.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct box {
  index_t items;
  index_t rows;
  index_t cols;
};

template <class Operation>
using loaded_t = decltype(std::declval<Operation>().load(std::declval<team>(), 0, 0, 0));

// The base of a line's operation that has nothing to compute.
template <class T>
struct moves {
  using computed = T;
  static constexpr bool computes = false;

  static T compute(index_t /*i*/, const T& x) { return x; }
};

// For one line of elements. Here an operation has size(), load(team, i), compute(i, loaded) and store(team, i,
// computed). A thread computes all its elements before it stores one, so loads made there are in flight together too.
// Any number of teams may lie past the end, for a size that an earlier phase found.
template <class Operation, int Threads = 256>
struct line_kernel {
  using shared = no_shared;
  using loaded = typename Operation::loaded;
  using computed = typename Operation::computed;
  static constexpr int threads = Threads;
  static constexpr int per_thread = loads_in_flight<loaded, computed>;
  static constexpr int tile = threads * per_thread;

  Operation operation;

  void operator()(team t, shared& /*none*/) const {
    const index_t first = t.index() * tile + t.thread();
    const auto left = static_cast<int>(max<index_t>(min<index_t>(operation.size() - first, tile), 0));
    if constexpr (per_thread > 1 && !Operation::computes) {
      visit(t, first, left);
    } else if (left > tile - threads) {
      visit(t, first, tile);
    } else {  // under tests, computations would not overlap, and a large element would stay on the stack
      LEAGUE_NO_UNROLL
      for (index_t i = first; i < first + left; i += threads)
        operation.store(t, i, operation.compute(i, operation.load(t, i)));
    }
  }

  void visit(team t, index_t first, int left) const {
    local<vec<loaded, per_thread>> values{};
    local<vec<computed, per_thread>> results{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      if (i * threads < left) values.v[i] = operation.load(t, first + i * threads);
    }
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) results.v[i] = operation.compute(first + i * threads, values.v[i]);
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      if (i * threads < left) operation.store(t, first + i * threads, results.v[i]);
    }
  }
};

// For rows long enough to fill a team. Only the column changes within one, so an element costs a few instructions.
template <class Operation>
struct row_kernel {
  struct line : moves<loaded_t<Operation>> {
    using loaded = loaded_t<Operation>;

    Operation operation;
    box place;  // its item and row, and its length

    index_t size() const { return place.cols; }
    loaded load(team t, index_t col) const { return operation.load(t, place.items, place.rows, col); }
    void store(team t, index_t col, const loaded& x) const { operation.store(t, place.items, place.rows, col, x); }
  };

  using shared = no_shared;
  static constexpr int threads = line_kernel<line>::threads;
  static constexpr int tile = line_kernel<line>::tile;

  Operation operation;
  box size;
  index_t col_tiles;

  void operator()(team t, shared& none) const {
    const index_t number = size.items * size.rows == 1 ? 0 : t.index() / col_tiles;
    const index_t item = size.items == 1 ? 0 : number / size.rows;
    line_kernel<line>{{{}, operation, {item, number - item * size.rows, size.cols}}}(
        t.as(t.index() - number * col_tiles), none);
  }
};

// For any box. A tile's sides are powers of two, and what the rows and columns leave goes to items.
template <class Operation>
struct box_kernel {
  using shared = no_shared;
  static constexpr int threads = 256;
  static constexpr int per_thread = min(4, loads_in_flight<loaded_t<Operation>>);
  static constexpr int tile_bits = ceil_log2(threads * per_thread);

  Operation operation;
  box size;
  index_t row_tiles;
  index_t col_tiles;
  int row_bits;
  int col_bits;

  void operator()(team t, shared& /*none*/) const {
    const index_t above = t.index() / col_tiles;
    const box origin{(above / row_tiles) << (tile_bits - row_bits - col_bits), (above % row_tiles) << row_bits,
                     (t.index() % col_tiles) << col_bits};
    if constexpr (per_thread == 1) {  // a large element that waited between two tests would stay on the stack
      const box at = place(origin, t.thread());
      if (inside(at)) operation.store(t, at.items, at.rows, at.cols, operation.load(t, at.items, at.rows, at.cols));
    } else {
      load_then_store(t, origin);
    }
  }

  void load_then_store(team t, box origin) const {
    local<vec<loaded_t<Operation>, per_thread>> values{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const box at = place(origin, t.thread() + i * threads);
      if (inside(at)) values.v[i] = operation.load(t, at.items, at.rows, at.cols);
    }
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const box at = place(origin, t.thread() + i * threads);
      if (inside(at)) operation.store(t, at.items, at.rows, at.cols, values.v[i]);
    }
  }

  box place(box origin, int slot) const {
    return {origin.items + (slot >> (row_bits + col_bits)), origin.rows + ((slot >> col_bits) & ((1 << row_bits) - 1)),
            origin.cols + (slot & ((1 << col_bits) - 1))};
  }

  bool inside(box at) const { return at.items < size.items && at.rows < size.rows && at.cols < size.cols; }
};

template <class Operation>
phase<row_kernel<Operation>> each_in_rows(box size, const Operation& operation) {
  const auto col_tiles = ceil_div<index_t>(size.cols, row_kernel<Operation>::tile);
  return {size.items * size.rows * col_tiles, {operation, size, col_tiles}};
}

template <class Unit, class Operation>
void for_each_in(const site<Unit>& at, box size, const Operation& operation) {
  using kernel = box_kernel<Operation>;
  if (2 * size.cols > row_kernel<Operation>::tile) return gpu::launch(at, gpu::each_in_rows(size, operation));
  const int col_bits = min(kernel::tile_bits, ceil_log2(size.cols));
  const int row_bits = min(kernel::tile_bits - col_bits, ceil_log2(size.rows));
  const index_t col_tiles = ceil_div(size.cols, index_t{1} << col_bits);
  const index_t row_tiles = ceil_div(size.rows, index_t{1} << row_bits);
  const index_t item_tiles = ceil_div(size.items, index_t{1} << (kernel::tile_bits - row_bits - col_bits));
  launch(at, item_tiles * row_tiles * col_tiles, kernel{operation, size, row_tiles, col_tiles, row_bits, col_bits});
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
