// What a plan learns of a valid pattern before it picks a kernel: which rows repeat, and how full its blocks would be.
#pragma once

#include <numeric>

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/blocks.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Marks a row as if it were the second of a run, if it can follow the row before.
template <class Pattern>
struct link_rows {
  using index = typename Pattern::index;

  Pattern pattern;
  row_repeat* repeats;

  struct mismatches {
    const index* before;
    const index* mine;
    index shift;

    int operator()(index_t i) const { return static_cast<index>(mine[i] - before[i]) != shift ? 1 : 0; }
  };

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const Pattern a = pattern.in(g);
    const index_t start = a.row_start(row);
    const index_t length = a.row_end(row) - start;
    const bool may_follow = row % row_repeat::window != 0 && length > 0 && length <= std::numeric_limits<int>::max() &&
                            start - a.row_start(row - 1) == length;
    const index_t compared = may_follow ? length : 0;
    const index* const mine = a.columns + start;
    const index shift = may_follow && *mine != mine[-length] ? 1 : 0;
    const bool follows = g.sum(compared, mismatches{mine - compared, mine, shift}) == 0 && may_follow;
    if (g.leads()) g.global(repeats)[row] = {static_cast<std::uint8_t>(follows ? 1 + shift * row_repeat::window : 0)};
  }
};

// Joins a window's links into runs, and counts the entries whose columns need not be read.
template <class Pattern>
struct join_links {
  Pattern pattern;
  row_repeat* repeats;
  index_t* saved;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t window) const {
    if (!g.leads()) return;
    const Pattern a = pattern.in(g);
    row_repeat before{0};
    index_t entries = 0;
    for (index_t row = window * row_repeat::window; row < min(a.rows, (window + 1) * row_repeat::window); ++row) {
      const row_repeat link = g.global(repeats)[row];
      const bool follows = link.bits != 0 && (before.bits == 0 || before.shifts() == link.shifts());
      before = {static_cast<std::uint8_t>(follows ? link.bits + before.distance() : 0)};
      g.global(repeats)[row] = before;
      entries += follows ? a.row_end(row) - a.row_start(row) : 0;
    }
    g.add(saved, entries);
  }
};

// For entries that are spread evenly: the share of its aligned block that each one is.
template <class Pattern>
struct sample_blocks {
  static constexpr index_t most_scanned = 64 * 1024;

  Pattern pattern;
  index_t spacing;
  float* shares;

  struct in_block {
    Pattern a;
    index_t first;
    index_t block;

    int operator()(index_t i) const { return a.column(first + i) / block_side == block ? 1 : 0; }
  };

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t sample) const {
    const Pattern a = pattern.in(g);
    constexpr index_t scatter = 40503;  // so that the spacing does not fall in step with the rows
    const index_t entry = sample * spacing + sample * scatter % spacing;
    const index_t row = first_not(0, a.rows, is_below<typename Pattern::offset>{a.offsets + 1, entry + 1 + a.base});
    const index_t top = row / block_side * block_side;
    const index_t first = max(a.row_start(top), entry - most_scanned / 2);
    const index_t end = min(a.row_start(min(top + block_side, a.rows)), first + most_scanned);
    const int count = g.sum(end - first, in_block{a, first, a.column(entry) / block_side});
    if (g.leads()) g.global(shares)[sample] = 1 / static_cast<float>(count);
  }
};

LEAGUE_END_INLINE

// Fills `repeats`, and returns the share of the entries that are in repeated rows.
template <class Unit, class Pattern>
double find_repeats(const site<Unit>& at, const Pattern& a, row_repeat* repeats) {
  const gpu::tally<index_t> saved(at);
  detail::run_passes(
      at, saved, row_pass{1, a.rows, ceil_div(a.entries, a.rows), link_rows<Pattern>{a, repeats}},
      row_pass{1, ceil_div<index_t>(a.rows, row_repeat::window), detail::serial_length(at, row_repeat::window),
               join_links<Pattern>{a, repeats, saved.data()}});
  return static_cast<double>(saved.value()) / static_cast<double>(a.entries);
}

// An estimate of the mean number of entries in a block that has any.
template <class Unit, class Pattern>
double entries_per_block(const site<Unit>& at, const Pattern& a) {
  const index_t scanned = min(block_side * ceil_div(a.entries, a.rows), sample_blocks<Pattern>::most_scanned);
  const index_t samples = min(min(4 * a.entries / scanned + 16, a.entries), index_t{256});
  const gpu::host_result<float> shares(at, samples);
  detail::for_each_row(at, 1, samples, scanned, sample_blocks<Pattern>{a, a.entries / samples, shares.data()});
  return static_cast<double>(samples) / std::accumulate(shares.data(), shares.data() + samples, 0.0);
}

}  // namespace league::detail
