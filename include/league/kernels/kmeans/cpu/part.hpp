// One thread's pass over a run of points: it labels a block, and adds it to the sums while it is in cache.
//
// Points whose scores leave a doubt wait until they fill a panel, which then takes direct distances.
#pragma once

#include <league/kernels/kmeans/cpu/assign.hpp>
#include <league/kernels/kmeans/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <int Count, class Sum>
inline void add_columns(double* to, const Sum* from, double factor) {
  typename vector_of<Sum, Count>::type x;
  typename vector_of<double, Count>::type sums;
  __builtin_memcpy(&x, from, sizeof x);
  __builtin_memcpy(&sums, to, sizeof sums);
  sums += factor * __builtin_convertvector(x, decltype(sums));
  __builtin_memcpy(to, &sums, sizeof sums);
}

// For points of weight one that lie back to back.
template <int Cols, class Sum>
inline void add_narrow(const Sum* row, index_t count, const std::int32_t* labels, double* table) {
  constexpr int paired = Cols / 2 * 2;
  static_assert(paired <= 4, "league: a narrow point is one vector of doubles, and perhaps one more");
  for (index_t i = 0; i < count; ++i, row += Cols) {
    if (labels[i] == in_doubt) continue;
    double* const to = table + index_t{labels[i]} * (Cols + 1);
    if constexpr (paired > 0) add_columns<paired>(to, row, 1);
    if constexpr (paired < Cols) to[paired] += row[paired];
    to[Cols] += 1;
  }
}

// Adds one item's weighted points to the sums of their clusters, in double.
template <class T>
class point_adder {
 public:
  using sum = accumulator_t<T>;

  // `buffer` holds a padded row.
  point_adder(const lloyd_problem<T>& p, index_t item, sum* buffer)
      : points_(item_of(p.points, item)),
        scales_(points_.scales),
        weights_(p.weights.data == nullptr ? nullptr : p.weights.data + p.weights.offset(item, 0)),
        weight_stride_(p.weights.col_stride),
        buffer_(buffer) {
    points_.scales = nullptr;  // they are applied in double
  }

  // The `count` points from `first` on, but for those in doubt. `table` is (centroid, cols + 1).
  [[gnu::noinline]] void add(index_t first, index_t count, const std::int32_t* labels, double* table) const {
    const auto add_plain = [&](auto cols) { add_narrow<cols>(points_.data + first * cols, count, labels, table); };
    if (weights_ == nullptr && scales_ == nullptr && with_narrow_cols(points_, add_plain)) return;
    const point_adder self = *this;  // no store can change a copy
    const index_t cols = points_.cols;
    for (index_t i = first; i < first + count; ++i, ++labels) {
      if (*labels == in_doubt) continue;
      const double weight = self.weights_ == nullptr ? 1 : self.weights_[i * self.weight_stride_];
      const double factor = self.scales_ == nullptr ? weight : weight * self.scales_[i];
      const sum* const row = row_of(self.points_, i, self.buffer_);
      double* const to = table + *labels * (cols + 1);
      index_t col = 0;
#pragma GCC unroll 1
      for (; col + 4 <= cols; col += 4) add_columns<4>(to + col, row + col, factor);
      if ((cols & 2) != 0) add_columns<2>(to + col, row + col, factor);
      if ((cols & 1) != 0) to[cols - 1] += factor * row[cols - 1];
      to[cols] += weight;
    }
  }

  // All the points whose labels are in [low, high), in order.
  void add_clusters(const std::int32_t* labels, index_t stride, index_t low, index_t high, double* table) const {
    constexpr index_t block = 4 * cpu_kmeans_tuning::block_points;
    constexpr index_t ahead = 4;
    index_t mine[block + 1];
    for (index_t first = 0; first < points_.rows; first += block) {
      index_t count = 0;
      for (index_t i = first; i < min(first + block, points_.rows); ++i) {
        mine[count] = i;
        count += static_cast<std::uint64_t>(labels[i * stride] - low) < static_cast<std::uint64_t>(high - low) ? 1 : 0;
      }
      for (index_t m = 0; m < count; ++m) {
        const T* const next = points_.row(0, mine[min(m + ahead, count - 1)]);
        for (index_t col = 0; col < points_.cols; col += line_of<T>) prefetch(next, col * points_.col_stride);
        add(mine[m], 1, labels + mine[m] * stride, table);
      }
    }
  }

