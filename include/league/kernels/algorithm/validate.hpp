// The checks that must read data on a device, and their messages. Each is one pass, and all but a scatter's read-back
// run before any output is touched. A `fault` is as in first_faults.
#pragma once

#include <league/kernels/algorithm/checks.hpp>
#include <league/kernels/algorithm/compare.hpp>
#include <league/kernels/algorithm/run.hpp>

namespace league::detail {

// Throws at a fault, with a message that starts "gather: indices(3), which is 12,".
template <class Unit, class Sequence, class... Parts>
void report_element(const site<Unit>& at, const argument<Sequence>& list, index_t fault, const Parts&... parts) {
  using T = typename Sequence::value_type;
  if (fault == 0) return;
  const index_t i = list.size() - fault;
  std::string value;
  if constexpr (std::is_same_v<Sequence, stored_sequence<const T>>) {
    const T* const element = list.items.elements.data() + i * list.items.elements.stride(0);
    value = join(", which is ", +detail::fetch(at.operation, at.where, element), ",");
  }
  fail(at.operation, ": ", list.name, "(", i, ")", value, parts...);
}

// The step from an index to 0 if it is out of range. It compares in the index's own width, which vectorises best.
template <class Index>
struct index_verdict {
  using word = unsigned_of<sizeof(Index)>;

  word last;
  bool has_none;

  template <class Access>
  std::uint32_t operator()(Access /*a*/, index_t /*i*/, Index index) const {
    return static_cast<word>(index) <= last && !has_none ? 1 : 0;
  }
};

template <class Indices>
auto index_check(const Indices& indices, index_t size, bool is_wanted) {
  using index = typename Indices::value_type;
  const auto last = min<std::uint64_t>(static_cast<std::uint64_t>(size - 1), std::numeric_limits<index>::max());
  const index_verdict<index> verdict{static_cast<unsigned_of<sizeof(index)>>(last), size == 0};
  return data_check{detail::derive(indices, verdict), is_wanted};
}

// Whether equal values of T can be told by the default comparison or by their bytes. Padding cannot.
template <class T>
inline constexpr bool is_comparable = is_real_number<T> || is_complex<T> || std::has_unique_object_representations_v<T>;
template <class... T>
inline constexpr bool is_comparable<std::tuple<T...>> = (is_comparable<T> && ...);

template <class T>
bool are_alike(const T& a, const T& b) {
  if constexpr (is_tuple<T>) {
    return std::apply(
        [&](const auto&... x) {
          return std::apply([&](const auto&... y) { return (detail::are_alike(x, y) && ...); }, b);
        },
        a);
  } else if constexpr (is_complex<T>) {
    return key_equal{}(a.real(), b.real()) && key_equal{}(a.imag(), b.imag());
  } else if constexpr (is_real_number<T>) {
    return key_equal{}(a, b);
  } else {
    const auto& x = reinterpret_cast<const raw_t<T>&>(a);
    const auto& y = reinterpret_cast<const raw_t<T>&>(b);
    bool same = true;
    for (std::size_t w = 0; w < std::extent_v<decltype(x.words)>; ++w) same = same && x.words[w] == y.words[w];
    return same;
  }
}

struct arrival_verdict {
  template <class Access, class Sent, class Found>
  std::uint32_t operator()(Access /*a*/, index_t /*i*/, const std::tuple<Sent, Found>& pair) const {
    return detail::are_alike(detail::element_cast<Found>(std::get<0>(pair)), std::get<1>(pair)) ? 1 : 0;
  }
};

// Reads back what a scatter wrote. Which of two elements for one place it keeps would differ between devices and runs.
// A callable may round differently in a second kernel, so its results are not compared.
template <class Indices, class From, class To>
auto arrival_check([[maybe_unused]] const Indices& indices, [[maybe_unused]] const From& from,
                   [[maybe_unused]] const To& to, [[maybe_unused]] bool is_wanted) {
  if constexpr ((From::is_stored || is_counting<From>) && is_comparable<typename To::value_type>) {
    const auto found = detail::gathered(indices, detail::read_only(to));
    return data_check{detail::derive(detail::zip(from, found), arrival_verdict{}), is_wanted};
  } else {
    return no_check{};
  }
}

template <class Verdicts>
struct read_if_step {
  Verdicts verdicts;

  template <class Access>
  std::uint32_t operator()(Access a, index_t i, bool is_wanted) const {
    return is_wanted ? detail::read(verdicts, a, i) : 1;
  }
};

template <class Wanted, class Verdicts>
struct verdicts_if : derived_sequence<Wanted, read_if_step<Verdicts>> {
  template <class Visit>
  void for_each_view(Visit visit) const {
    this->in.for_each_view(visit);
    this->step.verdicts.for_each_view(visit);
  }
};

// The check of those elements alone that are true in `wanted`. It reads nothing for the others.
template <class Wanted, class Verdicts>
data_check<verdicts_if<Wanted, Verdicts>> check_if(const Wanted& wanted, const data_check<Verdicts>& check) {
  return {{{wanted, {check.verdicts}}}, check.is_wanted};
}

template <class Wanted>
no_check check_if(const Wanted& /*wanted*/, no_check none) {
  return none;
}

// Throws unless an output has room for each element that is true in `wanted`.
template <class Unit, class Sequence>
void check_room(const site<Unit>& at, const Sequence& wanted, const char* name, index_t room) {
  if (room >= wanted.size()) return;
  const index_t count = detail::run_reduce(at, wanted, index_t{0}, std::plus<>{});
  if (count > room) fail(at.operation, ": the result has ", count, " elements, but ", name, " has room for ", room);
}

template <class Less>
struct order_verdict {
  Less less;

  template <class Access, class Pair>
  std::uint32_t operator()(Access /*a*/, index_t i, const Pair& pair) const {
    return i > 0 && less(std::get<1>(pair), std::get<0>(pair)) ? 0 : 1;
  }
};

template <class Sequence>
auto order_check(const Sequence& list, bool is_wanted = true) {
  return data_check{detail::derive(detail::with_previous(list), order_verdict<key_less>{}), is_wanted};
}

template <class Sequence>
void report_order(const char* operation, const argument<Sequence>& list, index_t fault) {
  if (fault != 0) fail(operation, ": ", list.name, "(", list.size() - fault, ") is less than the element before it");
}

struct offset_verdict {
  enum : std::uint32_t { bad, ends_empty_segment, good };

  index_t n;

  template <class Access, class Pair>
  std::uint32_t operator()(Access /*a*/, index_t i, const Pair& pair) const {
    const auto before = static_cast<index_t>(std::get<0>(pair));
    const auto offset = static_cast<index_t>(std::get<1>(pair));
    return offset < 0 || offset > n || offset < before ? bad : (i > 0 && offset == before ? ends_empty_segment : good);
  }
};

// run(check) returns the check's fault.
template <class Unit, class Sequence, class Run>
void with_checked_offsets(const site<Unit>& at, const argument<Sequence>& offsets, const char* name, index_t n,
                          const Run& run) {
  static_assert(std::is_integral_v<typename Sequence::value_type>, "league: offsets are integers");
  if (offsets.size() == 0) fail(at.operation, ": offsets is empty, but needs one element more than there are segments");
  const index_t fault = run(data_check{detail::derive(detail::with_previous(offsets.items), offset_verdict{n}), true});
  detail::report_element(at, offsets, fault, " is less than the offset before it, or outside 0 to the ", n,
                         " elements of ", name);
}

}  // namespace league::detail
