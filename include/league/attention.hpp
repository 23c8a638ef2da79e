// Exact attention and its gradients, in memory that is linear in the lengths.
//
// Every operand is (batch, heads, length, dim), with any strides, of half, bfloat16, float or double. Scores and sums
// are in float, or double for double. k and v may have fewer heads than q: consecutive query heads then share one. v
// and out may have another dim than q and k, and each is at most 256. An output shares no element with another
// argument.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/attention/adjust.hpp>
#include <league/kernels/attention/call.hpp>
#include <league/kernels/attention/cpu/attention.hpp>
#include <league/kernels/attention/gpu/attention.hpp>

namespace league {
namespace detail {

template <class... More>
inline constexpr std::size_t function_count = (std::size_t{0} + ... + (is_operand<plain_t<More>> ? 0 : 1));

template <class Unit, class Q, class K, class V, class Out, class... More>
void attend(Q& q, K& k, V& v, Out& out, const attention_options& options, More&... mask_and_function) {
  detail::check_attention_types<Q, K, V, Out>();
  static_assert(detail::function_count<More...> <= 1, "league: attention takes one score function");
  using T = detail::value_of<Q>;
  using sum = detail::accumulator_t<T>;
  const char* const operation = "attention";
  const view<const T, 4> queries = detail::stored_view(q);
  const view<const T, 4> keys = detail::stored_view(k);
  const view<const T, 4> values = detail::stored_view(v);
  const view<T, 4> results = detail::output_view(out);
  detail::attention_call<T> call(operation, queries, keys, values, results, options);
  detail::attention_outputs<T> outputs(operation, queries.where());
  outputs.add("out", results);
  if (!call.may_write_log_sum_exp) detail::fail(operation, ": log_sum_exp is an output, but is const");
  outputs.add("log_sum_exp", call.log_sum_exp);
  call.check_inputs(operation, outputs, queries, keys, values, options.key_lengths);
  const auto adjust = detail::adjustment<sum>(operation, call.scores, outputs, mask_and_function...);
  if (results.size() == 0) return;

  const detail::site<Unit> at(operation, queries.where());
  const detail::packed_rows q_rows(at, queries);
  const detail::packed_rows k_rows(at, keys);
  const detail::packed_rows v_rows(at, values);
  const detail::packed_rows out_rows(at, results);
  const detail::attention_problem<T, detail::plain_t<decltype(adjust)>> p{call.shape_at(at),
                                                                          call.scale,
                                                                          q_rows.rows(),
                                                                          k_rows.rows(),
                                                                          v_rows.rows(),
                                                                          out_rows.rows(),
                                                                          call.template statistics<sum>(),
                                                                          adjust};
  at.is_gpu() ? detail::gpu::attention(at, p) : detail::cpu_attention(at, p);
  out_rows.put_back();
}

template <class Unit, class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class... More>
void attend_backward(Q& q, K& k, V& v, Out& out, DOut& d_out, DQ& dq, DK& dk, DV& dv, const attention_options& options,
                     More&... mask_and_functions) {
  detail::check_attention_types<Q, K, V, Out, DOut, DQ, DK, DV>();
  static_assert(detail::function_count<More...> == 0 || detail::function_count<More...> == 2,
                "league: attention_backward takes a score function together with its derivative");
  using T = detail::value_of<Q>;
  using sum = detail::accumulator_t<T>;
  const char* const operation = "attention_backward";
  const view<const T, 4> in[] = {detail::stored_view(q), detail::stored_view(k), detail::stored_view(v),
                                 detail::stored_view(out), detail::stored_view(d_out)};
  const view<T, 4> gradients[] = {detail::output_view(dq), detail::output_view(dk), detail::output_view(dv)};
  const char* const names[][2] = {{"q", "dq"}, {"k", "dk"}, {"v", "dv"}};
  detail::attention_call<T> call(operation, in[0], in[1], in[2], in[3], options);
  if (!options.log_sum_exp)
    detail::fail(operation, ": options.log_sum_exp is not set; it must hold what attention wrote there");
  if (in[4].extents() != in[3].extents()) detail::fail_shapes(operation, "out", in[3], "d_out", in[4]);
  detail::attention_outputs<T> outputs(operation, in[0].where());
  for (int i = 0; i < 3; ++i) {
    if (gradients[i].extents() != in[i].extents())
      detail::fail_shapes(operation, names[i][0], in[i], names[i][1], gradients[i]);
    outputs.add(names[i][1], gradients[i]);
  }
  outputs.check_input("out", in[3]);
  outputs.check_input("d_out", in[4]);
  outputs.check_input("log_sum_exp", call.log_sum_exp);
  call.check_inputs(operation, outputs, in[0], in[1], in[2], options.key_lengths);
  const auto adjust = detail::adjustment<sum>(operation, call.scores, outputs, mask_and_functions...);
  if (in[0].size() == 0 && in[1].size() == 0) return;

  const detail::site<Unit> at(operation, in[in[0].size() > 0 ? 0 : 1].where());
  const detail::packed_rows<Unit, const T> from[] = {{at, in[0]}, {at, in[1]}, {at, in[2]}, {at, in[3]}, {at, in[4]}};
  const detail::packed_rows<Unit, T> to[] = {{at, gradients[0]}, {at, gradients[1]}, {at, gradients[2]}};
  const detail::attention_backward_problem<T, detail::plain_t<decltype(adjust)>> p{
      call.shape_at(at), call.scale,     from[0].rows(), from[1].rows(),
      from[2].rows(),    from[3].rows(), from[4].rows(), call.template statistics<const sum>(),
      to[0].rows(),      to[1].rows(),   to[2].rows(),   adjust};
  at.is_gpu() ? detail::gpu::attention(at, p) : detail::cpu_attention(at, p);
  for (const auto& gradient : to) gradient.put_back();
}

}  // namespace detail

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
          detail::if_any_operand<Q, K, V, Out> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, const attention_options& options = {}) {
  detail::attend<Unit>(q, k, v, out, options);
}

