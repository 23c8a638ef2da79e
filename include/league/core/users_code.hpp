// Whether a type may bring a user's code into a kernel, read from the compiler's spelling of it. In doubt it may.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace league::detail {

// Marks the stand-in for such a type (core/unit.hpp).
struct users_type;

constexpr bool is_in_a_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == ':';
}

// A name that starts with :: goes on from one that has been judged already.
constexpr bool is_users_name(std::string_view name) {
  if (name == "league::detail::users_type") return true;
  if (name[0] >= '0' && name[0] <= '9') return false;
  for (const std::string_view start : {"league::", "std::", "::"}) {
    if (name.substr(0, start.size()) == start) return false;
  }
  for (const std::string_view keyword : {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float",
                                         "double", "const", "true", "false"}) {
    if (name == keyword) return false;
  }
  return true;
}

constexpr bool spells_users_name(std::string_view text) {
  constexpr std::string_view unnamed = "(anonymous namespace)";
  for (std::size_t first = 0, last = 0; first < text.size(); first = last + 1) {
    for (last = first; last < text.size() && is_in_a_name(text[last]);) ++last;
    if (last == first) continue;
    if (is_users_name(text.substr(first, last - first))) return true;
    if (text[last - 1] == ':' && text.substr(last, unnamed.size()) == unnamed) last += unnamed.size() - 1;
  }
  return false;
}

template <class T>
constexpr bool spelling_names_user() {
  constexpr std::string_view text = __PRETTY_FUNCTION__;  // ends in [T = ...]
  return spells_users_name(text.substr(text.find('=') + 1));
}

template <class T>
inline constexpr bool may_hold_users_code = spelling_names_user<T>();

}  // namespace league::detail