 private:
  point_set<T> points_;
  const sum* scales_;
  const sum* weights_;
  index_t weight_stride_;
  sum* buffer_;
};

inline bool has_direct_labels(index_t k, index_t cols) {
  return cols <= cpu_kmeans_tuning::direct_cols || k <= cpu_kmeans_tuning::direct_centroids;
}

// One item's centroids, in the forms that the tiles take.
template <class Sum>
struct centroid_forms {
  Sum* scaled;  // with no gaps; unused if there are no scales
  Sum* origin;
  scored_rows<Sum> shifted;

  centroid_forms(arena& memory, const point_set<Sum>& centroids) {
    const index_t stride = padded<Sum>(centroids.cols);
    const bool is_direct = has_direct_labels(centroids.rows, centroids.cols);
    const index_t rows = is_direct ? 0 : scored_rows<Sum>::room(centroids.rows);
    scaled = memory.take<Sum>(centroids.scales == nullptr ? 0 : centroids.rows * centroids.cols);
    origin = memory.take<Sum>(is_direct ? 0 : stride);
    shifted = {memory.take<Sum>(rows * stride), memory.take<Sum>(rows), stride};
  }

  // The rows in `mine`. `work` holds origin_samples + 1 padded rows.
  void fill(const point_set<Sum>& centroids, range mine, Sum* work) const {
    const index_t cols = centroids.cols;
    const bool is_direct = has_direct_labels(centroids.rows, cols);
    const score_error<Sum> error(cols);
    Sum* const buffer = work + shifted.stride;
    if (!is_direct) find_origin(centroids, buffer, work);
    for (index_t c = mine.first; c < mine.last; ++c) {
      const Sum* const row = row_of(centroids, c, buffer);
      for (index_t col = 0; col < cols && centroids.scales != nullptr; ++col) scaled[c * cols + col] = row[col];
      if (!is_direct)
        shifted.biases[c] = error.least_half(shift_row(row, work, cols, shifted.data + c * shifted.stride));
    }
    if (is_direct || mine.first != 0) return;
    for (index_t col = 0; col < cols; ++col) origin[col] = work[col];
    shifted.pad(centroids.rows);
  }
};

// A thread's working memory.
template <class Sum>
struct lloyd_space {
  static constexpr int lanes = tile_cols<Sum>;

  index_t block;  // points
  Sum* panels;
  Sum* rows;

  lloyd_space(arena& memory, index_t cols) {
    const index_t fit = cpu_nearest_tuning::panel_bytes / (2 * cols * index_t{sizeof(Sum)});
    block = min(round_up<index_t>(fit + 1, lanes), cpu_kmeans_tuning::block_points);
    panels = memory.take<Sum>(block * cols);
    rows = memory.take<Sum>((cpu_nearest_tuning::origin_samples + 1) * padded<Sum>(cols));
  }
};

template <class T>
class lloyd_part {
 public:
  using sum = accumulator_t<T>;

  // With a null table nothing is summed.
  lloyd_part(const lloyd_problem<T>& p, index_t item, centroid_forms<sum> forms, lloyd_space<sum> space, double* table)
      : points_(item_of(p.points, item)),
        centroids_(p.centroids.scales == nullptr ? p.centroids.row(item, 0) : forms.scaled),
        k_(p.centroids.rows),
        forms_(forms),
        space_(space),
        adder_(p, item, space.rows),
        table_(table),
        labels_(p.labels.data + p.labels.offset(item, 0)),
        label_stride_(p.labels.col_stride),
        assigns_(p.changed != nullptr) {}