template <class Q, class K, class V, class Out, class More, class Unit = detail::this_unit,
          detail::if_any_operand<Q, K, V, Out> = 0, detail::if_not<More, attention_options> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, More&& mask_or_function, const attention_options& options = {}) {
  detail::attend<Unit>(q, k, v, out, options, mask_or_function);
}

template <class Q, class K, class V, class Out, class Mask, class F, class Unit = detail::this_unit,
          detail::if_any_operand<Q, K, V, Out> = 0, detail::if_not<F, attention_options> = 0>
void attention(Q&& q, K&& k, V&& v, Out&& out, Mask&& mask, F&& function, const attention_options& options = {}) {
  detail::attend<Unit>(q, k, v, out, options, mask, function);
}

// From d_out, the gradient of some loss by `out`, overwrites dq, dk and dv with its gradients by q, k and v. The other
// arguments are those of the attention call that wrote `out` and options.log_sum_exp. A score function is followed by
// its derivative by the score, which takes the same arguments. The same call gives the same bits every time.
template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV,
          class Unit = detail::this_unit, detail::if_any_operand<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv,
                        const attention_options& options) {
  detail::attend_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class Mask,
          class Unit = detail::this_unit, detail::if_any_operand<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, Mask&& mask,
                        const attention_options& options) {
  detail::attend_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, mask);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class F, class DF,
          class Unit = detail::this_unit, detail::if_any_operand<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, F&& function,
                        DF&& derivative, const attention_options& options) {
  detail::attend_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, function, derivative);
}

template <class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class Mask, class F, class DF,
          class Unit = detail::this_unit, detail::if_any_operand<Q, K, V, Out> = 0>
void attention_backward(Q&& q, K&& k, V&& v, Out&& out, DOut&& d_out, DQ&& dq, DK&& dk, DV&& dv, Mask&& mask,
                        F&& function, DF&& derivative, const attention_options& options) {
  detail::attend_backward<Unit>(q, k, v, out, d_out, dq, dk, dv, options, mask, function, derivative);
}

}  // namespace league
