#include "emulator/sites.hpp"

#include <sanitizer/common_interface_defs.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string_view>
#include <unordered_map>

namespace league::emulator {
namespace {

const char* const removed = std::getenv("LEAGUE_EMULATOR_REMOVE");
const bool lists_sites = std::getenv("LEAGUE_EMULATOR_SITES") != nullptr;

std::set<std::string>& reached() {
  static std::set<std::string> sites;
  return sites;
}

bool is_wrapper(std::string_view place) {
  const auto has = [&](const char* part) { return place.find(part) != std::string_view::npos; };
  return (has("emulator/") && !has("emulator/tests/")) || has("gpu/team.hpp") || has("gpu/atomic.hpp");
}

// Empty if the address is in a wrapper, and not inlined into any other code.
const std::string& site_of(const void* address) {
  static std::unordered_map<const void*, std::string> known;
  const auto [entry, is_new] = known.try_emplace(address);
  if (!is_new) return entry->second;
  static char frames[1 << 14];  // one string for each inlined function, and then an empty one
  __sanitizer_symbolize_pc(const_cast<void*>(address), "%s:%l", frames, sizeof frames);
  const char* place = frames;
  while (is_wrapper(place)) place += std::strlen(place) + 1;
  constexpr const char* root = "include/league/";
  const char* const within = std::strstr(place, root);
  return entry->second = within != nullptr ? within + std::strlen(root) : place;
}

struct stack_frame {
  const stack_frame* caller;
  const void* return_address;
};

}  // namespace

bool is_caller_removed() {
  if (removed == nullptr && !lists_sites) return false;
  const auto* frame = static_cast<const stack_frame*>(__builtin_frame_address(0));
  while (frame->caller != nullptr && site_of(frame->return_address).empty()) frame = frame->caller;
  const std::string& site = site_of(frame->return_address);
  if (lists_sites) reached().insert(site);
  return removed != nullptr && site == removed;
}

void print_sites(const std::string& test) {
  for (const std::string& site : reached()) std::printf("site\t%s\t%s\n", site.c_str(), test.c_str());
  reached().clear();
}

std::string source_of(const void* address) { return site_of(address); }

}  // namespace league::emulator
