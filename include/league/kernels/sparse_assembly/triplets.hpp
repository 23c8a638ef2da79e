// Compresses triplets into rows: a stable sort of their numbers by row and column, a scan that numbers the distinct
// places, and a pass that adds each place's values in input order.
#pragma once

#include <functional>

#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/spmv/transpose.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// One of the triplets' two lists of indices.
template <class Index>
struct index_list {
  const Index* data;
  index_t stride;
  index_t base;
  index_t extent;

  // From zero. One below the base wraps around, so that it is not below the extent either.
  template <class Group>
  std::uint64_t at(Group g, index_t i) const {
    return static_cast<std::uint64_t>(g.global(data)[i * stride]) - static_cast<std::uint64_t>(base);
  }
};

// A key is the row above `column_bits` of the column. Where 64 bits cannot hold both, they are sorted in turn.
enum class triplet_key { both, column, row };

template <class Index, class Number>
struct sorted_triplets {
  index_list<Index> rows;
  index_list<Index> cols;
  index_t count;
  triplet_key kind;
  int column_bits;
  std::uint64_t* keys;
  Number* order;   // the triplet at each place
  Number* places;  // how many distinct places there are up to each

  template <class Group>
  std::uint64_t column(Group g, index_t i) const {
    if (kind != triplet_key::both) return cols.at(g, static_cast<index_t>(g.global(order)[i]));
    return g.global(keys)[i] & ((std::uint64_t{1} << column_bits) - 1);
  }
};

template <class Index, class Number>
struct make_triplet_keys {
  sorted_triplets<Index, Number> t;
  index_t* fault;  // counted from the end, so that the first one wins

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    if (!g.leads()) return;
    const index_t source = t.kind == triplet_key::row ? static_cast<index_t>(g.global(t.order)[i]) : i;
    const std::uint64_t row = t.rows.at(g, source);
    const std::uint64_t col = t.cols.at(g, source);
    if (row >= static_cast<std::uint64_t>(t.rows.extent) || col >= static_cast<std::uint64_t>(t.cols.extent))
      g.raise(fault, t.count - i);
    g.global(t.keys)[i] =
        (t.kind == triplet_key::column ? 0 : row << t.column_bits) | (t.kind == triplet_key::row ? 0 : col);
    g.global(t.order)[i] = static_cast<Number>(source);
  }
};

template <class Index, class Number>
struct mark_new_places {
  sorted_triplets<Index, Number> t;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    if (!g.leads()) return;
    const bool is_new =
        i == 0 || g.global(t.keys)[i] != g.global(t.keys)[i - 1] || t.column(g, i) != t.column(g, i - 1);
    g.global(t.places)[i] = is_new ? 1 : 0;
  }
};

// The first triplet of each place adds up the rest. It finds their end first, so that their loads overlap.
template <class Index, class Number, class T>
struct sum_places {
  sorted_triplets<Index, Number> t;
  const T* given;
  index_t stride;
  Index* columns;
  T* values;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    using sum = accumulator_t<T>;
    const Number* const places = g.global(t.places);
    const Number* const order = g.global(t.order);
    const Number place = places[i];
    if (!g.leads() || (i > 0 && places[i - 1] == place)) return;
    sum total = convert<sum>(g.global(given)[static_cast<index_t>(order[i]) * stride]);
    index_t reach = 1;
    while (i + reach < t.count && places[i + reach] == place) reach *= 2;
    const index_t end = first_not(i + reach / 2 + 1, min(i + reach, t.count),
                                  is_below<Number>{places, static_cast<index_t>(place) + 1});
    LEAGUE_UNROLL_BY(8)
    for (index_t next = i + 1; next < end; ++next)
      total = total + convert<sum>(g.global(given)[static_cast<index_t>(order[next]) * stride]);
    g.global(values)[place - 1] = convert<T>(total);
    g.global(columns)[place - 1] = static_cast<Index>(static_cast<index_t>(t.column(g, i)) + t.cols.base);
  }
};

struct is_in_earlier_row {
  const std::uint64_t* keys;
  int column_bits;
  index_t row;

  bool operator()(index_t i) const { return static_cast<index_t>(keys[i] >> column_bits) < row; }
};

