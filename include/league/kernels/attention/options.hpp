// The options of attention.
#pragma once

#include <optional>
#include <utility>

#include <league/core/adapt.hpp>

namespace league {

// A query's diagonal is the key of its own index, or with bottom_right the key as far from the last one as the query is
// from the last query. Unless this is none, a query sees no key after its diagonal.
enum class causal_mask { none, top_left, bottom_right };

namespace detail {
template <class T>
struct attention_call;
}  // namespace detail

// A tensor or view of (batch, heads, queries), or of (tokens, heads) for packed queries. It holds float or, for
// attention in double, double. Or nothing.
class row_statistics {
 public:
  row_statistics() = default;

  template <class V, detail::if_any_operand<V> = 0>
  row_statistics(V&& v)
      : bytes_(sizeof(detail::value_of<V>)),
        is_const_(std::is_const_v<typename detail::stored_view_t<V>::element_type>),
        is_packed_(detail::rank_of<V> == 2) {
    static_assert(!detail::is_temporary_owner<V>,
                  "league: log_sum_exp keeps a view, which would outlive a temporary tensor");
    using T = detail::value_of<V>;
    const auto given = detail::stored_view(v);
    const auto writable = detail::rebased(given, given.where(), const_cast<T*>(given.data()));
    if constexpr (detail::rank_of<V> == 2) {
      std::get<view<T, 3>>(views_) = detail::as_batch<3>(transposed(writable));
    } else {
      std::get<view<T, 3>>(views_) = writable;
    }
  }

  explicit operator bool() const { return bytes_ != 0; }

 private:
  template <class T>
  friend struct detail::attention_call;

  std::pair<view<float, 3>, view<double, 3>> views_;
  std::size_t bytes_ = 0;
  bool is_const_ = false;
  bool is_packed_ = false;
};

struct attention_options {
  std::optional<float> scale = std::nullopt;  // of the products; by default 1 / sqrt(q's dim)
  causal_mask causal = causal_mask::none;

  // A sliding window: a query sees at most so many keys before its diagonal, and so many after.
  std::optional<index_t> window_left = std::nullopt;
  std::optional<index_t> window_right = std::nullopt;

  // For each batch item, how many of its keys exist; contiguous, and on the operands' device. Later ones may hold
  // anything. With bottom_right, the last key is the last of these.
  view<const std::int32_t, 1> key_lengths = {};

  // attention writes here the logarithm of each query's sum of exp(score), and attention_backward reads it, for which
  // it may be const.
  row_statistics log_sum_exp = {};
};

}  // namespace league
