// Integer names, options from the environment, and fatal errors.
#pragma once
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ptxsim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using Text = std::string_view;

struct Options {
  int arch, sms, devices;
  u64 memory, seed;
  u64 resident;  // most blocks alive at once; 0: what the device would hold
  bool risingOrder, race;
  const char *stats, *dump;

  bool isSmall() const { return arch == 86 || arch == 89 || arch == 120; }  // a workstation's multiprocessor
  u32 warpsPerSm() const { return isSmall() ? 48 : 64; }
  u32 blocksPerSm() const { return arch == 86 ? 16 : isSmall() ? 24 : 32; }
  u32 sharedPerSm() const { return (isSmall() ? 100 : arch == 80 ? 164 : 228) * 1024; }
  u32 sharedPerBlock() const { return sharedPerSm() - 1024; }
};
const Options& options();

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);
[[noreturn]] void die(const std::string& message);

// The name with C++ mangling undone, also inside an OpenMP kernel name.
std::string readable(Text name);

constexpr u64 roundUp(u64 x, u64 step) { return (x + step - 1) / step * step; }
constexpr u64 lowBits(unsigned n) { return n >= 64 ? ~u64{} : (u64{1} << n) - 1; }
constexpr i64 signExtend(u64 x, unsigned bits) { return i64(x << (64 - bits)) >> (64 - bits); }

template <class T>
T readAt(const u8* p) {
  T value;
  std::memcpy(&value, p, sizeof value);
  return value;
}

// SplitMix64.
constexpr u64 mix(u64 x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}
struct Random {
  u64 state;
  u64 next() { return mix(state += 0x9e3779b97f4a7c15); }
  u32 below(u32 n) { return (next() >> 32) * n >> 32; }
};

}  // namespace ptxsim
