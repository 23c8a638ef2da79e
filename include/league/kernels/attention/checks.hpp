// Checks attention's arguments.
#pragma once

#include <cmath>
#include <vector>

#include <league/core/check.hpp>
#include <league/core/memory.hpp>
#include <league/kernels/attention/options.hpp>
#include <league/kernels/attention/problem.hpp>

namespace league::detail {

template <class V>
inline constexpr bool is_attention_operand = rank_of<V> == 4 && !is_conjugated<plain_t<V>> &&
                                             !is_complex<value_of<V>> && is_blas_number<accumulator_t<value_of<V>>>;

template <class First, class... Others>
constexpr void check_attention_types() {
  static_assert((is_attention_operand<First> && ... && is_attention_operand<Others>),
                "league: attention takes views of (batch, heads, length, dim), of half, bfloat16, float or double");
  static_assert((std::is_same_v<value_of<First>, value_of<Others>> && ...),
                "league: attention's operands have one element type");
}

// A call's outputs so far. Each new one, and then each input, is checked against them.
template <class T>
class attention_outputs {
 public:
  attention_outputs(const char* operation, device where) : operation_(operation), where_(where) {}

  template <class V>
  void check_input(const char* name, const V& v) const {
    if (v.size() > 0) detail::check_same_device(operation_, "q", where_, name, v.where());
    for (const auto& [output_name, output] : operands_)
      detail::check_no_overlap(operation_, output_name, output, name, v);
    detail::check_no_overlap(operation_, "log_sum_exp", log_sum_exp_, name, v);
  }

  template <class V>
  void add(const char* name, const V& v) {
    detail::check_distinct_elements(operation_, name, v);
    check_input(name, v);
    if constexpr (V::rank() == 4) {
      operands_.emplace_back(name, v);
    } else {
      log_sum_exp_ = v;
    }
  }

 private:
  const char* operation_;
  device where_;
  std::vector<std::pair<const char*, view<T, 4>>> operands_;
  view<accumulator_t<T>, 3> log_sum_exp_;
};

// The shape, with every key seen.
template <class T>
attention_shape shape_of_attention(const char* operation, const view<const T, 4>& q, const view<const T, 4>& k,
                                   const view<const T, 4>& v, const view<const T, 4>& out) {
  if (k.extent(0) != q.extent(0) || k.extent(3) != q.extent(3)) detail::fail_shapes(operation, "q", q, "k", k);
  for (int d = 0; d < 3; ++d) {
    if (v.extent(d) != k.extent(d)) detail::fail_shapes(operation, "k", k, "v", v);
    if (out.extent(d) != q.extent(d)) detail::fail_shapes(operation, "q", q, "out", out);
  }
  if (out.extent(3) != v.extent(3)) detail::fail_shapes(operation, "v", v, "out", out);
  if (k.extent(1) == 0 ? q.extent(1) > 0 : q.extent(1) % k.extent(1) != 0 || q.extent(1) == 0) {
    fail(operation, ": q has ", q.extent(1), " heads, which is not a positive multiple of k's ", k.extent(1));
  }
  for (const index_t dim : {q.extent(3), v.extent(3)}) {
    if (dim < 1 || dim > most_head_dim)
      fail(operation, ": a head dimension is ", dim, ", but must be from 1 to ", most_head_dim);
  }
  const index_t group = k.extent(1) > 0 ? q.extent(1) / k.extent(1) : 1;
  if (max(max(q.extent(0), q.extent(1)), max(group * q.extent(2), k.extent(2))) > most_attention_length) {
    fail(operation, ": q is ", detail::shape_text(q), " and k is ", detail::shape_text(k),
         ", but batch items, heads, keys and the queries of one key head are limited to 2^28 each");
  }
  const auto narrow = [](index_t extent) { return static_cast<int>(extent); };
  return {narrow(q.extent(0)),
          narrow(k.extent(1)),
          narrow(group),
          narrow(q.extent(2)),
          narrow(k.extent(2)),
          narrow(q.extent(3)),
          narrow(v.extent(3)),
          2 * most_attention_length,
          2 * most_attention_length,
          false,
          nullptr};
}

// On the host, which on any other device takes a transfer.
inline void check_key_lengths(const char* operation, device where, const attention_shape& shape) {
  if (shape.key_lengths == nullptr) return;
  std::vector<std::int32_t> here(static_cast<std::size_t>(shape.batches));
  transfer(operation, where, shape.key_lengths, device::host(), here.data(), here.size() * sizeof here[0]);
  for (std::size_t b = 0; b < here.size(); ++b) {
    if (here[b] < 0 || here[b] > shape.keys)
      fail(operation, ": key_lengths(", b, ") is ", here[b], ", but k has ", shape.keys, " keys");
  }
}

// What both directions take from q, k, v, out and the options.
template <class T>
struct attention_call {
  using sum = accumulator_t<T>;

