// Attention and its backward pass, for one type.
#pragma once

#include <league/attention.hpp>

#include "attention.hpp"

namespace league::c {

template <class T>
attention_options options_of(device where, const league_attention_shape& s, const league_attention_options& given) {
  static_assert(static_cast<int>(causal_mask::bottom_right) == LEAGUE_CAUSAL_BOTTOM_RIGHT);
  attention_options options;
  if (!detail::is_zero(given.scale)) options.scale = given.scale;
  options.causal = static_cast<causal_mask>(choice_of("causal", given.causal, LEAGUE_CAUSAL_BOTTOM_RIGHT));
  if (given.window_left != -1) options.window_left = given.window_left;
  if (given.window_right != -1) options.window_right = given.window_right;
  if (given.key_lengths != nullptr) {
    options.key_lengths = array_of<std::int32_t>("key_lengths", where, given.key_lengths, s.batch);
  }
  if (given.log_sum_exp != nullptr) {
    options.log_sum_exp =
        array_of<detail::accumulator_t<T>>("log_sum_exp", where, given.log_sum_exp, s.batch, s.heads, s.queries);
  }
  return options;
}

// Either kind of mask as one score function, so that the two share their kernels.
template <class Sum>
struct either_mask {
  detail::score_mask<std::uint8_t> bytes;
  detail::score_mask<Sum> terms;

  Sum operator()(Sum score, int batch, int head, int row, int col) const {
    return bytes.data != nullptr ? bytes.apply(score, batch, head, row, col)
                                 : terms.apply(score, batch, head, row, col);
  }
};

template <class Sum>
struct unit_slope {
  Sum operator()(Sum /*score*/, int /*batch*/, int /*head*/, int /*row*/, int /*col*/) const { return 1; }
};

template <class M, class... Outputs>
detail::score_mask<M> mask_of(const attention_request& r, const Outputs&... outputs) {
  const std::array<index_t, 4> scores{r.shape.batch, r.shape.heads, r.shape.queries, r.shape.keys};
  const std::int64_t* const strides = r.options.mask_strides;
  if (std::all_of(strides, strides + 4, [](index_t stride) { return stride == 0; }))
    refuse("mask is set, but mask_strides is not");
  const auto mask = strided(r.where, elements_at<M>("mask", r.options.mask, false), scores,
                            {strides[0], strides[1], strides[2], strides[3]});
  (detail::check_no_overlap("", "an output", outputs, "mask", mask), ...);
  return detail::mask_of("", mask, scores);
}

template <class T>
void attend(const attention_request& r) {
  using sum = detail::accumulator_t<T>;
  const league_attention_shape& s = r.shape;
  const auto operand = [&](const char* name, auto* address, index_t heads, index_t length, index_t dim) {
    if (r.options.length_before_heads == 0) return array_of<T>(name, r.where, address, s.batch, heads, length, dim);
    return permuted(array_of<T>(name, r.where, address, s.batch, length, heads, dim), 0, 2, 1, 3);
  };
  const auto mask_beside = [&](const auto&... outputs) {
    return r.options.mask_adds != 0 ? either_mask<sum>{{}, mask_of<sum>(r, outputs...)}
                                    : either_mask<sum>{mask_of<std::uint8_t>(r, outputs...), {}};
  };
  const auto q = operand("q", r.q, s.heads, s.queries, s.dim);
  const auto k = operand("k", r.k, s.key_heads, s.keys, s.dim);
  const auto v = operand("v", r.v, s.key_heads, s.keys, s.value_dim);
  const auto out = operand("out", r.out, s.heads, s.queries, s.value_dim);
  const attention_options options = options_of<T>(r.where, s, r.options);
  if (!r.is_backward) {
    if (r.options.mask == nullptr) return attention(q, k, v, out, options);
    const index_t rows = r.options.log_sum_exp != nullptr ? s.batch * s.heads * s.queries : 0;
    return attention(q, k, v, out, mask_beside(out, array_of<sum>("log_sum_exp", r.where, r.options.log_sum_exp, rows)),
                     options);
  }
  const auto d_out = operand("d_out", r.d_out, s.heads, s.queries, s.value_dim);
  const auto dq = operand("dq", r.dq, s.heads, s.queries, s.dim);
  const auto dk = operand("dk", r.dk, s.key_heads, s.keys, s.dim);
  const auto dv = operand("dv", r.dv, s.key_heads, s.keys, s.value_dim);
  if (r.options.mask == nullptr) return attention_backward(q, k, v, out, d_out, dq, dk, dv, options);
  attention_backward(q, k, v, out, d_out, dq, dk, dv, mask_beside(dq, dk, dv), unit_slope<sum>{}, options);
}

}  // namespace league::c
