// FlashAttention-2's online softmax (Dao, arXiv 2307.08691) for a block of rows and a run of keys.
#pragma once

#include <league/cpu/simd_exp.hpp>
#include <league/cpu/simd_mask.hpp>
#include <league/kernels/attention/cpu/hidden.hpp>
#include <league/kernels/attention/cpu/inputs.hpp>
#include <league/kernels/attention/cpu/panel.hpp>
#include <league/kernels/attention/cpu/tuning.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// Of each row's keys so far: the weights are exp(score - maximum), `total` is their sum, and `sums` that of the
// weighted values.
template <class Sum>
struct softmax_rows {
  Sum* maxima;
  Sum* totals;
  Sum* sums;
  index_t stride;  // of the sums' rows

  softmax_rows(arena& in, int rows, int value_dim)
      : maxima(in.take<Sum>(rows)),
        totals(in.take<Sum>(rows)),
        sums(in.take<Sum>(rows * padded_row<Sum>(value_dim))),
        stride(padded_row<Sum>(value_dim)) {}

  void clear(int rows) const {
    set_all(maxima, rows, score_block<Sum>::initial_max());
    set_all(totals, rows, Sum{0});
  }
};

// Each row is a lane, so the softmax needs no sum across a vector, and the products are transposed: keys and
// values are the broadcast operand, and only the queries and the sums are ever transposed.
template <class Sum>
class rows_in_lanes {
  static constexpr int panel = tile_cols<Sum>;
  static constexpr int key_block = cpu_attention_tuning::key_block;
  static_assert(key_block % tile_rows<Sum> == 0 && key_block % cpu_attention_tuning::exp_keys == 0,
                "league: a block is whole steps of keys");

 public:
  rows_in_lanes(arena& in, const attention_shape& shape, int most_rows)
      : queries_(in.take<Sum>(index_t{most_rows} * shape.dim)),
        sums_(in.take<Sum>(index_t{most_rows} * round_up(shape.value_dim, 2))),
        keys_(in.take<Sum>(max(key_block + tile_rows<Sum>, panel) * padded_row<Sum>(shape.dim))),
        values_(in.take<Sum>(key_block * padded_row<Sum>(shape.value_dim))),
        scores_(in.take<Sum>(key_block * panel)),
        non_finite_(in, key_block, shape.value_dim),
        non_finite_sums_(in.take<Sum>(most_rows * padded_row<Sum>(shape.value_dim))) {}

  [[gnu::noinline]] void attend(const attention_inputs<Sum>& in, const key_head& of, run_of rows, run_of keys,
                                const softmax_rows<Sum>& to) const {
    const int dim = in.shape.dim;
    const int value_dim = round_up(in.shape.value_dim, 2);
    const index_t key_stride = padded_row<Sum>(dim);
    const int count = ceil_div(rows.count(), panel);
    for (int p = 0; p < count; ++p) pack_queries(in, of, rows.block(p, panel), queries_ + p * panel * dim);
    set_all(sums_, count * panel * value_dim, Sum{0});
    to.clear(count * panel);
    bool has_taken_any = false;

    for (int b = 0; !keys.block(b, key_block).empty(); ++b) {
      const run_of block = keys.block(b, key_block);
      in.copy_keys(in.k, of, block, dim, keys_);
      set_all(keys_ + block.count() * key_stride, tile_rows<Sum> * key_stride, Sum{0});  // for a tile that overhangs
      in.copy_keys(in.v, of, block, in.shape.value_dim, values_);
      const bool has_taken = in.may_hide(of, rows, block) && non_finite_.take(values_, block.count());
      if (has_taken && !std::exchange(has_taken_any, true)) set_all(non_finite_sums_, rows.count() * to.stride, Sum{0});
      lookahead ahead = in.look_ahead(of, keys.block(b + 1, key_block));
      for (int p = 0; p < count; ++p) {
        const run_of seen = of.seen_by_any(rows.block(p, panel)).within(block);
        if (seen.empty()) continue;
        const index_t skipped = seen.first - block.first;
        Sum factors[panel];
        score_panel(keys_ + skipped * key_stride, key_stride, seen.count(), queries_ + p * panel * dim, dim, in.scale,
                    scores_);
        const score_block<Sum> scores{rows.block(p, panel), seen, 1, panel, scores_, nullptr};
        in.mask(of, scores);
        if (has_taken) {
          non_finite_.add_to(non_finite_sums_ + p * panel * to.stride, to.stride, scores.rows.count(),
                             [&](int i, int j) { return scores.is_seen(scores.rows.first + i, block.first + j); });
        }
        softmax(seen.count(), to.maxima + p * panel, to.totals + p * panel, factors, ahead);
        weigh_panel(values_ + skipped * to.stride, to.stride, value_dim, scores_, seen.count(), factors,
                    sums_ + p * panel * value_dim);
      }
    }
    for (int p = 0; p < count; ++p) {
      pack<Sum, panel>({sums_ + p * panel * value_dim, 1, panel, panel, value_dim},
                       {to.sums + p * panel * to.stride, to.stride, panel});
    }
    for (int row = 0; has_taken_any && row < rows.count(); ++row) {
      for (index_t at = row * to.stride; at < row * to.stride + value_dim; ++at) to.sums[at] += non_finite_sums_[at];
    }
  }

