// Prepares the scores that tiles compute in place of distances, and bounds their error.
//
// With an origin o, half the squared distance of x and y is |y - o|^2 / 2 - (x - o).(y - o) and a term of x alone. So
// it is enough to shift one side of the product, the one with fewer points: what the other side's origin adds is a
// constant of a row, or goes into a column's bias. A score is product * factor + bias, and lower is nearer.
#pragma once

#include <limits>

#include <league/gpu/math.hpp>
#include <league/kernels/knn/gpu/tuning.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Sum>
struct alignas(2 * sizeof(Sum)) score_terms {
  Sum factor;
  Sum bias;
};

template <class Sum>
struct alignas(2 * sizeof(Sum)) point_reach {
  Sum radius;    // from the origin, times the point's scale
  Sum rounding;  // what the operand lost in narrowing, as a share of that
};

// Above every score, and the bias of the columns that pad a tile.
template <class Sum>
constexpr Sum no_score() {
  return std::numeric_limits<Sum>::max() / 2;
}

// As the operand holds it. half ends long before float does.
template <class T, class Sum>
T narrowed(Sum x) {
  if constexpr (std::is_same_v<T, half>) x = max(-65504.0F, min(x, 65504.0F));
  return convert<T>(x);
}

// A coordinate is shifted only if its values are within a factor of two of each other. The subtraction is then exact
// even in 16 bits (Sterbenz's lemma), and otherwise it would gain little.
template <class T, class From>
struct choose_origin {
  using sum = accumulator_t<T>;

  const From* data;
  index_t item_stride;
  index_t sample_stride;  // between the rows that are looked at
  index_t col_stride;
  index_t cols;
  sum* origin;
  int samples;
  bool is_wanted;

  template <class Group>
  void operator()(Group g, index_t item, index_t col) const {
    const From* const column = g.global(data) + item * item_stride + col * col_stride;
    sum high = convert<sum>(column[0]);
    sum minus_low = -high;
    for (index_t i = g.first; i < samples; i += g.step) {
      const sum x = convert<sum>(column[i * sample_stride]);
      high = max(high, x);
      minus_low = max(minus_low, -x);
    }
    high = g.reduce(high, greater_of{});
    minus_low = g.reduce(minus_low, greater_of{});
    const bool is_far = is_wanted && (high <= -2 * minus_low || minus_low <= -2 * high);
    const sum middle = convert<sum>(narrowed<T>((high - minus_low) / 2));
    if (g.leads()) g.global(origin)[item * cols + col] = is_far ? middle : 0;
  }
};

// One side of a product. Each array has `rows` for each item, which is a whole number of tiles.
template <class T>
struct prepared_points {
  T* operand;  // the shifted points, `pitch` apart; or null for the side that is used as it is
  index_t pitch;
  index_t rows;
  score_terms<accumulator_t<T>>* terms;  // or null for the side whose points are the tile's rows
  point_reach<accumulator_t<T>>* reach;
};

template <class T, class From>
struct prepare_points {
  using sum = accumulator_t<T>;

  point_set<From> points;
  const sum* origin;
  bool is_euclidean;
  prepared_points<T> to;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const index_t place = item * to.rows + row;
    const bool is_padding = row >= points.rows;
    const point<From> y = point_of(g, points, item, is_padding ? 0 : row);
    sum square = 0;
    sum lost = 0;
    sum along_origin = 0;
    LEAGUE_UNROLL_BY(4)
    for (index_t c = g.first; c < points.cols; c += g.step) {
      const sum o = g.global(origin)[item * points.cols + c];
      const sum shifted = convert<sum>(y.data[c * y.stride]) - o;
      square += shifted * shifted;
      if (to.operand == nullptr) continue;
      const T held = narrowed<T>(shifted);
      g.global(to.operand)[place * to.pitch + c] = held;
      lost += (shifted - convert<sum>(held)) * (shifted - convert<sum>(held));
      along_origin += o * convert<sum>(held);
    }
    square = g.reduce(square, plus{});
    lost = g.reduce(lost, plus{});
    along_origin = g.reduce(along_origin, plus{});
    if (!g.leads()) return;
    // A row's scale changes no order, so only columns get theirs.
    g.global(to.reach)[place] = {square_root(square) * (to.terms != nullptr ? y.scale : 1),
                                 lost > 0 ? square_root(lost / square) : 0};
    if (to.terms == nullptr) return;
    const sum bias = is_euclidean ? square / 2 + along_origin : 0;
    g.global(to.terms)[place] = {is_padding ? 0 : -y.scale, is_padding ? no_score<sum>() : bias};
  }
};

