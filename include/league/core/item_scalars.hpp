// A batch's alpha or beta: one number, or one for each item on the batch's device.
#pragma once

#include <league/core/check.hpp>
#include <league/core/narrowing.hpp>

namespace league::detail {

template <class Sum>
struct item_scalars {
  Sum value;
  const Sum* values;  // null where `value` serves every item
  index_t stride;

  template <class Team>
  [[gnu::always_inline]] Sum of(Team t, index_t item) const {
    local<Sum> own{};
    if (values != nullptr) own = t.global(values)[item * stride];
    return detail::pick(values != nullptr, own, value);
  }

  bool is_always_zero() const { return values == nullptr && is_zero(value); }
  bool is_always_one() const { return values == nullptr && is_one(value); }
};

template <class Scalar>
inline constexpr bool is_per_item = is_operand<plain_t<Scalar>>;

// `out` is the batch that is written, with its items first. Its data is null if pointers say where they are.
template <class Sum, class Scalar, class Out>
inline item_scalars<Sum> item_scalars_of([[maybe_unused]] const char* operation, [[maybe_unused]] const char* name,
                                         const Scalar& scalar, [[maybe_unused]] const char* out_name,
                                         [[maybe_unused]] const Out& out) {
  if constexpr (is_per_item<Scalar>) {
    static_assert(
        rank_of<const Scalar> == 1 && std::is_same_v<number_t<value_of<const Scalar>>, Sum> && !is_conjugated<Scalar>,
        "league: an alpha or beta for each item is a plain view of rank 1, in the type of the sum");
    const auto values = detail::stored_view(scalar);
    if (values.size() != out.extent(0))
      fail(operation, ": ", name, " has ", values.size(), " values but ", out_name, " has ", out.extent(0), " items");
    if (out.size() > 0) check_same_device(operation, name, values.where(), out_name, out.where());
    if (out.data() != nullptr) detail::check_no_overlap(operation, out_name, out, name, values);
    return {{}, detail::as_numbers(values.data()), values.stride(0)};
  } else if constexpr (std::is_integral_v<Sum>) {
    return {detail::checked_cast<Sum>(operation, name, scalar), nullptr, 0};
  } else {
    return {detail::convert<Sum>(scalar), nullptr, 0};
  }
}

}  // namespace league::detail
