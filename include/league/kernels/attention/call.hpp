// What a call of attention makes of its operands and options.
#pragma once

#include <cmath>

#include <league/kernels/attention/checks.hpp>
#include <league/kernels/attention/options.hpp>

namespace league::detail {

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
                 const view<const T, 4>& out, const attention_options& options)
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
    if (options.log_sum_exp && log_sum_exp.extents() != std::array{scores[0], scores[1], scores[2]})
      detail::fail_shapes(operation, "q", q, "log_sum_exp", log_sum_exp);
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
    detail::check_key_lengths(operation, lengths, shape);
    shape.key_lengths = lengths.data();
  }

  template <class Unit>
  attention_shape shape_at(const site<Unit>& at) const {
    attention_shape padded = shape;
    padded.dim = detail::padded_dim<T>(at, shape.dim);
    padded.value_dim = detail::padded_dim<T>(at, shape.value_dim);
    return padded;
  }

  template <class Sum>
  head_rows<Sum> statistics() const {
    return {log_sum_exp.data(), log_sum_exp.stride(0), log_sum_exp.stride(1), log_sum_exp.stride(2)};
  }
};

}  // namespace league::detail
