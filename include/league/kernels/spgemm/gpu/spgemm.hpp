// The product of sparse matrices on a GPU. Before each pass the rows are put in three bins, by a bound on their length
// and then by the length itself: two for tables of different sizes (tables.hpp), and one for the rest (long_rows.hpp).
#pragma once

#include <league/kernels/spgemm/gpu/long_rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

inline constexpr int row_bins = 3;

struct bin_counts {
  index_t rows[row_bins];
  index_t entries;
  index_t pieces;
};

// Puts in offsets[row + 1] the row's count of products, or the columns if they are fewer. A count beyond `most` is
// saturated.
template <class Index, class Offset>
struct bound_rows {
  static constexpr index_t most = spgemm_tuning::large_table_bytes;

  product_pattern<Index, Offset> p;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    using word = typename product_pattern<Index, Offset>::word;
    const sparse_pattern<Index, Offset> a = p.a.in(g);
    const sparse_pattern<Index, Offset> b = p.b.in(g);
    index_t products = 0;
    for (index_t e = a.row_start(row) + g.first, end = a.row_end(row); e < end && products < most; e += g.step)
      products += b.row_end(a.column(e)) - b.row_start(a.column(e));
    products = g.reduce(products, plus{});
    if (!g.leads()) return;
    g.global(p.offsets)[row + 1] = static_cast<word>(min(min(products, p.cols), +most));
    if (row == 0) g.global(p.offsets)[0] = static_cast<word>(b.base);
  }
};

// A team's rows stay together and in order within each bin, so neighbours still share their rows of b in cache.
template <class Word>
struct bin_rows_kernel {
  static constexpr int threads = 256;
  static constexpr int each = 4;
  static constexpr int field_bits = 16;  // the bins' counts share a word

  struct shared {
    warp_totals<std::uint64_t, threads> places;
    warp_totals<index_t, threads> entries;
    warp_totals<index_t, threads> pieces;
    index_t starts[row_bins];
  };

  const Word* lengths;
  index_t rows;
  index_t small_room;
  index_t large_room;
  std::uint32_t* lists;  // `rows` places for each bin
  bin_counts* counts;

  int shift_of(index_t length) const {
    return field_bits * ((length > small_room ? 1 : 0) + (length > large_room ? 1 : 0));
  }

  static index_t field(std::uint64_t word, int shift) { return static_cast<index_t>(word >> shift & 0xffff); }

  void operator()(team t, shared& s) const {
    const index_t first = (t.index() * threads + t.thread()) * each;
    local<vec<index_t, each>> mine{};
    std::uint64_t places = 0;
    index_t entries = 0;
    index_t pieces = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < each; ++k)
      mine.v[k] = first + k < rows ? static_cast<index_t>(t.global(lengths)[first + k]) : 0;
    LEAGUE_UNROLL
    for (int k = 0; k < each; ++k) {
      places += std::uint64_t{mine.v[k] > 0} << shift_of(mine.v[k]);
      entries += mine.v[k];
      pieces += mine.v[k] > large_room ? ceil_div<index_t>(mine.v[k], spgemm_tuning::piece_entries) : 0;
    }
    const scan_result<std::uint64_t> scanned = t.exclusive_scan(places, std::uint64_t{0}, plus{}, s.places);
    entries = t.reduce(entries, plus{}, s.entries);
    pieces = t.reduce(pieces, plus{}, s.pieces);
    if (t.thread() < row_bins) {
      s.starts[t.thread()] =
          t.thread() * rows +
          atomic_ref(t.global(counts)->rows + t.thread()).fetch_add(field(scanned.total, field_bits * t.thread()));
    } else if (t.thread() == row_bins) {
      atomic_ref(&t.global(counts)->entries).fetch_add(entries);
      atomic_ref(&t.global(counts)->pieces).fetch_add(pieces);
    }
    t.barrier();
    places = scanned.before;
    LEAGUE_UNROLL
    for (int k = 0; k < each; ++k) {
      const int shift = shift_of(mine.v[k]);
      if (mine.v[k] == 0) continue;
      t.global(lists)[s.starts[shift / field_bits] + field(places, shift)] = static_cast<std::uint32_t>(first + k);
      places += std::uint64_t{1} << shift;
    }
  }
};

