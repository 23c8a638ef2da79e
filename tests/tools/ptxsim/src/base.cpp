#include "base.h"

#include <cxxabi.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace ptxsim {
namespace {

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? value : nullptr;
}

// A whole number with an optional K, M or G.
u64 number(const char* name, u64 fallback, u64 least = 0, u64 most = ~u64{}) {
  const char* text = setting(name);
  if (!text) return fallback;
  char* end;
  u64 value = std::strtoull(text, &end, 10);
  if (size_t unit = Text("KMG").find(*end); unit != Text::npos) value <<= 10 * (unit + 1), ++end;
  if (*end || *text < '0' || *text > '9' || value < least || value > most) die(format("bad value %s=%s", name, text));
  return value;
}

Options readOptions() {
  Options o;
  o.arch = number("PTXSIM_ARCH", 90);
  if (o.arch != 80 && o.arch != 90 && o.arch != 100 && !o.isSmall())
    die("PTXSIM_ARCH must be 80, 86, 89, 90, 100 or 120");
  o.sms = number("PTXSIM_SMS", o.arch == 90 ? 132 : 108, 1, 1024);
  o.devices = number("PTXSIM_DEVICES", 1, 0, 16);
  o.memory = number("PTXSIM_MEM", u64{8} << 30, 1, u64{128} << 30);
  o.seed = number("PTXSIM_SEED", 1);
  o.resident = number("PTXSIM_RESIDENT", 0, 1);
  o.race = number("PTXSIM_RACE", 0, 0, 1);
  const Text order = setting("PTXSIM_ORDER") ? setting("PTXSIM_ORDER") : "random";
  if (order != "random" && order != "rising") die("PTXSIM_ORDER must be random or rising");
  o.risingOrder = order == "rising";
  o.stats = setting("PTXSIM_STATS");
  if (o.stats && Text(o.stats) == "0") o.stats = nullptr;
  o.dump = setting("PTXSIM_DUMP");
  return o;
}

}  // namespace

const Options& options() {
  static const Options o = readOptions();
  return o;
}

std::string format(const char* pattern, ...) {
  va_list args;
  va_start(args, pattern);
  char* text = nullptr;
  const int length = vasprintf(&text, pattern, args);
  va_end(args);
  if (length < 0) return pattern;
  std::string result(text, length);
  std::free(text);
  return result;
}

void die(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "ptxsim: error: %s\n", message.c_str());
  std::abort();
}

std::string readable(Text name) {
  Text core = name, line;
  if (name.starts_with("__omp_offloading_")) {  // __omp_offloading_DEVICE_FILE_FUNCTION_lLINE
    const size_t from = name.find('_', name.find('_', 17) + 1) + 1, to = name.rfind("_l");
    if (to != Text::npos && from < to) core = name.substr(from, to - from), line = name.substr(to + 2);
  }
  std::string result(core);
  if (core.starts_with("_Z"))
    if (char* plain = abi::__cxa_demangle(result.c_str(), nullptr, nullptr, nullptr)) {
      result = plain;
      std::free(plain);
    }
  return line.empty() ? result : result + ":" + std::string(line);
}

}  // namespace ptxsim