  // Returns how many labels changed.
  index_t run(range run) {
    std::int32_t found[cpu_kmeans_tuning::block_points];
    const bool is_direct = has_direct_labels(k_, points_.cols);
    for (index_t first = run.first; first < run.last; first += space_.block) {
      const index_t count = min(space_.block, run.last - first);
      if (!assigns_) {
        for (index_t i = 0; i < count; ++i) found[i] = labels_[(first + i) * label_stride_];
      } else if (is_direct) {
        for (index_t i = 0; i < count; i += lanes) {
          pack_run(points_, first + i, space_.panels);
          label_directly(centroids_, k_, space_.panels, points_.cols, found + i);
        }
      } else {
        label_by_scores(first, count, found);
      }
      settle(first, count, found);
      for (index_t i = 0; i < count && assigns_ && !is_direct; ++i) {
        if (found[i] != in_doubt) continue;
        doubts_[doubt_count_++] = first + i;
        if (doubt_count_ == lanes) settle_doubts();
      }
    }
    if (doubt_count_ > 0) settle_doubts();
    return changed_;
  }

 private:
  static constexpr int lanes = tile_cols<sum>;
  static_assert(cpu_kmeans_tuning::block_points % lanes == 0, "league: a block is a whole number of panels");

  void label_by_scores(index_t first, index_t count, std::int32_t* found) const {
    const index_t cols = points_.cols;
    const index_t step = rows_in_block<sum>(cols);
    const score_error<sum> error(cols);
    top_two<sum> leaders[cpu_kmeans_tuning::block_points / lanes];
    for (index_t c = 0; c < k_; c += step) {
      for (index_t i = 0; i < count; i += lanes) {
        top_two<sum>& now = leaders[i / lanes];
        sum* const panel = space_.panels + (k_ > step ? i * cols : 0);
        range wanted{};
        if (c == 0) {
          wanted = bytes_of_panel(first + i + cpu_kmeans_tuning::panels_ahead * lanes);
          pack_run(points_, first + i, panel);
          now.begin(panel, forms_.origin, cols);
        }
        now.update(forms_.shifted, c, min(c + step, k_), panel, cols, reinterpret_cast<const char*>(points_.data),
                   wanted);
        if (c + step >= k_) now.decide(forms_.shifted.biases, error, found + i);
      }
    }
  }

  // Of the points from `first` on, or none unless they are packed.
  range bytes_of_panel(index_t first) const {
    const index_t row = points_.row_stride == points_.cols ? points_.cols * index_t{sizeof(T)} : 0;
    return {first * row, (first + lanes) * row};
  }

  void settle(index_t first, index_t count, const std::int32_t* found) {
    if (table_ != nullptr) adder_.add(first, count, found, table_);
    if (!assigns_) return;
    std::int32_t* const labels = labels_ + first * label_stride_;
    const index_t stride = label_stride_;
    int changed = 0;
    const auto replace = [&](std::int32_t& label, std::int32_t nearest) {
      const std::int32_t now = nearest == in_doubt ? label : nearest;
      changed += now != label ? 1 : 0;
      label = now;
    };
    if (stride == 1) {
      for (index_t i = 0; i < count; ++i) replace(labels[i], found[i]);
    } else {
      for (index_t i = 0; i < count; ++i) replace(labels[i * stride], found[i]);
    }
    changed_ += changed;
  }

  void settle_doubts() {
    std::int32_t found[lanes];
    for (int l = doubt_count_; l < lanes; ++l) doubts_[l] = doubts_[0];
    pack_listed(points_, doubts_, space_.panels);
    label_directly(centroids_, k_, space_.panels, points_.cols, found);
    for (int l = 0; l < doubt_count_; ++l) settle(doubts_[l], 1, found + l);
    doubt_count_ = 0;
  }

  point_set<T> points_;
  const sum* centroids_;  // scaled
  index_t k_;
  centroid_forms<sum> forms_;
  lloyd_space<sum> space_;
  point_adder<T> adder_;
  double* table_;
  std::int32_t* labels_;
  index_t label_stride_;
  bool assigns_;
  index_t changed_ = 0;
  index_t doubts_[lanes] = {};
  int doubt_count_ = 0;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
