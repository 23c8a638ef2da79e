// Functions that device code expects from the driver: vprintf, malloc, free and __assertfail.
#include <cstdio>

#include "decode.h"

namespace ptxsim {
namespace {

std::string deviceString(Warp& w, int lane, u64 address) {
  std::string text;
  while (const char c = *locate(w, lane, Space::Generic, address++, 1, 1, Use::Load)) text += c;
  return text;
}

// Returns the number of arguments used, as CUDA's printf does.
int print(Warp& w, int lane, u64 patternAddress, u64 arguments) {
  if (!patternAddress) return -1;
  const std::string pattern = deviceString(w, lane, patternAddress);
  u64 offset = 0;
  int used = 0;
  auto argument = [&](u32 size) {
    u64 value = 0;
    offset = roundUp(offset, size) + size;
    std::memcpy(&value, locate(w, lane, Space::Generic, arguments + offset - size, size, 1, Use::Load), size);
    ++used;
    return value;
  };
  std::string out;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const size_t end = pattern[i] == '%' ? pattern.find_first_not_of("-+ #0123456789.*hlzjt", i + 1) : pattern.npos;
    if (end == pattern.npos) {
      out += pattern[i];
      continue;
    }
    std::string spec;
    for (; i < end; ++i) spec += pattern[i] == '*' ? std::to_string(i32(argument(4))) : std::string(1, pattern[i]);
    const char kind = pattern[end];
    const bool wide = kind == 'p' || spec.find_first_of("lzjt") != spec.npos;
    spec += kind;
    if (kind == '%')
      out += '%';
    else if (kind == 's') {
      const u64 address = argument(8);
      out += format(spec.c_str(), address ? deviceString(w, lane, address).c_str() : "(null)");
    } else if (Text("eEfFgGaA").find(kind) != Text::npos)
      out += format(spec.c_str(), fromBits<double>(argument(8)));
    else if (Text("cdiouxXp").find(kind) != Text::npos)
      out += format(spec.c_str(), argument(wide ? 8 : 4));
    else
      out += spec;
  }
  std::fwrite(out.data(), 1, out.size(), stdout);
  return used;
}

}  // namespace

bool decodeSystemCall(Decoder& d, Text name, const CallSite& site) {
  using Arguments = std::array<u64, 5>;
  u64 (*body)(Warp&, int, const Arguments&);
  if (name == "vprintf")
    body = [](Warp& w, int l, const Arguments& a) -> u64 { return print(w, l, a[0], a[1]); };
  else if (name == "malloc")
    body = [](Warp& w, int, const Arguments& a) {
      return allocate(w.launch->kernel.module.device, a[0], Origin::DeviceMalloc);
    };
  else if (name == "free")
    body = [](Warp& w, int l, const Arguments& a) -> u64 {
      if (a[0] && !deallocate(a[0], Origin::DeviceMalloc))
        fault(w, l, format("free of 0x%lx, which is not a live malloc block", a[0]));
      return 0;
    };
  else if (name == "__assertfail")
    body = [](Warp& w, int l, const Arguments& a) -> u64 {
      fault(w, l,
            format("%s:%u: assertion failed: %s", deviceString(w, l, a[1]).c_str(), u32(a[2]),
                   deviceString(w, l, a[0]).c_str()));
    };
  else
    return false;

  // These are slow on a GPU, and LLVM's schedule(dynamic) counts on the other warps getting ahead of them.
  if (name == "malloc" || name == "free") d.emit([](Warp& w, u32) { w.budget = 0, w.turnsToSkip = 200; }).counted = 0;
  d.emit([=, frameRow = d.frameRow()](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      u8* frame = w.stack(l) + w.row(frameRow)[l];
      Arguments values{};
      for (size_t i = 0; i < std::min(values.size(), site.arguments.size()); ++i)
        std::memcpy(&values[i], frame + site.arguments[i].offset, std::min<u64>(site.arguments[i].size, 8));
      const u64 result = body(w, l, values);
      for (const CallSite::Value& r : site.results) std::memcpy(frame + r.offset, &result, std::min<u64>(r.size, 8));
    });
  });
  return true;
}

}  // namespace ptxsim
