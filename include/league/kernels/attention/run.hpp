// Brings attention's operands to the layout that the kernels read, and runs it on its device. attention.hpp has the
// contracts.
#pragma once

#include <league/kernels/attention/cpu/items.hpp>
#include <league/kernels/attention/gpu/attention.hpp>
#include <league/kernels/attention/layout_checks.hpp>
#include <league/kernels/copy/run.hpp>

namespace league::detail {

// A GPU reads and writes rows in aligned 16-byte chunks.
template <class T, class Unit>
int padded_dim(const site<Unit>& at, int dim) {
  return at.is_gpu() ? round_up(dim, static_cast<int>(16 / sizeof(T))) : dim;
}

// An operand where it is, if the kernels can take it so, and else a copy in scratch, with zeros after each row.
template <class Unit, class T>
class attention_rows {
  using element = std::remove_const_t<T>;

 public:
  attention_rows(const site<Unit>& at, const view<T, 4>& home)
      : at_(at),
        home_(home),
        dim_(detail::padded_dim<T>(at, static_cast<int>(home.extent(3)))),
        room_(at, fits() ? 0 : home.size() / home.extent(3) * dim_) {
    if constexpr (std::is_const_v<T>) {
      if (room_.data() == nullptr) return;
      if (dim_ > home.extent(3)) detail::run_fill<Unit>(staged(), element{});
      detail::run_copy<Unit>(home_, staged().slice(3, 0, home.extent(3)));
    }
  }

  head_rows<T> rows() const {
    const view<T, 4> v = room_.data() != nullptr ? view<T, 4>(staged()) : home_;
    return {v.data(), v.stride(0), v.stride(1), v.stride(2)};
  }

  // For an output of which the kernels may leave some rows.
  void copy_in() const {
    if (room_.data() != nullptr) detail::run_copy<Unit>(view<const T, 4>(home_), staged().slice(3, 0, home_.extent(3)));
  }

  void copy_back() const {
    if (room_.data() != nullptr) detail::run_copy<Unit>(staged().slice(3, 0, home_.extent(3)), home_);
  }

 private:
  bool fits() const {
    bool aligned = dim_ == home_.extent(3) && reinterpret_cast<std::uintptr_t>(home_.data()) % 16 == 0;
    for (int d = 0; d < 3; ++d) aligned = aligned && (home_.extent(d) == 1 || home_.stride(d) * sizeof(T) % 16 == 0);
    return (home_.stride(3) == 1 || home_.extent(3) == 1) && (aligned || !at_.is_gpu());
  }

  view<element, 4> staged() const {
    return league::view_of(at_.where, room_.data(), home_.extent(0), home_.extent(1), home_.extent(2), dim_);
  }