LEAGUE_END_INLINE

template <class T, class Index, class Offset>
class spgemm_passes {
  using pattern = product_pattern<Index, Offset>;
  using tuning = spgemm_tuning;
  static constexpr int key_bytes = bytes_of<typename pattern::key>;

 public:
  template <class Unit>
  spgemm_passes(const site<Unit>& at, index_t rows) : rows_(rows), lists_(at, row_bins * rows) {}

  // Returns the result's count of entries.
  template <class Unit>
  index_t count(const site<Unit>& at, const pattern& p) {
    gpu::launch(at, gpu::each_row(at, 1, rows_, ceil_div(p.a.entries, rows_), bound_rows<Index, Offset>{p}));
    bin_rows(at, p, key_bytes);
    run_tables<count_by_table_kernel<Index, Offset>>(at, p, key_bytes);
    run_bitmaps(at, p, nullptr);
    bin_rows(at, p, key_bytes + bytes_of<T>);
    return counts_.entries;
  }

  template <class Unit>
  void fill(const site<Unit>& at, const spgemm_problem<T, Index, Offset>& p) const {
    const scratch<row_piece> pieces(at, counts_.pieces);
    run_tables<sum_by_table_kernel<T, Index, Offset>>(at, p, key_bytes + bytes_of<T>);
    run_bitmaps(at, p, pieces.data());
    gpu::launch(at, teams_for(at, counts_.pieces),
                sum_pieces_kernel<T, Index, Offset>{p, pieces.data(), counts_.pieces});
  }

 private:
  template <class Unit>
  static index_t teams_for(const site<Unit>& at, index_t warps) {
    return ceil_div<index_t>(warps, tuning::table_threads / at.facts.lanes);
  }

  template <class Unit>
  void bin_rows(const site<Unit>& at, const pattern& p, int slot_bytes) {
    using kernel = bin_rows_kernel<typename pattern::word>;
    const tally<bin_counts> counts(at);
    gpu::launch_phases(
        at, counts,
        phase{ceil_div<index_t>(rows_, kernel::threads * kernel::each),
              kernel{p.offsets + 1, rows_, tuning::room_in(tuning::small_table_bytes, slot_bytes),
                     tuning::room_in(tuning::large_table_bytes, slot_bytes), lists_.data(), counts.data()}});
    counts_ = counts.value();
  }

  template <class Kernel, class Unit, class Problem>
  void run_tables(const site<Unit>& at, const Problem& p, int slot_bytes) const {
    for (const int bin : {0, 1}) {
      const int slots = tuning::slots_in(bin == 0 ? tuning::small_table_bytes : tuning::large_table_bytes, slot_bytes);
      const row_bin rows{lists_.data() + bin * rows_, counts_.rows[bin], slots * slot_bytes};
      gpu::launch(at, teams_for(at, rows.count), Kernel{{}, p, rows, slots},
                  tuning::table_threads / at.facts.lanes * rows.table_bytes);
    }
  }

  template <class Unit>
  void run_bitmaps(const site<Unit>& at, const pattern& p, row_piece* pieces) const {
    if (counts_.rows[2] == 0) return;
    const zeroed_words listed(at, 1);
    gpu::launch(at, counts_.rows[2],
                bitmap_kernel<Index, Offset>{p, lists_.data() + 2 * rows_, pieces,
                                             reinterpret_cast<index_t*>(listed.data()), counts_.pieces});
  }

  index_t rows_;
  scratch<std::uint32_t> lists_;
  bin_counts counts_{};
};

}  // namespace league::detail::gpu
