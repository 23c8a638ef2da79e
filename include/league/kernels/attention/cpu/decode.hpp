// The online softmax for few rows, as in decoding, where the time goes in fetching keys and values. They stream past
// once, in place unless they need widening, and each block is prefetched during the arithmetic on the one before.
#pragma once

#include <league/kernels/attention/cpu/softmax.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Sum>
bool has_few_rows(const attention_shape& shape) {
  return 2 * shape.group * shape.queries <= tile_cols<Sum>;
}

template <class Sum>
inline constexpr int lane_key_step = max(cpu_attention_tuning::streamed_sums, width<Sum>);

// Writes the scores of each row `pitch` apart, up to a whole step. A step that overhangs repeats the last key.
template <class Sum>
void score_in_lanes(const Sum* queries, int rows, const strided_block<const Sum>& k, Sum scale, Sum* scores, int pitch,
                    lookahead& ahead) {
  constexpr int key_step = lane_key_step<Sum>;
  const index_t dim = k.cols;
  for (index_t first = 0; first < k.rows; first += key_step) {
    const Sum* keys[key_step];
    LEAGUE_EACH_REGISTER
    for (int j = 0; j < key_step; ++j) keys[j] = opaque(k.at(min(first + j, k.rows - 1), 0));
    for (int row = 0; row < rows; ++row) {
      for (int j = row; j < key_step; j += rows) ahead.ask_for_some();
      const Sum* const query = queries + row * padded_row<Sum>(dim);
      vec<Sum> sums[key_step] = {};
      index_t col = 0;
      for (; col + width<Sum> <= dim; col += width<Sum>) {
        LEAGUE_EACH_REGISTER
        for (int j = 0; j < key_step; ++j) sums[j] += load(query + col) * load(keys[j] + col);
      }
      if (col < dim) {
        LEAGUE_EACH_REGISTER
        for (int j = 0; j < key_step; ++j)
          sums[j] += load(query + col) * load_first(keys[j] + col, next_count<Sum>(dim - col));
      }
      LEAGUE_EACH_REGISTER
      for (int j = 0; j < key_step; j += width<Sum>)
        store(scores + row * pitch + first + j, sums_of_each<Sum>(sums + j) * scale);
    }
  }
}

// Each key is a lane. Rows go one at a time, and all but the first find the block in the first-level cache.
template <class Sum>
class keys_in_lanes {
  static constexpr int key_block = cpu_attention_tuning::streamed_keys;
  static constexpr int chains = cpu_attention_tuning::streamed_sums;
  static_assert(key_block % lane_key_step<Sum> == 0, "league: a block is whole steps of keys");

 public:
  keys_in_lanes(arena& in, const attention_shape& shape, int most_rows)
      : queries_(in.take<Sum>(most_rows * padded_row<Sum>(shape.dim))),
        widened_(in.take<Sum>(key_block * padded_row<Sum>(max(shape.dim, shape.value_dim)))),
        scores_(in.take<Sum>(index_t{most_rows} * key_block)),
        is_seen_(in.take<bool>(index_t{most_rows} * key_block)),
        non_finite_(in, key_block, shape.value_dim) {}

  [[gnu::noinline]] void attend(const attention_inputs<Sum>& in, const key_head& of, run_of rows, run_of keys,
                                const softmax_rows<Sum>& to) const {
    in.copy_queries(in.q, of, rows, in.shape.dim, queries_);
    set_all(to.sums, rows.count() * to.stride, Sum{0});
    to.clear(rows.count());
    for (run_of next = first_block(in, keys); !next.empty();) {
      const run_of block = std::exchange(next, first_block(in, {next.end, keys.end}));
      lookahead ahead = in.look_ahead(of, next);
      score_in_lanes(queries_, rows.count(), readable(in, in.k, of, block, in.shape.dim), in.scale, scores_, key_block,
                     ahead);
      const score_block<Sum> scores{rows, block, key_block, 1, scores_, nullptr};
      in.mask(of, scores);
      const bool hides = in.may_hide(of, rows, block) && note_seen(scores);
      for (int row = 0; row < rows.count(); ++row) softmax(row, block.count(), to, in.shape.value_dim);
      strided_block<const Sum> values = readable(in, in.v, of, block, in.shape.value_dim);
      if (hides && has_non_finite(values.data, values.row_stride, block.count(), in.shape.value_dim)) {
        values = copied(in, in.v, of, block, in.shape.value_dim);
        non_finite_.take(widened_, block.count());
        non_finite_.add_to(to.sums, to.stride, rows.count(), [&](int i, int j) { return is_seen_[i * key_block + j]; });
      }
      add_weighted(values, rows.count(), to, ahead);
    }
  }