template <class Index, class Number, class Offset>
struct find_row_starts {
  sorted_triplets<Index, Number> t;
  Offset* offsets;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const index_t before = first_not(0, t.count, is_in_earlier_row{g.global(t.keys), t.column_bits, row});
    const index_t places = before == 0 ? 0 : static_cast<index_t>(g.global(t.places)[before - 1]);
    if (g.leads()) g.global(offsets)[row] = static_cast<Offset>(places + t.rows.base);
  }
};

LEAGUE_END_INLINE

template <class Unit, class Index>
void check_triplet_index(const site<Unit>& at, const char* name, const char* plural, const index_list<Index>& list,
                         index_t i) {
  const Index index = detail::fetch(at.operation, at.where, list.data + i * list.stride);
  if (index_list<Index>{&index, 0, list.base, 0}.at(host_memory{}, 0) < static_cast<std::uint64_t>(list.extent)) return;
  fail(at.operation, ": ", name, "[", i, "] is ", index, ", but the ", plural, " are ", list.base, " to ",
       list.extent - 1 + list.base);
}

// Fills t's keys and order, or throws at the first index that is out of range.
template <class Unit, class Index, class Number>
void sort_triplets(const site<Unit>& at, const sorted_triplets<Index, Number>& t) {
  const gpu::tally<index_t> fault(at);
  const row_pass make_keys{1, t.count, 1, make_triplet_keys<Index, Number>{t, fault.data()}};
  if (const index_t from_end = detail::run_passes(at, fault, make_keys); from_end != 0) {
    detail::check_triplet_index(at, "row_indices", "rows", t.rows, t.count - from_end);
    detail::check_triplet_index(at, "column_indices", "columns", t.cols, t.count - from_end);
  }
  using order = key_order<std::uint64_t, false>;
  if (t.count < 2) return;
  detail::run_sort<sort_reach::whole>(at, sort_problem<order, Number>{t.keys, t.order, t.count, {}, order::ones, {}});
}

// Fills t's places, and returns how many there are.
template <class Unit, class Index, class Number>
index_t number_places(const site<Unit>& at, const sorted_triplets<Index, Number>& t) {
  detail::for_each_row(at, 1, t.count, 1, mark_new_places<Index, Number>{t});
  detail::prefix_sums<true>(at, t.places, t.count);
  return static_cast<index_t>(detail::fetch(at.operation, at.where, t.places + t.count - 1));
}

constexpr int bits_to_number(index_t count) {
  return count < 2 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(count - 1));
}

// There are triplets, and Offset can count them.
template <class Offset, class Unit, class Index, class T>
csr_matrix<T, Index, Offset> compress_triplets(const site<Unit>& at, const index_list<Index>& rows,
                                               const index_list<Index>& cols, const view<const T, 1>& given) {
  using number = unsigned_of<sizeof(Offset)>;
  const index_t count = given.size();
  const scratch<std::uint64_t> keys(at, count);
  const scratch<number> order(at, count);
  sorted_triplets<Index, number> t{rows,        cols,         count,  triplet_key::both, bits_to_number(cols.extent),
                                   keys.data(), order.data(), nullptr};
  if (bits_to_number(rows.extent) + t.column_bits > 64) {
    t.column_bits = 0;
    t.kind = triplet_key::column;
    detail::sort_triplets(at, t);
    t.kind = triplet_key::row;
  }
  detail::sort_triplets(at, t);

  const scratch<number> places(at, count);
  t.places = places.data();
  const index_t entries = detail::number_places(at, t);
  tensor<Offset, 1> offsets(at.where, rows.extent + 1);
  tensor<Index, 1> columns(at.where, entries);
  tensor<T, 1> values(at.where, entries);
  const sum_places<Index, number, number_t<T>> add{t, detail::as_numbers(given.data()), given.stride(0), columns.data(),
                                                   detail::as_numbers(values.data())};
  detail::run_passes(at, row_pass{1, count, 1, add},
                     row_pass{1, rows.extent + 1, 1, find_row_starts<Index, number, Offset>{t, offsets.data()}});
  return {rows.extent,        cols.extent,       std::move(offsets),
          std::move(columns), std::move(values), rows.base == 1 ? index_base::one : index_base::zero};
}

}  // namespace league::detail
