// What every C function does: turns its arguments into league's, and an exception into a status.
#pragma once

#include <league/c/league.h>

#include <complex>

#include <league/core/check.hpp>

namespace league::c {

using detail::type_tag;

// For a catch block. The function's name replaces whatever starts the message, up to its first colon.
league_status record_failure(const char* function) noexcept;

template <class Body>
league_status call(const char* function, const Body& body) noexcept {
  try {
    body();
    return LEAGUE_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  detail::fail(": ", parts...);
}

inline device device_of(int number) { return number == LEAGUE_HOST ? device::host() : device(number); }

template <class T>
T& required(const char* name, T* pointer) {
  if (pointer == nullptr) refuse(name, " is null");
  return *pointer;
}

inline index_t count_of(const char* name, index_t count) {
  if (count < 0) refuse(name, " is ", count, ", but cannot be negative");
  return count;
}

// For a constant from 0 to `last`.
inline int choice_of(const char* name, int choice, int last) {
  if (choice < 0 || choice > last) refuse(name, " is ", choice, ", but its constants are 0 to ", last);
  return choice;
}

// 'N', 'T' or 'C'.
inline char trans_of(const char* name, char trans) {
  const std::size_t place = std::string_view("NTCntc").find(trans);
  if (place == std::string_view::npos) refuse(name, " is character ", int{trans}, ", but must be 'N', 'T' or 'C'");
  return "NTC"[place % 3];
}

// T, or const T for a const address.
template <class T, class Untyped>
auto* elements_at(const char* name, Untyped* address, bool is_empty) {
  if (address == nullptr && !is_empty) refuse(name, " is null");
  if (reinterpret_cast<std::uintptr_t>(address) % alignof(T) != 0) {
    refuse(name, " is not aligned to the ", alignof(T), " bytes of its type");
  }
  return static_cast<std::conditional_t<std::is_const_v<Untyped>, const T, T>*>(address);
}

template <class T, class Untyped, class... Extents>
auto array_of(const char* name, device where, Untyped* address, Extents... extents) {
  if (((extents < 0) || ...)) {
    refuse("the size of ", name, " is ", detail::shape_text(detail::shape_of(extents...).data(), sizeof...(extents)),
           ", but cannot be negative");
  }
  return view_of(where, elements_at<T>(name, address, ((extents == 0) || ...)), extents...);
}

template <class... T>
struct type_list {};

// In the order of their constants.
using all_types = type_list<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double,
                            std::complex<float>, std::complex<double>, half, bfloat16>;
using word_types = type_list<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>;
using blas_types = type_list<float, double, std::complex<float>, std::complex<double>>;
using index_types = type_list<std::int32_t, std::int64_t>;
using float_types = type_list<half, bfloat16, float, double>;

template <class T, class... All>
constexpr league_type constant_of(type_list<All...> /*all*/) {
  league_type place = 0;
  static_cast<void>(((++place, std::is_same_v<T, All>) || ...));
  return place;
}

std::string type_name(league_type type);

// Calls visit(type_tag<T>) for the one of the list that `type` names.
template <class... T, class Visit>
void with_type(const char* name, league_type type, type_list<T...> /*allowed*/, const Visit& visit) {
  if (((type == constant_of<T>(all_types{}) && (visit(type_tag<T>{}), true)) || ...)) return;
  std::string allowed;
  ((allowed += (allowed.empty() ? "" : ", ") + type_name(constant_of<T>(all_types{}))), ...);
  refuse(name, " is ", type_name(type), ", but must be one of ", allowed);
}

// For elements that are only moved.
inline int width_of(const char* name, league_type type) {
  int bytes = 0;
  with_type(name, type, word_types{}, [&](auto tag) { bytes = sizeof(typename decltype(tag)::type); });
  return bytes;
}

template <class Visit>
void with_width(int bytes, const Visit& visit) {
  bytes == 4 ? visit(type_tag<std::uint32_t>{}) : visit(type_tag<std::uint64_t>{});
}

}  // namespace league::c
