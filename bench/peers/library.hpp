// Peers are opened at run time: the build needs none of them, and two with the same symbols can meet in one run.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <sstream>
#include <string>

#include "support/harness.hpp"

namespace league::bench {

class library {
 public:
  // The first of `files` that opens: from the folders in LEAGUE_PEERS_DIR, the loader's path, or beside the program.
  // The heading says if none does.
  static std::optional<library> open(const char* name, std::initializer_list<const char*> files) {
    const char* const list = std::getenv("LEAGUE_PEERS_DIR");
    std::istringstream folders(list != nullptr ? list : "");
    std::vector<std::string> prefixes;
    for (std::string folder; std::getline(folders, folder, ':');) prefixes.push_back(folder + "/");
    prefixes.insert(prefixes.end(), {"", program_folder() + "/"});
    for (const char* file : files) {
      for (const std::string& prefix : prefixes) {
        if (void* const handle = dlopen((prefix + file).c_str(), RTLD_NOW | RTLD_LOCAL)) return library(name, handle);
      }
    }
    note(name, "not found");
    return std::nullopt;
  }

  const char* name() const { return name_; }

  bool has(const std::string& symbol) const { return dlsym(handle_, symbol.c_str()) != nullptr; }

  // A function, for calls that are timed: the look-up is done once.
  template <class Signature>
  Signature* get(const std::string& symbol) const {
    void* const address = dlsym(handle_, symbol.c_str());
    if (address == nullptr) detail::fail<error>(name_, " has no ", symbol);
    return reinterpret_cast<Signature*>(address);
  }

  // Calls a function that returns a status. The arguments must have exactly its parameters' types.
  template <class... Arguments>
  void call(const std::string& symbol, Arguments... arguments) const {
    check(symbol, get<int(Arguments...)>(symbol)(arguments...));
  }

  // That call, to be made later.
  template <class... Arguments>
  auto bind(const std::string& symbol, Arguments... arguments) const {
    return [=, function = get<int(Arguments...)>(symbol)] { check(symbol, function(arguments...)); };
  }

 private:
  library(const char* name, void* handle) : name_(name), handle_(handle) {}

  static void check(const std::string& symbol, int status) {
    if (status != 0) detail::fail<error>(symbol, " returned ", status);
  }

  const char* name_;
  void* handle_;  // never closed: its threads may still be running
};

}  // namespace league::bench
