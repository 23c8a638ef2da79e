// knn on a CPU. A task is a block of queries, which reads the points once; with few queries it is a share of the points
// too. Every distance that is reported is direct, so the way that work is dealt out changes no bit.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/knn/cpu/direct.hpp>
#include <league/kernels/knn/cpu/tiles.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// At least the square root, and within 7% of it: a tangent at each even power of two.
template <class Sum>
inline Sum root_or_more(Sum square) {
  return bit_cast<Sum>(bit_cast<signed_of<Sum>>(square) / 2 + bit_cast<signed_of<Sum>>(Sum{1}) / 2 + 1);
}

// Finds the first tile from row `first` on with a score within its lane's limit, stores its scores, and returns its
// first row. Returns `count` or more if there is none.
template <class Sum>
[[gnu::noinline]] index_t find_hopeful_tile(scored_rows<Sum> rows, index_t first, index_t count, const Sum* panel,
                                            index_t cols, const Sum* limits, Sum* scores) {
  for (; first < count; first += tile_rows<Sum>) {
    const score_tile<Sum> tile(rows, first, panel, cols);
    decltype(vec<Sum>{} < vec<Sum>{}) within{};
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < tile_vectors; ++v) {
      vec<Sum> least = tile.scores[0][v];
      LEAGUE_EACH_REGISTER
      for (int r = 1; r < tile_rows<Sum>; ++r) least = lesser(least, tile.scores[r][v]);
      within |= least <= load(limits + v * width<Sum>);
    }
    if (lane_bits(within) == 0) continue;
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < tile_rows<Sum>; ++r) {
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) store(scores + r * tile_cols<Sum> + v * width<Sum>, tile.scores[r][v]);
    }
    break;
  }
  return first;
}

// One thread's search of a run of points for a block of queries.
//
// The queries are packed into panels once. The points pass a block at a time, and a tile's scores only rule points out:
// those that may beat a query's k-th best get a direct distance, and go to its list. Blocks come in a scattered
// order, and so do the points of a block, so that sorted points cost what shuffled ones do.
template <class T>
class neighbour_search {
 public:
  using sum = accumulator_t<T>;
  using list = shortlist<signed_of<sum>>;
  using entry = entry_t<signed_of<sum>>;

  neighbour_search(arena& memory, const knn_problem<T>& p, index_t most_queries)
      : p_(p),
        is_product_(p.measure == metric::inner_product),
        ceiling_(greatest_distance<sum>(p.measure == metric::cosine)),
        cols_(p.points.cols),
        stride_(padded<sum>(cols_)),
        block_rows_(rows_in_block<sum>(cols_)),
        error_(cols_),
        rows_{memory.take<sum>(block_rows_ * stride_), memory.take<sum>(block_rows_), stride_},
        slots_(memory.take<int>(block_rows_)),
        offsets_(memory.take<int>(block_rows_)),
        origin_(memory.take<sum>(stride_)),
        buffer_(memory.take<sum>(stride_)),
        queries_(memory.take<sum>(most_queries * stride_)),
        panels_(memory.take<sum>(round_up<index_t>(most_queries, lanes) * cols_)),
        squares_(memory.take<sum>(most_queries)),
        lists_(memory.take<list>(most_queries)),
        entries_(memory.take<entry>(most_queries * list::capacity(p.out.k))) {}

  // Returns a list for each query.
  list* run(range queries, range points) {
    const index_t count = queries.last - queries.first;
    for (index_t q = 0; q < count; ++q) {
      read_row(p_.queries, queries.first + q, queries_ + q * stride_);
      lists_[q] = list{entries_ + q * list::capacity(p_.out.k), p_.out.k};
    }
    // The two methods sum in different orders, so the choice may not depend on how the queries were dealt out.
    const bool is_direct = p_.queries.rows <= cpu_nearest_tuning::few_queries;
    if (!is_direct) pack_queries(count);
    const index_t span = block_rows_ * (is_direct ? cpu_nearest_tuning::streamed_blocks : 1);
    const scattered_order spans{static_cast<unsigned>((points.last - points.first - 1) / span)};
    for (unsigned number = spans.last; number != scattered_order::end; number = spans.after(number)) {
      const index_t first = points.first + number * span;
      const index_t rows = min(span, points.last - first);
      if (is_direct) {
        for (index_t at = 0; at < rows; at += block_rows_) offer_block(count, first + at, min(block_rows_, rows - at));
      } else {
        shift_block(first, rows);
        for (index_t q = 0; q < count; q += lanes) filter_block(q, min<index_t>(lanes, count - q), first, rows);
      }
    }
    return lists_;
  }

