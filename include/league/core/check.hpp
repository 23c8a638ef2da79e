// The argument checks that operations share.
#pragma once

#include <league/core/adapt.hpp>
#include <league/core/overlap.hpp>

namespace league::detail {

template <class T, int Rank>
std::string shape_text(const view<T, Rank>& v) {
  return shape_text(v.extents().data(), Rank);
}

template <class V>
auto output_view(V&& v) {
  static_assert(!std::is_const_v<typename stored_view_t<V>::element_type>,
                "league: an output cannot be const or conjugated");
  return detail::stored_view(v);
}

inline void check_same_device(const char* operation, const char* name, device where, const char* other_name,
                              device other) {
  if (where != other) {
    fail(operation, ": ", name, " is on ", describe(where), " but ", other_name, " is on ", describe(other));
  }
}

template <class A, class B>
[[noreturn]] void fail_shapes(const char* operation, const char* name, const A& a, const char* other_name, const B& b) {
  fail(operation, ": ", name, " is ", detail::shape_text(a), " but ", other_name, " is ", detail::shape_text(b));
}

// Refuses an output that reaches an element twice.
template <class T, int Rank>
void check_distinct_elements(const char* operation, const char* name, const view<T, Rank>& v) {
  if (detail::repeats_an_element(detail::rising(v))) {
    fail(operation, ": ", name, " is an output, but its extents ", detail::shape_text(v), " and strides ",
         shape_text(v.strides().data(), Rank), " reach some element twice");
  }
}

// Refuses an output that shares an element with another argument. Disjoint blocks of one matrix pass.
template <class Out, class In>
inline void check_no_overlap(const char* operation, const char* name, const Out& out, const char* input_name,
                             const In& in) {
  if (detail::overlap(out, in)) fail(operation, ": ", name, " overlaps ", input_name);
}

// An output and another argument of the same call: on one device, and not overlapping.
template <class Out, class In>
void check_beside(const char* operation, const char* name, const Out& out, const char* input_name, const In& in) {
  if (out.size() > 0 && in.size() > 0) detail::check_same_device(operation, input_name, in.where(), name, out.where());
  detail::check_no_overlap(operation, name, out, input_name, in);
}

}  // namespace league::detail