 private:
  // It ends with its page, so that it can be read in place.
  static run_of first_block(const attention_inputs<Sum>& in, run_of keys) {
    const run_of block = keys.block(0, key_block);
    if (min(in.k.pages.page_size, in.v.pages.page_size) < cpu_attention_tuning::least_streamed_page) return block;
    return in.v.in_one_page(in.k.in_one_page(block));
  }

  strided_block<const Sum> readable(const attention_inputs<Sum>& in, const key_rows& from, const key_head& of,
                                    run_of keys, int cols) const {
    if (in.element_size == sizeof(Sum) && from.in_one_page(keys).end == keys.end) {
      return {reinterpret_cast<const Sum*>(from.row(of, keys.first)), from.row_stride / index_t{sizeof(Sum)}, 1,
              keys.count(), cols};
    }
    return copied(in, from, of, keys, cols);
  }

  strided_block<const Sum> copied(const attention_inputs<Sum>& in, const key_rows& from, const key_head& of,
                                  run_of keys, int cols) const {
    in.copy_keys(from, of, keys, cols, widened_);
    return {widened_, padded_row<Sum>(cols), 1, keys.count(), cols};
  }

  // Returns whether any key is hidden from any row.
  bool note_seen(const score_block<Sum>& scores) const {
    const int keys = scores.keys.count();
    int seen = 0;
    for (int row = 0; row < scores.rows.count(); ++row) {
      const Sum* const from = scores_ + row * key_block;
      bool* const to = is_seen_ + row * key_block;
      for (int key = 0; key < keys; ++key) seen += (to[key] = !has_bits_of(from[key], scores.hidden())) ? 1 : 0;
    }
    return seen < scores.rows.count() * keys;
  }

  void add_weighted(const strided_block<const Sum>& v, int rows, const softmax_rows<Sum>& to, lookahead& ahead) const {
    constexpr int step = chains * width<Sum>;
    const index_t whole = v.cols / step * step;
    const auto period = static_cast<int>(rows * whole / step);  // of the prefetches: one for each key
    int wait = 1;
    for (index_t col = 0; col < whole; col += step) {
      for (int row = 0; row < rows; ++row) {
        const Sum* const weights = scores_ + row * key_block;
        vec<Sum> sums[chains] = {};
        for (index_t key = 0; key < v.rows; ++key) {
          if (--wait == 0) {
            ahead.ask_for_some();
            wait = period;
          }
          const Sum* const value = v.data + key * v.row_stride + col;
          LEAGUE_EACH_REGISTER
          for (int i = 0; i < chains; ++i) sums[i] += weights[key] * load(value + i * width<Sum>);
        }
        Sum* const total = to.sums + row * to.stride + col;
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < chains; ++i) store(total + i * width<Sum>, load(total + i * width<Sum>) + sums[i]);
      }
    }
    if (whole == v.cols) return;
    for (index_t key = 0; whole == 0 && key < v.rows; ++key) ahead.ask_for_some();
    multiply_whole<Sum>({rows, v.cols - whole, v.rows, scores_, key_block, 1, v.data + whole, v.row_stride,
                         tile_cols<Sum>, to.sums + whole, to.stride, 1, 1, false, false});
  }

  void softmax(int row, int keys, const softmax_rows<Sum>& to, int value_dim) const {
    Sum* const scores = scores_ + row * key_block;
    set_all(scores + keys, round_up(keys, width<Sum>) - keys, score_block<Sum>::hidden());
    vec<Sum> maxima = broadcast(to.maxima[row]);
    for (int key = 0; key < keys; key += width<Sum>) maxima = greater(maxima, load(scores + key));
    Sum maximum = maxima[0];
    for (int lane = 1; lane < width<Sum>; ++lane) maximum = greater<Sum>(maximum, maxima[lane]);
    if (!has_bits_of(maximum, to.maxima[row])) {
      const vec<Sum> factor = softmax_exp_of<Sum>(broadcast(to.maxima[row] - maximum));
      Sum* const sums = to.sums + row * to.stride;
      for (int col = 0; col < value_dim; col += width<Sum>) store(sums + col, load(sums + col) * factor);
      to.totals[row] *= factor[0];
      to.maxima[row] = maximum;
    }
    vec<Sum> total{};
    for (int key = 0; key < keys; key += width<Sum>) {
      const vec<Sum> weight = softmax_exp_of<Sum>(load(scores + key) - maximum);
      store(scores + key, weight);
      total += weight;
    }
    to.totals[row] += sum_of<Sum>(total);
  }

  Sum* queries_;
  Sum* widened_;
  Sum* scores_;
  bool* is_seen_;                    // laid out alike
  non_finite_rows<Sum> non_finite_;  // of the values
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