  attention_shape shape;
  sum scale;
  view<sum, 3> log_sum_exp;
  bool may_write_log_sum_exp;
  std::array<index_t, 4> scores;

  attention_call(const char* operation, const view<const T, 4>& q, const view<const T, 4>& k, const view<const T, 4>& v,
                 const view<const T, 4>& out, const attention_options& options, bool is_packed = false)
      : shape(detail::shape_of_attention(operation, q, k, v, out)),
        scale(static_cast<sum>(options.scale ? *options.scale : 1 / std::sqrt(static_cast<double>(shape.dim)))),
        log_sum_exp(std::get<view<sum, 3>>(options.log_sum_exp.views_)),
        may_write_log_sum_exp(!options.log_sum_exp.is_const_),
        scores{q.extent(0), q.extent(1), q.extent(2), k.extent(2)} {
    if ((bit_cast<std::uint32_t>(options.scale.value_or(1)) & 0x7fffffffU) >= 0x7f800000U)
      fail(operation, ": scale is ", *options.scale, ", but must be finite");
    if (options.log_sum_exp && options.log_sum_exp.bytes_ != sizeof(sum)) {
      fail(operation, ": log_sum_exp must hold ", sizeof(sum) == 8 ? "double" : "float", " for these operands");
    }
    shape.left = reach(operation, "window_left", options.window_left, shape.left);
    shape.right =
        reach(operation, "window_right", options.window_right, options.causal == causal_mask::none ? shape.right : 0);
    shape.ends_align = options.causal == causal_mask::bottom_right;
    if (!options.log_sum_exp) return;
    const bool fits = log_sum_exp.extents() == std::array{scores[0], scores[1], scores[2]};
    if (is_packed && !(fits && options.log_sum_exp.is_packed_))
      fail(operation, ": q is packed, so log_sum_exp must be (tokens, heads), which is ", scores[2], "x", scores[1]);
    if (options.log_sum_exp.is_packed_ != is_packed) fail(operation, ": log_sum_exp must be (batch, heads, queries)");
    if (!fits) detail::fail_shapes(operation, "q", q, "log_sum_exp", log_sum_exp);
  }

  static int reach(const char* operation, const char* name, std::optional<index_t> window, int most) {
    if (window && *window < 0)
      fail(operation, ": ", name, " is ", *window, ", but cannot be negative; leave it unset for no limit");
    return static_cast<int>(min<index_t>(window.value_or(most), most));
  }

  // After the outputs are known.
  void check_inputs(const char* operation, const attention_outputs<T>& outputs, const view<const T, 4>& q,
                    const view<const T, 4>& k, const view<const T, 4>& v, const view<const std::int32_t, 1>& lengths) {
    outputs.check_input("q", q);
    outputs.check_input("k", k);
    outputs.check_input("v", v);
    outputs.check_input("key_lengths", lengths);
    if (lengths.size() == 0) return;
    if (lengths.size() != shape.batches || (lengths.size() > 1 && lengths.stride(0) != 1)) {
      fail(operation, ": key_lengths has ", lengths.size(), " elements with stride ", lengths.stride(0), ", but needs ",
           shape.batches, " contiguous ones");
    }
    shape.key_lengths = lengths.data();
  }

  template <class Sum>
  head_rows<Sum> statistics() const {
    return {log_sum_exp.data(), log_sum_exp.stride(0), log_sum_exp.stride(1), log_sum_exp.stride(2)};
  }
};

}  // namespace league::detail
