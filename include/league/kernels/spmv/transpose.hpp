// Transposes a matrix on its device, by a stable sort of its entries' numbers by column.
#pragma once

#include <limits>

#include <league/kernels/rows/run.hpp>
#include <league/kernels/sort/run.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// to[i] = from[sources[i]], or from[i] if there are no sources. A source of all ones leaves its place alone.
template <class T, class Source>
struct take_elements {
  const T* from;
  const Source* sources;
  T* to;
  index_t count;
  bool conjugates;

  // A batch's loads come before its stores, so that they are in flight together.
  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    constexpr int batch = 4;
    constexpr auto nothing = static_cast<Source>(-1);
    const index_t end = min(count, (number + 1) * line_stretch);
    for (index_t first = number * line_stretch + g.first; first < end; first += batch * g.step) {
      local<gpu::vec<Source, batch>> places{};
      local<gpu::vec<T, batch>> values{};
      LEAGUE_UNROLL
      for (int k = 0; k < batch; ++k) {
        const index_t i = first + k * g.step;
        places.v[k] = i >= end ? nothing : (sources != nullptr ? g.global(sources)[i] : static_cast<Source>(i));
      }
      LEAGUE_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (places.v[k] != nothing) values.v[k] = by_parts(g.global(from)[places.v[k]]);
      }
      LEAGUE_UNROLL
      for (int k = 0; k < batch; ++k) {
        if (places.v[k] != nothing) g.global(to)[first + k * g.step] = conjugate_if(conjugates, by_parts(values.v[k]));
      }
    }
  }
};

template <class Pattern, class Key, class Source>
struct list_entries {
  Pattern pattern;
  Key* columns;
  Key* rows;
  Source* numbers;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const Pattern a = pattern.in(g);
    for (index_t e = a.row_start(row) + g.first, end = a.row_end(row); e < end; e += g.step) {
      g.global(columns)[e] = static_cast<Key>(a.column(e));
      g.global(rows)[e] = static_cast<Key>(row + a.base);
      g.global(numbers)[e] = static_cast<Source>(e);
    }
  }
};

// offsets[r] is `base` and the number of sorted keys below r.
template <class Key, class Offset>
struct find_offsets {
  const Key* sorted;
  index_t count;
  index_t base;
  Offset* offsets;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const index_t before = first_not(0, count, is_below<Key>{g.global(sorted), row});
    if (g.leads()) g.global(offsets)[row] = static_cast<Offset>(before + base);
  }
};

LEAGUE_END_INLINE

template <class Unit, class T, class Source>
void take(const site<Unit>& at, const T* from, const Source* sources, index_t count, T* to, bool conjugates = false) {
  detail::for_each_row(at, detail::in_stretches(take_elements<T, Source>{from, sources, to, count, conjugates}));
}

// The pattern of a transpose, in the same base and with rising columns.
template <class Index, class Offset>
struct transposed_pattern {
  using source = unsigned_of<sizeof(Offset)>;

  tensor<Offset, 1> offsets;
  tensor<Index, 1> columns;
  tensor<source, 1> sources;  // the entry that each was

  transposed_pattern() = default;

  // Of a pattern that is valid.
  template <class Unit>
  transposed_pattern(const site<Unit>& at, const sparse_pattern<Index, Offset>& a, index_t cols) {
    using key = unsigned_of<sizeof(Index)>;
    if (static_cast<std::uint64_t>(a.rows + a.base) >
        static_cast<std::uint64_t>(std::numeric_limits<Index>::max()) + (sizeof(Index) < 8 ? 1 : 0)) {
      fail(at.operation, ": the ", a.rows, " rows are more than the type of the columns can number");
    }
    if (cols == std::numeric_limits<index_t>::max()) fail(at.operation, ": ", cols, " columns are too many");
    offsets = {at.where, cols + 1};
    columns = {at.where, a.entries};
    sources = {at.where, a.entries};
    // The keys are sorted in the place of the columns.
    auto* const keys = reinterpret_cast<key*>(columns.data());
    const scratch<key> rows(at, a.entries);
    if (a.entries > 0) {
      detail::for_each_row(
          at, 1, a.rows, ceil_div(a.entries, a.rows),
          list_entries<sparse_pattern<Index, Offset>, key, source>{a, keys, rows.data(), sources.data()});
    }
    if (a.entries > 1) {
      using order = key_order<key, false>;
      detail::run_sort<sort_reach::whole>(
          at, sort_problem<order, source>{keys, sources.data(), a.entries, {}, order::ones, {}});
    }
    detail::run_passes(
        at, row_pass{1, cols + 1, 1, find_offsets<key, Offset>{keys, a.entries, a.base, offsets.data()}},
        detail::in_stretches(take_elements<key, source>{rows.data(), sources.data(), keys, a.entries, false}));
  }
};

}  // namespace league::detail
