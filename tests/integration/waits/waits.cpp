#include "waits/waits.hpp"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>

#ifdef LEAGUE_GPU_EMULATOR
#include "emulator/memory.hpp"
#else
extern "C" void __tgt_set_info_flag(std::uint32_t flags);  // NOLINT(bugprone-reserved-identifier): libomptarget's
#endif

namespace league::test {
namespace {

#ifdef LEAGUE_GPU_EMULATOR

long count_waits(const std::function<void()>& call) {
  const emulator::call_counts before = emulator::calls();
  call();
  return emulator::calls().launches - before.launches + emulator::calls().transfers - before.transfers;
}

#else

// From the lines that LIBOMPTARGET_INFO=48 prints.
long count_waits(const std::function<void()>& call) {
  std::FILE* const log = std::tmpfile();
  REQUIRE(log != nullptr);
  const int usual = dup(STDERR_FILENO);
  REQUIRE(usual >= 0);
  dup2(fileno(log), STDERR_FILENO);
  __tgt_set_info_flag(48);
  call();
  __tgt_set_info_flag(0);
  dup2(usual, STDERR_FILENO);
  close(usual);
  std::ifstream lines("/proc/self/fd/" + std::to_string(fileno(log)));
  long waits = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("Launching kernel") != std::string::npos || line.find("Copying data") != std::string::npos) ++waits;
  }
  std::fclose(log);
  return waits;
}

#endif

// A row is `| entry; entry | count |`.
const std::map<std::string, long>& documented() {
  static const auto table = [] {
    std::map<std::string, long> counts;
    std::ifstream page(std::filesystem::path(__FILE__).parent_path() / "../../../docs/reference/waits.md");
    const std::regex row(R"(\| ([^|]+) \| (\d+) \|)");
    const std::regex separator("; ");
    std::smatch cells;
    for (std::string line; std::getline(page, line);) {
      line.erase(std::remove(line.begin(), line.end(), '`'), line.end());
      if (!std::regex_match(line, cells, row)) continue;
      const std::string entries = cells[1];
      for (std::sregex_token_iterator entry(entries.begin(), entries.end(), separator, -1), end; entry != end; ++entry)
        counts[*entry] = std::stol(cells[2]);
    }
    return counts;
  }();
  return table;
}

std::set<std::string> checked;

}  // namespace

long waits_of(const std::function<void()>& call, const std::function<void()>& prepare) {
  prepare();
  call();
  prepare();
  return count_waits(call);
}

void check_waits(const std::string& name, long waits) {
  CAPTURE(name);
  checked.insert(name);
  const auto entry = documented().find(name);
  CHECK(waits == (entry != documented().end() ? entry->second : -1));
}

std::set<std::string> unchecked_entries() {
  std::set<std::string> names;
  for (const auto& entry : documented()) {
    if (checked.count(entry.first) == 0) names.insert(entry.first);
  }
  return names;
}

}  // namespace league::test
