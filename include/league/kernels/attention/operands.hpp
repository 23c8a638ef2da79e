// Packed and paged operands of attention. Nothing is copied, and a temporary tensor among their parts is kept alive.
#pragma once

#include <league/core/adapt.hpp>

namespace league {

template <class T>
struct packed_view {
  view<T, 3> tokens;
  view<const std::int32_t, 1> offsets;

  packed_view() = default;
  packed_view(const view<T, 3>& rows, const view<const std::int32_t, 1>& starts) : tokens(rows), offsets(starts) {}

  packed_view(const detail::owning<packed_view>&&) = delete;  // it would outlive a temporary: use auto
  packed_view& operator=(const detail::owning<packed_view>&&) = delete;
};

template <class T>
struct paged_view {
  view<const T, 4> pool;
  view<const std::int32_t, 2> page_table;

  paged_view() = default;
  paged_view(const view<const T, 4>& pages, const view<const std::int32_t, 2>& table)
      : pool(pages), page_table(table) {}

  paged_view(const detail::owning<paged_view>&&) = delete;  // it would outlive a temporary: use auto
  paged_view& operator=(const detail::owning<paged_view>&&) = delete;
};

// Sequences without padding. `tokens` is (tokens, heads, dim), and batch item b has those from offsets(b) up to
// offsets(b + 1). The offsets are contiguous and on the same device. They start at 0 and never fall.
template <class Tokens, class Offsets, detail::if_any_operand<Tokens, Offsets> = 0>
auto packed(Tokens&& tokens, Offsets&& offsets) {
  static_assert(detail::rank_of<Tokens> == 3 && !detail::is_conjugated<detail::plain_t<Tokens>>,
                "league: packed takes a view of (tokens, heads, dim)");
  static_assert(detail::rank_of<Offsets> == 1 && std::is_same_v<detail::value_of<Offsets>, std::int32_t>,
                "league: packed takes a vector of offsets, of std::int32_t");
  using T = typename detail::stored_view_t<Tokens>::element_type;
  return detail::keeping<Tokens, Offsets>(packed_view<T>{detail::stored_view(tokens), detail::stored_view(offsets)},
                                          tokens, offsets);
}

// Keys or values in pages. `pool` is (pages, heads, page size, dim), and key j of batch item b is row j % page size of
// page page_table(b, j / page size). Both are on one device, and have any strides.
template <class Pool, class Table, detail::if_any_operand<Pool, Table> = 0>
auto paged(Pool&& pool, Table&& page_table) {
  static_assert(detail::rank_of<Pool> == 4 && !detail::is_conjugated<detail::plain_t<Pool>>,
                "league: paged takes a pool of (pages, heads, page size, dim)");
  static_assert(detail::rank_of<Table> == 2 && std::is_same_v<detail::value_of<Table>, std::int32_t>,
                "league: paged takes a page table of (batch, pages of an item), of std::int32_t");
  return detail::keeping<Pool, Table>(
      paged_view<detail::value_of<Pool>>{detail::stored_view(pool), detail::stored_view(page_table)}, pool, page_table);
}

namespace detail {

template <class V>
inline constexpr bool is_packed_view = false;
template <class T>
inline constexpr bool is_packed_view<packed_view<T>> = true;
template <class V>
inline constexpr bool is_packed_view<owning<V>> = is_packed_view<V>;

template <class V>
inline constexpr bool is_paged_view = false;
template <class T>
inline constexpr bool is_paged_view<paged_view<T>> = true;
template <class V>
inline constexpr bool is_paged_view<owning<V>> = is_paged_view<V>;

template <class... V>
inline constexpr bool has_packed_or_paged = ((is_packed_view<plain_t<V>> || is_paged_view<plain_t<V>>) || ...);

template <class... V>
using if_attention_operands = std::enable_if_t<(is_operand<plain_t<V>> || ...) || has_packed_or_paged<V...>, int>;

}  // namespace detail
}  // namespace league