 private:
  // Lanes past the last row are zero.
  void pack_queries(const attention_inputs<Sum>& in, const key_head& of, run_of rows, Sum* to) const {
    const index_t stride = padded_row<Sum>(in.shape.dim);
    in.copy_queries(in.q, of, rows, in.shape.dim, keys_);
    set_all(keys_ + rows.count() * stride, (panel - rows.count()) * stride, Sum{0});
    pack<Sum, panel>({keys_, 1, stride, in.shape.dim, panel}, {to, panel, 0});
  }

  // Turns a panel's scores into weights, and gives the factors that bring earlier sums to the new maxima. The
  // difference from the maximum is exact for the largest, however large that is.
  void softmax(int keys, Sum* maxima, Sum* totals, Sum* factors, lookahead& ahead) const {
    constexpr int step = cpu_attention_tuning::exp_keys;
    constexpr int count = step * tile_vectors;
    Sum* const scores = scores_;
    Sum* const end = scores + round_up(keys, step) * panel;
    set_all(scores + keys * panel, end - scores - keys * panel, score_block<Sum>::hidden());
    vec<Sum> maximum[count];
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < count; ++i) maximum[i] = load(maxima + i % tile_vectors * width<Sum>);
    for (const Sum* at = scores; at < end; at += step * panel) {
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < count; ++i) maximum[i] = greater(maximum[i], load(at + i * width<Sum>));
    }
    LEAGUE_EACH_REGISTER
    for (int i = tile_vectors; i < count; ++i)
      maximum[i % tile_vectors] = greater(maximum[i % tile_vectors], maximum[i]);
    vec<Sum> total[tile_vectors] = {};
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < tile_vectors; ++v) {
      store(factors + v * width<Sum>, softmax_exp_of<Sum>(load(maxima + v * width<Sum>) - maximum[v]));
      store(maxima + v * width<Sum>, maximum[v]);
    }
    for (Sum* at = scores; at < end; at += step * panel) {
      ahead.ask_for_some();
      vec<Sum> x[count];
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < count; ++i) x[i] = load(at + i * width<Sum>) - maximum[i % tile_vectors];
      softmax_exp<Sum>(x);
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < count; ++i) {
        store(at + i * width<Sum>, x[i]);
        total[i % tile_vectors] += x[i];
      }
    }
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < tile_vectors; ++v)
      store(totals + v * width<Sum>, load(totals + v * width<Sum>) * load(factors + v * width<Sum>) + total[v]);
  }

  Sum* queries_;  // these two transposed, in panels
  Sum* sums_;
  Sum* keys_;
  Sum* values_;
  Sum* scores_;
  non_finite_rows<Sum> non_finite_;  // of the values
  Sum* non_finite_sums_;             // of what each row sees of those
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
