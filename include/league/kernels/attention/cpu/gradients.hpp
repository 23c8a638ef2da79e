// FlashAttention-2's backward step (Dao, arXiv 2307.08691): five products for a square of rows and keys. The scores
// are summed as in the forward pass, so that their rounding cancels against that of the log-sum-exp.
#pragma once

#include <league/cpu/paired_panels.hpp>
#include <league/cpu/simd_exp.hpp>
#include <league/kernels/attention/cpu/decode.hpp>
#include <league/kernels/attention/cpu/inputs.hpp>
#include <league/kernels/attention/cpu/tuning.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Sum>
class gradient_square {
  static constexpr int side = cpu_attention_tuning::square_side;
  static constexpr int panel = tile_cols<Sum>;
  static constexpr index_t stride = padded_row<Sum>(side);  // from one key's scores to the next's
  static_assert(side % panel == 0 && side % widest_cols<Sum> == 0, "league: a square is whole panels");

  // A block of q or of d_out, as the micro-kernel's vector operand both ways round.
  struct packed_twice {
    int cols;
    Sum* plain;
    Sum* transposed;
    non_finite_rows<Sum> non_finite;  // which `plain` lacks

    packed_twice(arena& in, int dim)
        : cols(dim),
          plain(in.take<Sum>(side * round_up(dim, panel))),
          transposed(in.take<Sum>(side * dim)),
          non_finite(in, side, dim) {}

    // It adds rows of zeros to `from`.
    void set(Sum* from, int rows) const {
      const int lanes = round_up(rows, widest_cols<Sum>);
      set_all(from + rows * padded_row<Sum>(cols), (lanes - rows) * padded_row<Sum>(cols), Sum{0});
      pack<Sum, panel>({from, 1, padded_row<Sum>(cols), cols, lanes}, {transposed, panel, cols * panel});
      non_finite.take(from, rows);
      pack<Sum, panel>({from, padded_row<Sum>(cols), 1, rows, cols}, {plain, panel, side * panel});
    }
  };

 public:
  gradient_square(arena& in, const attention_shape& shape)
      : q_(in, shape.dim),
        d_out_(in, shape.value_dim),
        keys_(in.take<Sum>(side * padded_row<Sum>(shape.dim))),
        values_(in.take<Sum>(side * padded_row<Sum>(shape.value_dim))),
        weights_(in.take<Sum>(side * stride)),
        d_scores_(in.take<Sum>(side * stride)),
        slopes_(in.take<Sum>(side * stride)),
        few_rows_(has_few_rows<Sum>(shape) ? in.take<Sum>(panel * padded_row<Sum>(shape.dim)) : nullptr),
        non_finite_keys_(in, side, shape.dim) {}

  // Each row's dot product of out and d_out.
  void find_deltas(const attention_inputs<Sum>& in, const head_rows<const char>& out,
                   const head_rows<const char>& d_out, const key_head& of, run_of rows, Sum* to) const {
    const int cols = d_out_.cols;
    Sum* const other = values_ + padded_row<Sum>(cols);
    for (int row = rows.first; row < rows.end; ++row) {
      in.copy_queries(out, of, {row, row + 1}, cols, values_);
      in.copy_queries(d_out, of, {row, row + 1}, cols, other);
      vec<Sum> sum{};
      for (int col = 0; col < cols; col += width<Sum>) sum += load(values_ + col) * load(other + col);
      to[row - rows.first] = sum_of<Sum>(sum);
    }
  }

  void set_rows(const attention_inputs<Sum>& in, const head_rows<const char>& d_out, const key_head& of,
                run_of rows) const {
    in.copy_queries(in.q, of, rows, q_.cols, keys_);
    q_.set(keys_, rows.count());
    if (few_rows_ != nullptr) in.copy_queries(in.q, of, rows, q_.cols, few_rows_);
    in.copy_queries(d_out, of, rows, d_out_.cols, values_);
    d_out_.set(values_, rows.count());
  }

  struct row_terms {
    const Sum* log_sum_exp;  // these two up to a whole vector
    const Sum* deltas;
    Sum* dq;
  };