 private:
  static constexpr int lanes = tile_cols<sum>;

  void offer_block(index_t queries, index_t first, index_t rows) {
    const sum* const data = row_of(p_.points, first, rows_.data);
    const bool is_copied = data == rows_.data;
    for (index_t r = 1; r < rows && is_copied; ++r) read_row(p_.points, first + r, rows_.data + r * stride_);
    for (index_t q = 0; q < queries; ++q) {
      offer_rows(lists_[q], is_product_, ceiling_, queries_ + q * stride_, data,
                 is_copied ? stride_ : p_.points.row_stride, cols_, rows, first);
    }
  }

  void pack_queries(index_t count) {
    if (is_product_) {
      for (index_t col = 0; col < stride_; ++col) origin_[col] = 0;
    } else {
      find_origin(p_.points, rows_.data, origin_);
    }
    for (index_t q = 0; q < round_up<index_t>(count, lanes); ++q) {
      if (q < count) squares_[q] = shift_row(queries_ + q * stride_, origin_, cols_, buffer_);
      sum* const to = panels_ + q / lanes * lanes * cols_ + q % lanes;
      for (index_t col = 0; col < cols_; ++col) to[col * lanes] = buffer_[col];
    }
  }

  void order_rows(index_t rows) {
    const scattered_order order{static_cast<unsigned>(rows - 1)};
    int slot = 0;
    for (unsigned r = order.last; r != scattered_order::end; r = order.after(r)) {
      offsets_[slot] = static_cast<int>(r);
      slots_[r] = slot++;
    }
    ordered_rows_ = rows;
  }

  void shift_block(index_t first, index_t rows) {
    const point_set<T> points = p_.points;
    const score_error<sum> error = error_;
    sum longest = 0;
    if (rows != ordered_rows_) order_rows(rows);
    for (index_t r = 0; r < rows; ++r) {
      const index_t slot = slots_[r];
      const sum square = shift_row(row_of(points, first + r, buffer_), origin_, cols_, rows_.data + slot * stride_);
      rows_.biases[slot] = is_product_ ? 0 : error.least_half(square);
      longest = max(longest, square);
    }
    rows_.pad(rows);
    radius_ = root_or_more(longest + error.floor);
  }

  // The greatest score of a point of this block that the query's list may still take.
  sum score_limit(index_t q) const {
    const sum cost = cost_limit(lists_[q], ceiling_);
    if (!is_product_) return cost / 2 - error_.least_half(squares_[q]) + error_.floor;
    return cost + 2 * error_.share * (root_or_more(squares_[q] + error_.floor) * radius_) + error_.floor;
  }

  void filter_block(index_t first_query, index_t queries, index_t first, index_t rows) {
    alignas(vector_bytes) sum limits[lanes];
    alignas(vector_bytes) sum scores[tile_rows<sum> * lanes];
    for (int l = 0; l < lanes; ++l) {
      limits[l] = l < queries ? score_limit(first_query + l) : std::numeric_limits<sum>::lowest();
    }
    const sum* const panel = panels_ + first_query * cols_;
    for (index_t at = 0; (at = find_hopeful_tile(rows_, at, rows, panel, cols_, limits, scores)) < rows;) {
      const index_t end = min<index_t>(at + tile_rows<sum>, rows);
      for (const sum* row = scores; at < end; ++at, row += lanes) {
        std::uint64_t within = 0;
        LEAGUE_EACH_REGISTER
        for (int l = 0; l < lanes; l += width<sum>) {
          within |= std::uint64_t{lane_bits(load(row + l) <= load(limits + l))} << l;
        }
        if (within != 0) offer_point(first + offsets_[at], first_query, within, limits);
      }
    }
  }

  // To the queries whose bits are set in `within`.
  void offer_point(index_t point, index_t first_query, std::uint64_t within, sum* limits) {
    const sum* const row = row_of(p_.points, point, buffer_);
    for (; within != 0; within &= within - 1) {
      const int lane = __builtin_ctzll(within);
      const index_t q = first_query + lane;
      const auto before = lists_[q].limit;
      offer_cost(lists_[q], cost_of_row(is_product_, queries_ + q * stride_, row, cols_), ceiling_, point);
      if (lists_[q].limit != before) limits[lane] = score_limit(q);
    }
  }

