// Exact attention and its gradients, in memory that is linear in the lengths.
//
// Every operand is (batch, heads, length, dim), with any strides, of half, bfloat16, float or double. Scores and sums
// are in float, or double for double. k and v may have fewer heads than q: consecutive query heads then share one. v
// and out may have another dim than q and k, and each is at most 256. An output shares no element with another
// argument.
//
// q, and k with v, may instead be packed(tokens, offsets): sequences of different lengths without padding. out, d_out,
// v and the gradients are then (tokens, heads, dim) too, and need not repeat the offsets. In the forward pass k or v
// may be paged(pool, page_table). A bad offset, length or page throws, and the outputs may then hold anything.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/attention/run.hpp>

namespace league {

// out = softmax(scale q k') v, over the keys that each query sees. A query that sees none gets zeros, and minus
// infinity as its log-sum-exp. A key that a query does not see may hold anything. Before the options may come a mask, a
// score function, or both in that order.
//
// The mask has the last dimensions of (batch, heads, queries, keys), of which any may be 1. It holds bool or bytes,
// true where a key is seen, or floats to add to the scores.
//
// function(score, batch, head, row, column) returns what takes a scaled score's place, before the mask is added. A
// score of -1e30 or less hides its key, as does a term of -1e8 or less in the mask.
template <class Q, class K, class V, class Out, class Unit = detail::this_unit,
          detail::if_attention_operands<Q, K, V, Out> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, const attention_options& options = {}) {
  detail::run_attention<Unit>(q, k, v, out, options);
}

template <class Q, class K, class V, class Out, class More, class Unit = detail::this_unit,
          detail::if_attention_operands<Q, K, V, Out> = 0, detail::if_not<More, attention_options> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, More&& mask_or_function, const attention_options& options = {}) {
  detail::run_attention<Unit>(q, k, v, out, options, mask_or_function);
}

template <class Q, class K, class V, class Out, class Mask, class F, class Unit = detail::this_unit,
          detail::if_attention_operands<Q, K, V, Out> = 0, detail::if_not<F, attention_options> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, Mask&& mask, F&& function, const attention_options& options = {}) {
  detail::run_attention<Unit>(q, k, v, out, options, mask, function);
}

// From d_out, the gradient of some loss by `out`, overwrites dq, dk and dv with its gradients by q, k and v. The other
// arguments are those of the attention call that wrote `out` and options.log_sum_exp. A score function is followed by
// its derivative by the score, which takes the same arguments. The same call gives the same bits every time.
template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV,
          class Unit = detail::this_unit, detail::if_attention_operands<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv,
                        const attention_options& options) {
  detail::run_attention_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class Mask,
          class Unit = detail::this_unit, detail::if_attention_operands<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, Mask&& mask,
                        const attention_options& options) {
  detail::run_attention_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, mask);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class F, class DF,
          class Unit = detail::this_unit, detail::if_attention_operands<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, F&& function,
                        DF&& derivative, const attention_options& options) {
  detail::run_attention_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, function, derivative);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class Mask, class F, class DF,
          class Unit = detail::this_unit, detail::if_attention_operands<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, Mask&& mask,
                        F&& function, DF&& derivative, const attention_options& options) {
  detail::run_attention_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, mask, function, derivative);
}

}  // namespace league