// How far a score may be from its exact value, as one warp knows it.
template <class T, class Math = rounded_math>
class score_error {
  using sum = accumulator_t<T>;

 public:
  // Over the columns whose reach is given.
  score_error(team t, const sum* origin, index_t cols, const point_reach<sum>* reach, index_t count, bool is_euclidean)
      : unit_(static_cast<sum>(steps_per_coordinate * cols + other_steps) * std::numeric_limits<sum>::epsilon() / 2),
        is_euclidean_(is_euclidean) {
    for (index_t c = t.lane(); c < cols; c += team::lanes) origin_ += t.global(origin)[c] * t.global(origin)[c];
    LEAGUE_UNROLL_BY(4)
    for (index_t j = t.lane(); j < count; j += team::lanes) {
      local<vec<sum, 2>> column = load<2>(&t.global(reach)[j].radius);
      radius_ = max(radius_, column.v[0]);
      rounding_ = max(rounding_, column.v[1]);
    }
    origin_ = Math::root(t, t.warp_reduce(origin_, plus{}));
    radius_ = t.warp_reduce(radius_, greater_of{});
    rounding_ = t.warp_reduce(rounding_, greater_of{});
  }

  // A column whose score is more than this above that of another, at most `radius` from the origin, is truly farther
  // from the row than that one. Only a column within 2 row.radius + radius of the origin could be nearer, so one
  // outlier does not widen every margin.
  template <bool RowIsShifted>
  sum margin(point_reach<sum> row, sum radius) const {
    const sum column = is_euclidean_ ? min(radius_, 2 * row.radius + radius) : radius_;
    const sum product = row.radius * column;
    const sum others =
        2 * origin_ * (RowIsShifted ? row.radius : column) + (is_euclidean_ ? column * column / 2 : product);
    const sum rounding = max(rounding_, row.rounding);
    return 2 * ((1 + rounding) * unit_ * (product + others) + (1 + 4 * unit_) * rounding * product) + underflow();
  }

  // What flushing subnormal terms to zero can lose.
  sum underflow() const { return unit_ * (4 * std::numeric_limits<sum>::min() / std::numeric_limits<sum>::epsilon()); }

 private:
  // Roundings. Tensor cores truncate, and a score's five lowest bits may be overwritten.
  static constexpr int steps_per_coordinate = is_16_bit_float<T> ? 2 : 1;
  static constexpr int other_steps = 80;

  sum unit_;
  bool is_euclidean_;
  sum origin_ = 0;  // its length
  sum radius_ = 0;  // the greatest of any column
  sum rounding_ = 0;
};

LEAGUE_END_INLINE

template <class T, class Unit, class From>
auto find_origin(const site<Unit>& at, const point_set<From>& points, bool is_euclidean, accumulator_t<T>* origin) {
  const index_t spacing = ceil_div(points.rows, nearest_thresholds::origin_samples);
  const auto samples = static_cast<int>(ceil_div(points.rows, spacing));
  return gpu::each_row(at, points.items, points.cols, samples,
                       choose_origin<T, From>{points.data, points.item_stride, spacing * points.row_stride,
                                              points.col_stride, points.cols, origin, samples, is_euclidean});
}

// The scratch behind prepared_points.
template <class T, class Sum = accumulator_t<T>>
struct prepared_side {
  index_t rows;
  index_t pitch;
  scratch<T> operand;
  scratch<score_terms<Sum>> terms;
  scratch<point_reach<Sum>> reach;
  prepared_points<T> arrays{operand.data(), pitch, rows, terms.data(), reach.data()};

  template <class Unit, class From>
  prepared_side(const site<Unit>& at, const point_set<From>& points, int tile, bool is_shifted, bool is_columns)
      : rows(round_up<index_t>(points.rows, tile)),
        pitch(round_up<index_t>(points.cols, per_chunk<T>)),
        operand(at, is_shifted ? points.items * rows * pitch : 0),
        terms(at, is_columns ? points.items * rows : 0),
        reach(at, points.items * rows) {}

  // The phase that fills it, after that of find_origin.
  template <class Unit, class From>
  auto fill(const site<Unit>& at, const point_set<From>& points, const Sum* origin, bool is_euclidean) const {
    return gpu::each_row(at, points.items, rows, points.cols,
                         prepare_points<T, From>{points, origin, is_euclidean, arrays});
  }
};

}  // namespace league::detail::gpu
