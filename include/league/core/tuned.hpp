// The entries of the GPU kernels' tuning tables that a tuning file may replace.
//
// cmake/tuning.cmake checks the file, and defines LEAGUE_TUNING as a string such as " one=4 other=128,64,8".
#pragma once

#include <array>
#include <string_view>

#include <league/core/config.hpp>

namespace league::detail {

#ifdef LEAGUE_TUNING
inline constexpr std::string_view tuning_text = LEAGUE_TUNING;
#else
inline constexpr std::string_view tuning_text;
#endif

// The entry's numbers in `text`, or else `chosen`.
template <std::size_t N>
constexpr std::array<int, N> tuned(std::string_view entry, std::array<int, N> chosen,
                                   std::string_view text = tuning_text) {
  std::size_t at = text.find(entry);
  while (at != std::string_view::npos && (text[at - 1] != ' ' || text[at + entry.size()] != '='))
    at = text.find(entry, at + 1);
  if (at == std::string_view::npos) return chosen;
  std::array<int, N> numbers{};
  std::size_t place = 0;
  for (at += entry.size() + 1; at < text.size() && text[at] != ' '; ++at) {
    if (text[at] == ',') {
      ++place;
    } else {
      numbers[place] = 10 * numbers[place] + (text[at] - '0');
    }
  }
  return numbers;
}

constexpr int tuned(std::string_view entry, int chosen) { return tuned<1>(entry, {chosen})[0]; }

}  // namespace league::detail
