// The light passes that put a triangle's rows in the order of its solve.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Finds each position's span. Its length goes after it in `starts`, for a scan.
template <class Pattern, class Word>
struct find_spans {
  triangle_of<Pattern> triangle;
  bool has_diagonal;
  const Word* rows;
  Word* starts;
  Word* origins;
  row_number* positions;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t position) const {
    const Pattern a = triangle.pattern.in(g);
    const auto row = static_cast<index_t>(g.global(rows)[position]);
    const index_t limit = triangle.rank(row) + (has_diagonal ? 1 : 0);
    index_t first = a.entries;
    index_t last = 0;
    for (index_t e = a.row_start(row) + g.first, end = a.row_end(row); e < end; e += g.step) {
      const bool is_used = triangle.rank(a.column(e)) < limit;
      first = is_used ? min(first, e) : first;
      last = is_used ? e + 1 : last;
    }
    first = g.reduce(first, lesser_of{});
    last = g.reduce(last, greater_of{});
    if (!g.leads()) return;
    if (position == 0) g.global(starts)[0] = 0;
    g.global(starts)[position + 1] = static_cast<Word>(max<index_t>(last - first, 0));
    g.global(origins)[position] = static_cast<Word>(min(first, last));
    g.global(positions)[row] = static_cast<row_number>(position);
  }
};

template <class Pattern, class Word>
struct list_places {
  triangle_of<Pattern> triangle;
  bool has_diagonal;
  const Word* rows;
  const Word* starts;
  const Word* origins;
  const row_number* positions;  // null if the places are rows
  row_number* places;
  index_t* is_irregular;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t position) const {
    const Pattern a = triangle.pattern.in(g);
    const auto row = static_cast<index_t>(g.global(rows)[position]);
    const auto start = static_cast<index_t>(g.global(starts)[position]);
    const auto length = static_cast<index_t>(g.global(starts)[position + 1]) - start;
    const auto origin = static_cast<index_t>(g.global(origins)[position]);
    const index_t regular_diagonal = has_diagonal ? (triangle.upper ? 0 : length - 1) : -1;
    bool is_regular = true;
    for (index_t k = g.first; k < length; k += g.step) {
      const index_t col = a.column(origin + k);
      row_number place = col == row && has_diagonal ? +diagonal_entry : +ignored_entry;
      if (triangle.rank(col) < triangle.rank(row))
        place = positions != nullptr ? g.global(positions)[col] : static_cast<row_number>(col);
      g.global(places)[start + k] = place;
      is_regular &= k == regular_diagonal ? place == diagonal_entry : place < diagonal_entry;
    }
    if (!is_regular) g.raise(is_irregular, 1);
  }
};

template <class T, class Word>
struct copy_spans {
  const Word* starts;
  const Word* origins;
  const T* from;
  T* to;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t position) const {
    const auto start = static_cast<index_t>(g.global(starts)[position]);
    const auto length = static_cast<index_t>(g.global(starts)[position + 1]) - start;
    const T* const span = g.global(from) + g.global(origins)[position];
    for (index_t k = g.first; k < length; k += g.step) g.global(to)[start + k] = by_parts(span[k]);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
