// A league_batch as a strided view or a pointer_batch, and a league_scalars as a number or a view.
#pragma once

#include <league/core/pointer_batch.hpp>

#include "call.hpp"

namespace league::c {

inline bool has_pointers(const char* name, const league_batch* batch) {
  if (required(name, batch).data != nullptr && batch->pointers != nullptr) refuse(name, " has both data and pointers");
  return batch->pointers != nullptr;
}

template <class T, bool ByPointers>
struct batch_reader {
  using element = T;

  device where;
  index_t count;

  // As (item, row, column), after `trans`, but not conjugated.
  auto matrices(const char* name, const league_batch* given, index_t rows, index_t cols, char trans = 'N') const {
    const index_t ld = checked(name, given, trans == 'N' ? rows : cols).ld;
    const index_t row_stride = trans == 'N' ? 1 : ld;
    const index_t col_stride = trans == 'N' ? ld : 1;
    if constexpr (ByPointers) {
      return pointer_batch<T>(view_of(where, reinterpret_cast<T* const*>(given->pointers), count), rows, cols,
                              row_stride, col_stride);
    } else {
      return strided(where, elements_at<T>(name, given->data, count == 0 || rows == 0 || cols == 0),
                     {count, rows, cols}, {given->stride, row_stride, col_stride});
    }
  }

  auto vectors(const char* name, const league_batch* given, index_t length) const {
    if constexpr (ByPointers) {
      return matrices(name, given, length, 1, 'T');
    } else {
      const index_t step = checked(name, given, 1).ld;
      return strided(where, elements_at<T>(name, given->data, count == 0 || length == 0), {count, length},
                     {given->stride, step});
    }
  }

  // Calls visit(number) or visit(view).
  template <class Visit>
  void with_scalars(const char* name, const league_scalars* given, const Visit& visit) const {
    if (required(name, given).each != nullptr) return visit(array_of<T>(name, where, given->each, count));
    if constexpr (detail::is_complex<T>) {
      visit(detail::convert<T>(std::complex<double>(given->re, given->im)));
    } else {
      if (!detail::is_zero(given->im)) refuse(name, " has an imaginary part, but the type is real");
      visit(static_cast<T>(given->re));
    }
  }

 private:
  const league_batch& checked(const char* name, const league_batch* given, index_t least_ld) const {
    if (has_pointers(name, given) != ByPointers && (given->data != nullptr || !ByPointers)) {
      refuse(name, " has ", ByPointers ? "data" : "pointers", ", but another batch of the call does not");
    }
    if (ByPointers && given->pointers == nullptr && count > 0) refuse(name, " has no pointers");
    if (given->ld < least_ld) refuse("the ld of ", name, " is ", given->ld, ", but must be at least ", least_ld);
    if (given->stride < 0) refuse("the stride of ", name, " is ", given->stride, ", but cannot be negative");
    return *given;
  }
};

// Calls visit(reader), for the form that this batch has.
template <class T, class Visit>
void with_form(int device, index_t count, const char* name, const league_batch* batch, const Visit& visit) {
  count_of("count", count);
  if (has_pointers(name, batch)) return visit(batch_reader<T, true>{device_of(device), count});
  visit(batch_reader<T, false>{device_of(device), count});
}

template <class Visit>
void with_batch(int device, league_type type, index_t count, const char* name, const league_batch* batch,
                const Visit& visit) {
  with_type("type", type, blas_types{},
            [&](auto tag) { with_form<typename decltype(tag)::type>(device, count, name, batch, visit); });
}

// Calls visit(operand), which is conjugated if `trans` is 'C'.
template <class Operand, class Visit>
void with_conjugation(char trans, const Operand& operand, const Visit& visit) {
  trans == 'C' ? visit(conjugated(operand)) : visit(operand);
}

}  // namespace league::c