  const site<Unit>& at_;
  view<T, 4> home_;
  int dim_;
  scratch<element> room_;
};

template <class T, class Unit>
attention_shape padded_shape(const site<Unit>& at, attention_shape shape) {
  shape.dim = detail::padded_dim<T>(at, shape.dim);
  shape.value_dim = detail::padded_dim<T>(at, shape.value_dim);
  return shape;
}

template <class... More>
inline constexpr std::size_t function_count = (std::size_t{0} + ... + (is_operand<plain_t<More>> ? 0 : 1));

template <class Unit, class Q, class K, class V, class Out, class... More>
void run_padded_attention(Q& q, K& k, V& v, Out& out, const attention_options& options, More&... mask_and_function) {
  detail::check_attention_types<Q, K, V, Out>();
  static_assert(function_count<More...> <= 1, "league: attention takes one score function");
  using T = value_of<Q>;
  using sum = accumulator_t<T>;
  const char* const operation = "attention";
  const view<const T, 4> queries = detail::stored_view(q);
  const view<const T, 4> keys = detail::stored_view(k);
  const view<const T, 4> values = detail::stored_view(v);
  const view<T, 4> results = detail::output_view(out);
  attention_call<T> call(operation, queries, keys, values, results, options);
  attention_outputs<T> outputs(operation, queries.where());
  outputs.add("out", results);
  if (!call.may_write_log_sum_exp) fail(operation, ": log_sum_exp is an output, but is const");
  outputs.add("log_sum_exp", call.log_sum_exp);
  call.check_inputs(operation, outputs, queries, keys, values, options.key_lengths);
  const auto adjust = detail::adjustment<sum>(operation, call.scores, outputs, mask_and_function...);
  if (results.size() == 0) return detail::check_key_lengths(operation, queries.where(), call.shape);

  const site<Unit> at(operation, queries.where());
  std::optional<gpu::host_result<int>> has_bad_length;
  if (at.is_gpu() && call.shape.key_lengths != nullptr &&
      call.shape.batches <= gpu::attention_thresholds::most_checked_lengths) {
    has_bad_length.emplace(at);
  } else {
    detail::check_key_lengths(operation, at.where, call.shape);
  }
  const attention_rows q_rows(at, queries);
  const attention_rows k_rows(at, keys);
  const attention_rows v_rows(at, values);
  const attention_rows out_rows(at, results);
  const attention_problem<T, plain_t<decltype(adjust)>> p{detail::padded_shape<T>(at, call.shape),
                                                          call.scale,
                                                          q_rows.rows(),
                                                          k_rows.rows(),
                                                          v_rows.rows(),
                                                          out_rows.rows(),
                                                          call.template statistics<sum>(),
                                                          adjust,
                                                          has_bad_length ? has_bad_length->data() : nullptr};
  at.is_gpu() ? gpu::attention(at, p) : detail::cpu_attention(at, p);
  if (has_bad_length && has_bad_length->value() != 0) detail::check_key_lengths(operation, at.where, call.shape);
  out_rows.copy_back();
}

template <class Unit, class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class... More>
void run_padded_attention_backward(Q& q, K& k, V& v, Out& out, DOut& d_out, DQ& dq, DK& dk, DV& dv,
                                   const attention_options& options, More&... mask_and_functions) {
  detail::check_attention_types<Q, K, V, Out, DOut, DQ, DK, DV>();
  static_assert(function_count<More...> == 0 || function_count<More...> == 2,
                "league: attention_backward takes a score function together with its derivative");
  using T = value_of<Q>;
  using sum = accumulator_t<T>;
  const char* const operation = "attention_backward";
  const view<const T, 4> in[] = {detail::stored_view(q), detail::stored_view(k), detail::stored_view(v),
                                 detail::stored_view(out), detail::stored_view(d_out)};
  const view<T, 4> gradients[] = {detail::output_view(dq), detail::output_view(dk), detail::output_view(dv)};
  const char* const names[][2] = {{"q", "dq"}, {"k", "dk"}, {"v", "dv"}};
  attention_call<T> call(operation, in[0], in[1], in[2], in[3], options);
  if (!options.log_sum_exp)
    fail(operation, ": options.log_sum_exp is not set; it must hold what attention wrote there");
  if (in[4].extents() != in[3].extents()) detail::fail_shapes(operation, "out", in[3], "d_out", in[4]);
  attention_outputs<T> outputs(operation, in[0].where());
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
  detail::check_key_lengths(operation, in[0].where(), call.shape);
  if (in[0].size() == 0 && in[1].size() == 0) return;

  const site<Unit> at(operation, in[in[0].size() > 0 ? 0 : 1].where());
  const attention_rows<Unit, const T> from[] = {{at, in[0]}, {at, in[1]}, {at, in[2]}, {at, in[3]}, {at, in[4]}};
  const attention_rows<Unit, T> to[] = {{at, gradients[0]}, {at, gradients[1]}, {at, gradients[2]}};
  const attention_backward_problem<T, plain_t<decltype(adjust)>> p{detail::padded_shape<T>(at, call.shape),
                                                                   call.scale,
                                                                   from[0].rows(),
                                                                   from[1].rows(),
                                                                   from[2].rows(),
                                                                   from[3].rows(),
                                                                   from[4].rows(),
                                                                   call.template statistics<const sum>(),
                                                                   to[0].rows(),
                                                                   to[1].rows(),
                                                                   to[2].rows(),
                                                                   adjust};
  at.is_gpu() ? gpu::attention(at, p) : detail::cpu_attention(at, p);
  for (const auto& gradient : to) gradient.copy_back();
}

// A GPU checks offsets, lengths and pages in the kernel that reads them, and the host looks only to name a fault. A CPU
// shares the host's memory, so there the host checks first.
template <class Layout, class Unit, class T, class Problem>
void attend_items(const site<Unit>& at, const layout_call<T>& call, const Problem& p) {
  if (!at.is_gpu() || call.q.rows.size() == 0 || call.k.rows.size() == 0 || call.v.rows.size() == 0 ||
      call.shape.batches == 0)
    call.check_contents(!at.is_gpu());
  if (call.shape.batches == 0) return;
  if (!at.is_gpu()) return detail::cpu_attention(at, p, call.layout);
  const gpu::host_result<int> has_fault(at);
  Layout layout = call.layout;  // NOLINT(cppcoreguidelines-slicing): kernels without pages do not carry the tables
  layout.has_fault = has_fault.data();
  gpu::attention(at, p, layout);
  if (has_fault.value() == 0) return;
  call.check_contents(false);
  fail(at.operation, ": the offsets, key_lengths or a page table changed during the call");
}

template <class Unit, class Q, class K, class V, class Out, class... More>
void run_attention_of_items(Q& q, K& k, V& v, Out& out, const attention_options& options, More&... mask_and_function) {
  static_assert(!is_paged_view<plain_t<Q>>, "league: only k and v may be paged");
  static_assert(function_count<More...> <= 1, "league: attention takes one score function");
  using T = typename elements_t<Q>::value_type;
  using layout =
      std::conditional_t<is_paged_view<plain_t<K>> || is_paged_view<plain_t<V>>, paged_layout, packed_layout>;
  const char* const operation = "attention";
  const laid_out<const T> queries = detail::lay_out<const T>(operation, "q", q, q);
  const laid_out<const T> keys = detail::lay_out<const T>(operation, "k", k, k);
  const laid_out<const T> values = detail::lay_out<const T>(operation, "v", v, k);
  const laid_out<T> results = detail::lay_out<T>(operation, "out", out, q);
  layout_call<T> call(operation, queries, keys, values, results, options);
  attention_outputs<T> outputs(operation, queries.rows.where());
  outputs.add("out", results.rows);
  if (!call.may_write_log_sum_exp) fail(operation, ": log_sum_exp is an output, but is const");
  outputs.add("log_sum_exp", call.log_sum_exp);
  call.check_inputs(outputs, options);
  const auto adjust = call.adjustment(outputs, mask_and_function...);
  if (results.rows.size() == 0) return call.check_contents(false);

  const site<Unit> at(operation, queries.rows.where());
  const attention_rows<Unit, const T> from[] = {{at, queries.rows}, {at, keys.rows}, {at, values.rows}};
  const attention_rows to(at, results.rows);
  if (results.offsets) to.copy_in();
  detail::attend_items<layout>(
      at, call,
      attention_problem<T, plain_t<decltype(adjust)>>{
          detail::padded_shape<T>(at, call.shape), call.scale, queries.addressed(from[0].rows()),
          keys.addressed(from[1].rows()), values.addressed(from[2].rows()), results.addressed(to.rows()),
          queries.addressed(call.template statistics<accumulator_t<T>>()), adjust});
  to.copy_back();
}

template <class Unit, class Q, class K, class V, class Out, class DOut, class DQ, class DK, class DV, class... More>
void run_attention_backward_of_items(Q& q, K& k, V& v, Out& out, DOut& d_out, DQ& dq, DK& dk, DV& dv,
                                     const attention_options& options, More&... mask_and_functions) {
  static_assert(!(is_paged_view<plain_t<Q>> || is_paged_view<plain_t<K>> || is_paged_view<plain_t<V>> ||
                  is_paged_view<plain_t<Out>> || is_paged_view<plain_t<DOut>>),
                "league: attention_backward takes no paged operand");
  static_assert(function_count<More...> == 0 || function_count<More...> == 2,
                "league: attention_backward takes a score function together with its derivative");
  using T = typename elements_t<Q>::value_type;
  const char* const operation = "attention_backward";
  const laid_out<const T> in[] = {
      detail::lay_out<const T>(operation, "q", q, q), detail::lay_out<const T>(operation, "k", k, k),
      detail::lay_out<const T>(operation, "v", v, k), detail::lay_out<const T>(operation, "out", out, q),
      detail::lay_out<const T>(operation, "d_out", d_out, q)};
  const laid_out<T> gradients[] = {detail::lay_out<T>(operation, "dq", dq, q),
                                   detail::lay_out<T>(operation, "dk", dk, k),
                                   detail::lay_out<T>(operation, "dv", dv, k)};
  layout_call<T> call(operation, in[0], in[1], in[2], in[3], options);
  if (!options.log_sum_exp)
    fail(operation, ": options.log_sum_exp is not set; it must hold what attention wrote there");
  detail::check_alike(operation, in[3].rows.extents() == in[4].rows.extents(), in[3], in[4]);
  attention_outputs<T> outputs(operation, in[0].rows.where());
  for (int i = 0; i < 3; ++i) {
    detail::check_alike(operation, in[i].rows.extents() == gradients[i].rows.extents(), in[i], gradients[i]);
    outputs.add(gradients[i].name, gradients[i].rows);
  }
  outputs.check_input("out", in[3].rows);
  outputs.check_input("d_out", in[4].rows);
  outputs.check_input("log_sum_exp", call.log_sum_exp);
  call.check_inputs(outputs, options);
  const auto adjust = call.adjustment(outputs, mask_and_functions...);
  if (in[0].rows.size() == 0 && in[1].rows.size() == 0) return call.check_contents(false);

  const site<Unit> at(operation, in[in[0].rows.size() > 0 ? 0 : 1].rows.where());
  const attention_rows<Unit, const T> from[] = {
      {at, in[0].rows}, {at, in[1].rows}, {at, in[2].rows}, {at, in[3].rows}, {at, in[4].rows}};
  const attention_rows<Unit, T> to[] = {{at, gradients[0].rows}, {at, gradients[1].rows}, {at, gradients[2].rows}};
  const auto input = [&](int i) { return in[i].addressed(from[i].rows()); };
  const auto output = [&](int i) { return gradients[i].addressed(to[i].rows()); };
  for (int i = 0; i < 3; ++i) {
    if (gradients[i].offsets) to[i].copy_in();
  }
  detail::attend_items<packed_layout>(
      at, call,
      attention_backward_problem<T, plain_t<decltype(adjust)>>{
          detail::padded_shape<T>(at, call.shape), call.scale, input(0), input(1), input(2), input(3), input(4),
          in[0].addressed(call.template statistics<const accumulator_t<T>>()), output(0), output(1), output(2),
          adjust});
  for (const auto& gradient : to) gradient.copy_back();
}

template <class Unit, class Q, class K, class V, class Out, class... More>
void run_attention(Q& q, K& k, V& v, Out& out, const attention_options& options, More&... more) {
  if constexpr (has_packed_or_paged<Q, K, V, Out>) {
    detail::run_attention_of_items<Unit>(q, k, v, out, options, more...);
  } else {
    detail::run_padded_attention<Unit>(q, k, v, out, options, more...);
  }
}

template <class Unit, class Q, class K, class V, class... Others>
void run_attention_backward(Q& q, K& k, V& v, Others&... others) {
  if constexpr (has_packed_or_paged<Q, K, V, Others...>) {
    detail::run_attention_backward_of_items<Unit>(q, k, v, others...);
  } else {
    detail::run_padded_attention_backward<Unit>(q, k, v, others...);
  }
}

}  // namespace league::detail
