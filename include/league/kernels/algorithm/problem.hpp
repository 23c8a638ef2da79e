// The algorithms as the kernels see them, over sequences (core/sequence.hpp). The length is that of `in`, and is not
// zero. A user's callable runs on real elements only, and only on their device. is_contiguous says that every view
// reached through an access has stride 1.
#pragma once

#include <functional>

#include <league/core/sequence.hpp>

namespace league::detail {

// out.store(access, i, element i of in), in any order. `out` may be the memory of `in`, element for element.
template <class In, class Out>
struct map_problem {
  In in;
  Out out;

  bool is_contiguous() const { return detail::all_contiguous(in, out); }
};

// for_each is a map of the elements' numbers to this.
template <class In, class F>
struct call_output {
  In in;
  F function;

  template <class Access>
  void store(Access a, index_t i, index_t /*number*/) const {
    auto&& element = detail::reference(in, a, i);
    detail::call(function, element);
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    in.for_each_view(visit);
  }
};

// A check of data on a device: a sequence of std::uint32_t, in which a 0 is a fault.
template <class Verdicts>
struct data_check {
  Verdicts verdicts;
  bool is_wanted;
};

template <class Verdicts>
data_check(Verdicts, bool) -> data_check<Verdicts>;

struct no_check {
  static constexpr bool is_wanted = false;
};

// Of the checks before and after an algorithm. Each counts from the end, so that 0 is none and the first is greatest.
struct first_faults {
  index_t before;
  index_t after;
};

template <class T, class Op>
inline constexpr bool is_sum = (std::is_same_v<Op, std::plus<>> || std::is_same_v<Op, std::plus<T>>) &&
                               ((std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || is_blas_number<T>);

template <class T, class Op>
held_t<T> combine_as(const Op& op, const held_t<T>& left, const held_t<T>& right) {
  if constexpr (is_sum<T, Op> && std::is_integral_v<T>) {  // a partial sum may overflow where the whole does not
    using word = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<word>(left) + static_cast<word>(right));
  } else {
    return detail::hold(detail::value_cast<T>(op(detail::unhold<T>(left), detail::unhold<T>(right))));
  }
}

// A sequence, and an associative operator on accumulators of type T. Operands keep their order, unless it `commutes`.
template <class In, class T, class Op>
struct fold {
  using accumulator = T;
  using value = held_t<T>;
  using loaded = typename In::loaded;
  static constexpr bool commutes = is_sum<T, Op>;  // of real or complex numbers; the host may combine them too

  In in;
  Op op;

  index_t size() const { return in.size(); }

  template <class Access>
  value term(Access a, index_t i, const loaded& x) const {
    return detail::hold(detail::value_cast<T>(in.finish(a, i, x)));
  }

  template <class Access>
  value term(Access a, index_t i) const {
    return term(a, i, in.load(a, i));
  }

  value combine(const value& left, const value& right) const { return detail::combine_as<T>(op, left, right); }

  // These two are for one that commutes.
  static value identity() { return detail::hold(T{}); }
  static value sum(const value& left, const value& right) { return detail::combine_as<T>(Op{}, left, right); }
};

// The result is init, then every term, combined.
template <class Fold>
struct reduce_problem {
  Fold terms;
  typename Fold::value init;

  bool is_contiguous() const { return detail::all_contiguous(terms.in); }
};

// out.store(access, i, before, through): `through` combines init, if there is one, and terms 0 to i; `before` leaves
// out term i, and has no meaning for the first term without an init. `out` may be the memory of the terms, element for
// element.
template <class Fold, class Out, bool HasInit>
struct scan_problem {
  static constexpr bool has_init = HasInit;

  Fold terms;
  Out out;
  typename Fold::value init;

  bool is_contiguous() const { return detail::all_contiguous(terms.in, out); }
};

// The `out` of a plain scan.
template <class T, class Out, bool Inclusive>
struct scan_output {
  Out elements;