  // Adds to the gradients of the rows that were set, and of `keys`. Their rows are adjacent.
  [[gnu::noinline]] void add(const attention_inputs<Sum>& in, const key_head& of, run_of rows, const row_terms& terms,
                             run_of keys, Sum* dk, Sum* dv, lookahead ahead) const {
    const int lanes = round_up(rows.count(), width<Sum>);
    const int dim = q_.cols;
    in.copy_keys(in.k, of, keys, dim, keys_);
    in.copy_keys(in.v, of, keys, d_out_.cols, values_);
    few_rows_ != nullptr ? score_few_rows(rows.count(), keys.count(), lanes, in.scale, ahead)
                         : dot_with_rows(keys_, keys.count(), q_, lanes, in.scale, weights_);
    dot_with_rows(values_, keys.count(), d_out_, lanes, 1, d_scores_);
    Sum* const slopes = in.adjust != nullptr ? slopes_ : nullptr;
    const score_block<Sum> scores{rows, keys, 1, stride, weights_, slopes};
    in.mask(of, scores);
    const auto is_seen_by = [&](int key, int row) { return scores.is_seen(rows.first + row, keys.first + key); };
    q_.non_finite.add_to(dk, dim, keys.count(), is_seen_by);
    d_out_.non_finite.add_to(dv, d_out_.cols, keys.count(), is_seen_by);
    if (in.may_hide(of, rows, keys)) {
      non_finite_keys_.take(keys_, keys.count());
      non_finite_keys_.add_to(terms.dq, dim, rows.count(), [&](int row, int key) { return is_seen_by(key, row); });
      differentiate<true>(keys.count(), lanes, terms, ahead);
    } else {
      differentiate<false>(keys.count(), lanes, terms, ahead);
    }
    for (int key = 0; slopes != nullptr && key < keys.count(); ++key) {
      for (int row = 0; row < rows.count(); ++row) d_scores_[key * stride + row] *= slopes[key * stride + row];
    }
    add_weighted_rows(weights_, keys.count(), d_out_, rows.count(), 1, dv);
    add_weighted_rows(d_scores_, keys.count(), q_, rows.count(), in.scale, dk);
    multiply({rows.count(), dim, keys.count(), d_scores_, 1, stride, keys_, padded_row<Sum>(dim), panel, terms.dq, dim,
              in.scale, 1, false, false});
  }

 private:
  static void multiply(const block_product<Sum>& p) { multiply_widest(p, multiply_whole<Sum>); }

  static void dot_with_rows(const Sum* from, int keys, const packed_twice& rows, int lanes, Sum factor, Sum* to) {
    multiply({keys, round_up(lanes, widest_cols<Sum>), rows.cols, from, padded_row<Sum>(rows.cols), 1, rows.transposed,
              panel, rows.cols * panel, to, stride, factor, 0, false, false});
  }

  void score_few_rows(int rows, int keys, int lanes, Sum scale, lookahead& ahead) const {
    Sum* const by_row = d_scores_;  // free until the next product
    score_in_lanes<Sum>(few_rows_, rows, {keys_, padded_row<Sum>(q_.cols), 1, keys, q_.cols}, scale, by_row, stride,
                        ahead);
    for (int key = 0; key < keys; ++key) {
      for (int row = 0; row < lanes; ++row) weights_[key * stride + row] = row < rows ? by_row[row * stride + key] : 0;
    }
  }

  static void add_weighted_rows(const Sum* weights, int keys, const packed_twice& rows, int count, Sum factor,
                                Sum* to) {
    multiply({keys, rows.cols, count, weights, stride, 1, rows.plain, panel, side * panel, to, rows.cols, factor, 1,
              false, false});
  }

  // Scores become weights, and the gradients by the weights become those by the scores. A score that was rounded in
  // another way than in the forward pass can exceed the log-sum-exp. A hidden pair gets zeros, even where its
  // row's terms or its value are not finite.
  template <bool MayHide>
  void differentiate(int keys, int lanes, const row_terms& terms, lookahead& ahead) const {
    constexpr int count = cpu_attention_tuning::exp_vectors;
    static_assert(side % count == 0, "league: a square is whole steps of keys");
    Sum* const weights = weights_;
    Sum* const d_scores = d_scores_;
    for (int key = keys; key % count != 0; ++key) {
      set_all(weights + key * stride, lanes, Sum{0});
      set_all(d_scores + key * stride, lanes, Sum{0});
    }
    const vec<Sum> zero = rounded(vec<Sum>{});
    for (int key = 0; key < keys; key += count) {
      for (int lane = 0; lane < lanes; lane += width<Sum>) {
        ahead.ask_for_some();
        const index_t at = key * stride + lane;
        vec<Sum> x[count];
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < count; ++i) {
          x[i] = load(weights + at + i * stride) - load(terms.log_sum_exp + lane);
          x[i] = keeping_nan<Sum>(x[i], x[i] > zero ? zero : x[i]);
        }
        softmax_exp<Sum>(x);
        const vec<Sum> delta = load(terms.deltas + lane);
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < count; ++i) {
          const vec<Sum> score = load(weights + at + i * stride);
          const vec<Sum> d_score = x[i] * (load(d_scores + at + i * stride) - delta);
          store(weights + at + i * stride, MayHide ? zero_if_hidden(score, x[i]) : x[i]);
          store(d_scores + at + i * stride, MayHide ? zero_if_hidden(score, d_score) : d_score);
        }
      }
    }
  }

  static vec<Sum> zero_if_hidden(vec<Sum> score, vec<Sum> x) {
    using bits = bits_vec<Sum>;
    const auto is_seen = bit_cast<bits>(score) != bit_cast<unsigned_of<sizeof(Sum)>>(score_block<Sum>::hidden());
    return bit_cast<vec<Sum>>(bit_cast<bits>(x) & bit_cast<bits>(is_seen));
  }

  packed_twice q_;
  packed_twice d_out_;
  Sum* keys_;
  Sum* values_;
  Sum* weights_;
  Sum* d_scores_;
  Sum* slopes_;
  Sum* few_rows_;  // of q, or null if the forward pass took them as lanes
  non_finite_rows<Sum> non_finite_keys_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
