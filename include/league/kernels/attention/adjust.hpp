// A mask and a user's score function, as a problem's `adjust` (problem.hpp).
#pragma once

#include <league/core/check.hpp>
#include <league/kernels/attention/problem.hpp>

namespace league::detail {

struct no_mask {};

// A dimension that broadcasts has stride zero.
template <class M>
struct score_mask {
  // Added to a float score, such a term would leave nothing of it, and the log-sum-exp of a row of them would be too
  // coarse for the gradients. -1e9 is a common way to hide a key.
  static constexpr double hiding_term = -1e8;

  const M* data;
  index_t strides[4];

  template <class Sum>
  Sum apply(Sum score, int batch, int head, int row, int col) const {
    const M x = data[batch * strides[0] + head * strides[1] + row * strides[2] + col * strides[3]];
    if constexpr (std::is_integral_v<M>) {
      return x != 0 ? score : hiding_score<Sum>();
    } else {
      const auto term = detail::convert<Sum>(x);
      return term <= static_cast<Sum>(hiding_term) ? hiding_score<Sum>() : score + term;
    }
  }
};

// The last dimensions of (batch, head, query, key).
template <class M, int Rank>
score_mask<M> mask_of(const char* operation, const view<const M, Rank>& mask, const std::array<index_t, 4>& scores) {
  static_assert(Rank <= 4, "league: a mask has at most the four dimensions (batch, heads, queries, keys)");
  static_assert((std::is_integral_v<M> && sizeof(M) == 1) || (is_blas_number<accumulator_t<M>> && !is_complex<M>),
                "league: a mask holds bool or bytes, or floats to add");
  score_mask<M> result{mask.data(), {}};
  for (int d = 0; d < Rank; ++d) {
    const std::size_t at = scores.size() - Rank + static_cast<std::size_t>(d);
    if (mask.extent(d) != 1 && mask.extent(d) != scores[at]) {
      fail(operation, ": mask is ", detail::shape_text(mask), ", which does not broadcast to the scores' ",
           shape_text(scores.data(), 4));
    }
    result.strides[at] = mask.extent(d) == 1 ? 0 : mask.stride(d);
  }
  return result;
}

// Function and Slope may be plain_scores, for none.
template <class Mask, class Function, class Slope>
struct adjusted_scores {
  Mask mask;
  Function function;
  Slope derivative;

  template <class Sum>
  Sum apply(Sum score, int batch, int head, int row, int col) const {
    if constexpr (adjusts_scores<Function>) {
      // A function that hides a key by adding minus infinity could not hide a NaN. So it gets a large number in place
      // of a score that is not finite, and that score stands unless the function hides the key.
      const bool is_number = detail::is_finite(score);
      const auto changed = static_cast<Sum>(function(is_number ? score : static_cast<Sum>(1e9), batch, head, row, col));
      score = is_number || changed <= hiding_score<Sum>() ? changed : score;
    }
    if constexpr (!std::is_same_v<Mask, no_mask>) score = mask.apply(score, batch, head, row, col);
    return score;
  }

  template <class Sum>
  Sum slope([[maybe_unused]] Sum score, [[maybe_unused]] int batch, [[maybe_unused]] int head, [[maybe_unused]] int row,
            [[maybe_unused]] int col) const {
    if constexpr (adjusts_scores<Slope>) {
      return static_cast<Sum>(derivative(score, batch, head, row, col));
    } else {
      return 1;
    }
  }
};

template <class Sum, class F>
constexpr void check_score_function() {
  check_callable<F>();
  static_assert(
      !adjusts_scores<F> || std::is_invocable_r_v<Sum, const F&, Sum, int, int, int, int>,
      "league: a score function takes (score, batch, head, row, column) and returns a number; a mask comes before it");
  if constexpr (std::is_invocable_v<const F&, Sum, int, int, int, int>) {
    static_assert(!std::is_same_v<std::decay_t<std::invoke_result_t<const F&, Sum, int, int, int, int>>, bool>,
                  "league: a score function returns a score, not a bool, and hides a key with minus infinity");
  }
}

template <class Sum, class Mask, class Function = plain_scores, class Slope = plain_scores>
adjusted_scores<Mask, Function, Slope> adjust_by(const Mask& mask, const Function& function = {},
                                                 const Slope& slope = {}) {
  check_score_function<Sum, Function>();
  check_score_function<Sum, Slope>();
  return {mask, function, slope};
}

// From what follows the options in a call. `outputs` must not overlap the mask.
template <class Sum, class Outputs>
plain_scores adjustment(const char* /*operation*/, const std::array<index_t, 4>& /*scores*/,
                        const Outputs& /*outputs*/) {
  return {};
}

template <class Sum, class Outputs, class First, class... Functions>
auto adjustment(const char* operation, const std::array<index_t, 4>& scores, const Outputs& outputs, First&& first,
                const Functions&... functions) {
  if constexpr (is_operand<plain_t<First>>) {
    const view<const value_of<First>, rank_of<First>> mask = detail::stored_view(first);
    outputs.check_input("mask", mask);
    return detail::adjust_by<Sum>(detail::mask_of(operation, mask, scores), functions...);
  } else {
    return detail::adjust_by<Sum>(no_mask{}, std::decay_t<First>(first), functions...);
  }
}

}  // namespace league::detail