  template <class Access>
  void store(Access a, index_t i, const held_t<T>& before, const held_t<T>& through) const {
    elements.store(a, i, detail::unhold<T>(Inclusive ? through : before));
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    elements.for_each_view(visit);
  }
};

// Element s of `out` becomes init combined with the terms from offset s up to offset s + 1. The offsets do not
// decrease and lie within the terms, but need not cover them. There is at least one segment; there may be no terms.
template <class Fold, class Offsets, class Out>
struct segmented_problem {
  Fold terms;
  Offsets offsets;
  Out out;
  typename Fold::value init;
  bool has_empty_segments;  // false only if it is known that none is

  index_t segments() const { return out.size(); }

  template <class Access>
  index_t offset(Access a, index_t s) const {
    return static_cast<index_t>(detail::read(offsets, a, s));
  }

  template <class Access>
  void store(Access a, index_t s, const typename Fold::value& result) const {
    out.store(a, s, detail::unhold<typename Fold::accumulator>(result));
  }
};

template <class Rank>
struct ranked {
  Rank rank;
  index_t index;
};

// The result is the least of a sequence of unsigned integers, and the first place at which it stands.
template <class In>
struct least_problem {
  using result = ranked<typename In::value_type>;

  In in;

  bool is_contiguous() const { return detail::all_contiguous(in); }
};

template <class T>
struct marked {
  using element = T;

  held_t<T> value;
  bool keep;
};

// `in` is of marked elements. Those to keep go to the start of `out`, in order, and the result is their number; nothing
// else in `out` changes, and it has room. With Partition the others follow them, by way of `rejected`, which has room
// for all.
//
// If `in_place`, then `out` is the memory of `in`, whose element i may also read the one at i - 1: that one may be
// overwritten earlier only by itself.
template <class In, class Out, bool Partition>
struct select_problem {
  using element = typename In::value_type::element;
  using value = held_t<element>;
  static constexpr bool partitions = Partition;

  In in;
  Out out;
  value* rejected;
  bool in_place;

  template <class Access>
  void store(Access a, index_t place, const value& x) const {
    out.store(a, place, detail::unhold<element>(x));
  }
};

// `in` is of bin numbers, as index_t: below the number of counts, or -1 for none. Each count is overwritten. Count is a
// 32- or 64-bit integer that holds the length of `in`, and there is at least one.
template <class In, class Count>
struct histogram_problem {
  In in;
  view<Count, 1> counts;
};

// Element i of `out` becomes the number of sorted elements x for which precedes(x, needle i). They come first. There
// may be no sorted elements. `out` may be the memory of the needles, element for element.
template <class Sorted, class Needles, class Out, class Precedes>
struct search_problem {
  Sorted sorted;
  Needles needles;
  Out out;
  Precedes precedes;
};

// `out` becomes the elements of two sorted sequences in order, with a's before equal ones of b. Either may be empty. A
// kernel that finds one out of order sets `*disorder`, in pinned memory, and stays within bounds.
template <class A, class B, class Out, class Less>
struct merge_problem {
  using element = typename A::value_type;
  using value = held_t<element>;

  A a;
  B b;
  Out out;
  Less less;
  int* disorder;

  bool is_less(const value& x, const value& y) const {
    return less(detail::unhold<element>(x), detail::unhold<element>(y));
  }

  // Whether a(i) is among the first `count` results, for an i that might be the last of a's there.
  template <class Access>
  bool is_within(Access access, index_t i, index_t count) const {
    return !less(detail::read(b, access, count - 1 - i), detail::read(a, access, i));
  }

  // Whether element i of one of the two is less than the element before it, if both exist.
  template <class Access, class Sequence>
  bool falls_at(Access access, const Sequence& s, index_t i) const {
    return i > 0 && i < s.size() && less(detail::read(s, access, i), detail::read(s, access, i - 1));
  }
};

}  // namespace league::detail
