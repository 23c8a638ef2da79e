// Histograms. `in` is a view or a lazy input. `counts` holds 32- or 64-bit integers, is overwritten, and shares no
// element with an input. Each bin includes its lower edge alone; elements in no bin, and NaNs, are not counted.
#pragma once

#include <league/kernels/algorithm/bins.hpp>
#include <league/kernels/algorithm/validate.hpp>
#include <league/lazy.hpp>

namespace league {
namespace detail {

template <class Counts>
auto histogram_output(Counts&& counts) {
  using T = value_of<Counts>;
  static_assert(std::is_integral_v<T> && sizeof(T) >= 4, "league: a histogram's counts are 32- or 64-bit integers");
  return detail::output("histogram", "counts", counts);
}

// Returns the check's fault.
template <class Unit, class In, class Counts, class Bins, class Check = no_check>
index_t count_bins(const argument<In>& in, const argument<Counts>& counts, const Bins& bins, const Check& edges = {}) {
  detail::check_aliasing("histogram", counts, in, aliasing::none);
  detail::check_holds("histogram", counts, in.size());
  if (counts.size() == 0) return 0;
  using problem = histogram_problem<derived_sequence<In, Bins>, typename Counts::value_type>;
  return detail::run_histogram(site<Unit>("histogram", counts.where()), edges,
                               problem{{in.items, bins}, counts.items.elements});
}

}  // namespace detail

// counts(b) becomes the number of elements that are the integer b.
template <class In, class Counts, class Unit = detail::this_unit, detail::if_any_operand<In, Counts> = 0>
void histogram(In&& in, Counts&& counts) {
  using T = detail::input_element_t<In>;
  static_assert(std::is_integral_v<T> || std::is_enum_v<T>,
                "league: a histogram of floats needs low and high, or edges");
  const auto out = detail::histogram_output(counts);
  detail::count_bins<Unit>(detail::input("histogram", "in", in), out, detail::numbered_bins{out.size()});
}

// Bins of equal width from low up to high. Integers with integer bounds are binned exactly, and others in double.
template <class In, class Counts, class Low, class High, class Unit = detail::this_unit,
          detail::if_any_operand<In, Counts> = 0>
void histogram(In&& in, Counts&& counts, Low low, High high) {
  const auto out = detail::histogram_output(counts);
  const auto values = detail::input("histogram", "in", in);
  if constexpr (detail::all_integers<detail::input_element_t<In>, Low, High>) {
    detail::count_bins<Unit>(values, out, detail::integer_bins<Low, High>(low, high, out.size()));
  } else {
    detail::count_bins<Unit>(
        values, out, detail::real_bins(detail::convert<double>(low), detail::convert<double>(high), out.size()));
  }
}

// Bin b is from edges(b) up to edges(b + 1). The edges do not decrease.
template <class In, class Counts, class Edges, class Unit = detail::this_unit,
          detail::if_any_operand<In, Counts, Edges> = 0>
void histogram(In&& in, Counts&& counts, Edges&& edges) {
  const auto out = detail::histogram_output(counts);
  const auto bounds = detail::input("histogram", "edges", edges);
  if (bounds.size() != out.size() + 1) {
    detail::fail("histogram: counts has ", out.size(), " elements, so edges needs ", out.size() + 1, ", but it has ",
                 bounds.size());
  }
  detail::check_aliasing("histogram", out, bounds, detail::aliasing::none);
  const detail::edged_bins<decltype(bounds.items)> bins{bounds.items};
  detail::report_order(
      "histogram", bounds,
      detail::count_bins<Unit>(detail::input("histogram", "in", in), out, bins, detail::order_check(bounds.items)));
}

}  // namespace league