  const knn_problem<T>& p_;
  bool is_product_;
  sum ceiling_;
  index_t cols_;
  index_t stride_;
  index_t block_rows_;
  score_error<sum> error_;
  scored_rows<sum> rows_;
  int* slots_;    // where each point of a block is among those rows
  int* offsets_;  // and the reverse
  index_t ordered_rows_ = 0;
  sum radius_ = 0;  // no point of the block is longer
  sum* origin_;
  sum* buffer_;
  sum* queries_;  // as rows, not shifted
  sum* panels_;
  sum* squares_;  // of the shifted queries' lengths
  list* lists_;
  entry* entries_;
};

template <class T>
struct knn_kernel {
  using sum = accumulator_t<T>;
  using entry = entry_t<signed_of<sum>>;

  knn_problem<T> p;
  index_t block;   // of queries
  index_t splits;  // of the points
  char* memory;
  index_t thread_bytes;
  entry* partial;  // (query, split, k)

  void operator()(team t) const {
    const int k = p.out.k;
    arena mine{memory + t.thread * thread_bytes};
    neighbour_search<T> search(mine, p, block);
    for (index_t task = t.thread; task < ceil_div(p.queries.rows, block) * splits; task = t.next_task()) {
      const index_t split = task % splits;
      const range queries{task / splits * block, min((task / splits + 1) * block, p.queries.rows)};
      auto* list = search.run(
          queries, {start_of_part(p.points.rows, splits, split), start_of_part(p.points.rows, splits, split + 1)});
      for (index_t q = queries.first; q < queries.last; ++q, ++list) {
        splits == 1 ? write(q, list->entries, list->count) : list->copy_best(partial + (q * splits + split) * k);
      }
    }
    if (splits == 1) return;
    t.barrier();
    const range queries = t.share(p.queries.rows);
    for (index_t q = queries.first; q < queries.last; ++q) write(q, partial + q * splits * k, splits * k);
  }

  void write(index_t query, entry* entries, index_t count) const {
    order_entries(entries, count, 0, p.out.k);
    for (int place = 0; place < p.out.k; ++place) {
      const auto rank = rank_in(entries[place]);
      const sum value = value_of_rank<sum>(p.measure == metric::inner_product ? -rank : rank);
      p.out.store(host_memory{}, query, place, p.measure == metric::cosine ? value / 2 : value,
                  position_in(entries[place]));
    }
  }
};

template <class Unit, class T>
void knn(const site<Unit>& at, const knn_problem<T>& p) {
  namespace tuning = cpu_nearest_tuning;
  using sum = accumulator_t<T>;
  using entry = typename knn_kernel<T>::entry;
  constexpr index_t lanes = tile_cols<sum>;
  const index_t queries = p.queries.rows;
  const double work = static_cast<double>(queries + 1) * p.points.rows * (p.points.cols + 4) / width<sum>;
  const index_t wanted = threads_for(work, tuning::thread_work);

  // Splitting the points costs each query a list for each share, so it waits until the blocks would be too small.
  const index_t most_splits = max<index_t>(p.points.rows / (tuning::split_points * p.out.k), 1);
  const index_t splits = min(max<index_t>(wanted / ceil_div(queries, tuning::least_queries), 1), most_splits);
  const index_t fit = tuning::panel_bytes / (p.points.cols * index_t{sizeof(sum)});
  const index_t largest = min(max(fit, tuning::least_queries), tuning::most_queries);
  const index_t blocks = round_up(ceil_div(queries, largest), wanted / splits);
  const index_t block = min(round_up(ceil_div(queries, blocks), lanes), queries);

  const index_t each = arena_bytes<neighbour_search<T>>(p, block);
  const index_t partial = splits > 1 ? queries * splits * p.out.k : 0;
  const scratch<char> memory(at, wanted * each + partial * index_t{sizeof(entry)});
  cpu::launch(
      at, static_cast<int>(wanted),
      knn_kernel<T>{p, block, splits, memory.data(), each, reinterpret_cast<entry*>(memory.data() + wanted * each)});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
