// Finds the public data, which is kept outside the repository in the folder that LEAGUE_DATA_DIR names.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "support/catch.hpp"

namespace league::test {

// The path of one data set. Nothing, with a warning, only if no folder is named: one that lacks the set fails the test
// that opens it.
inline std::optional<std::string> public_data(const std::string& name) {
  const char* const folder = std::getenv("LEAGUE_DATA_DIR");
  if (folder == nullptr || *folder == '\0') {
    WARN("skipped: LEAGUE_DATA_DIR is not set, so the public data set '" << name << "' is not checked");
    return std::nullopt;
  }
  return std::string(folder) + "/" + name;
}

}  // namespace league::test
