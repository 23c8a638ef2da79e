// Loads, stores and atomics, and the checks on every address.
#include "decode.h"
#include "formats.h"
#include "observe.h"

namespace ptxsim {
namespace {

[[noreturn]] void badAccess(Warp& w, int lane, Space space, u64 address, u64 size, Use use, const std::string& why) {
  static constexpr const char* spaces[] = {"generic", "global", "shared", "local", "constant", "parameter"};
  static constexpr const char* uses[] = {"load", "store", "atomic"};
  fault(w, lane,
        format("%s %s of %lu bytes at 0x%lx: %s", spaces[int(space)], uses[int(use)], size, address, why.c_str()));
}

// Replaces a generic address by the space it falls in and the address there.
void narrow(Space& space, u64& address) {
  static const u64 first = windowBase(Window::Shared);
  if (space != Space::Generic) return;
  const u64 window = (address - first) / kWindowSize;
  space = window == 0 ? Space::Shared : window == 1 ? Space::Local : window == 2 ? Space::Param : Space::Global;
  if (space != Space::Global) address %= kWindowSize;
}

// The stretch of valid addresses around an access.
Span spanOf(Warp& w, int lane, Space space, u64 address, u64 size, u32 align, Use use) {
  if (address & (align - 1)) badAccess(w, lane, space, address, size, use, format("misaligned (needs %u)", align));
  Span span;
  std::string problem;
  if (space == Space::Shared) {
    span = {kSharedStart, w.block->shared.size() - kSharedStart, w.block->shared.data() + kSharedStart};
  } else if (space == Space::Local) {
    span = {kLocalStart, w.stackTop[lane] - kLocalStart, w.stack(lane) + kLocalStart};
    if (use == Use::Atomic) problem = "atomics cannot be used on local memory";
  } else if (space == Space::Param) {
    span = {0, w.launch->params.size(), w.launch->params.data()};
    if (use != Use::Load) problem = "kernel parameters are read-only";
  } else {
    span = findAllocation(address, size, w.launch->kernel.module.device, use != Use::Load, problem);
  }
  if (problem.empty() && !span.holds(address, size))
    problem = format("out of bounds: offset %ld in %lu bytes", i64(address - span.begin), span.size);
  if (!problem.empty()) badAccess(w, lane, space, address, size, use, problem);
  return span;
}

struct Qualifiers {
  Space space;
  Ordering order;
  int elements;
};

Qualifiers takeQualifiers(Decoder& d) {
  Qualifiers q;
  q.space = d.space();
  q.order.releases = d.choose({"release", "acq_rel"}) >= 0;
  q.order.strong = d.choose({"volatile", "relaxed", "acquire"}) >= 0 || q.order.releases;
  d.choose({"cta", "cluster", "gpu", "sys"});
  d.take("weak");
  q.elements = 1 << (1 + d.choose({"v2", "v4", "v8"}));
  return q;
}

// The type in which an access moves each of its registers.
template <class F>
void withElement(Type t, F f) {
  if (t.bytes() == 1)
    t.isSigned() ? f(std::int8_t{}) : f(u8{});
  else if (t.bytes() == 2)
    t.isSigned() ? f(i16{}) : f(u16{});
  else if (t.bytes() == 4)
    t.isSigned() ? f(i32{}) : f(u32{});
  else
    f(u64{});
}

u64 pollSignature(const Warp& w, const Pointers& at, u32 mask, int valueRow, u32 size) {
  u64 signature = u64(w.at);
  forLanes(mask, [&](int l) {
    signature = signature * 0x9e3779b1 + u64(at[l]) + (w.row(valueRow)[l] & lowBits(8 * size)) * 31;
  });
  return signature;
}

void load(Decoder& d) {
  Qualifiers q = takeQualifiers(d);
  d.take("nc");
  q.order.strong |= d.choose({"ca", "cs", "lu"}) < 0 && d.choose({"cg", "cv"}) >= 0;
  const Type t = d.type();
  const std::vector<int> to = d.dsts();
  const Address from = d.address(q.space);
  d.takeCacheHints();
  withElement(t, [&]<class T>(T) {
    const u32 size = to.size() * sizeof(T);
    if (size != q.elements * t.bytes()) d.unsupported("operand size");
    d.emit([=](Warp& w, u32 mask) {
      Pointers at;
      locate(w, from, mask, size, Use::Load, at);
      for (size_t i = 0; i < to.size(); ++i) {
        u64* out = w.out(to[i]);
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed load extends its sign
        forLanes(mask, [&](int l) { out[l] = readAt<T>(at[l] + i * sizeof(T)); });
      }
      if (q.order.strong) notePoll(w, pollSignature(w, at, mask, to[0], sizeof(T)));
      if (!from.isCallParam && from.space != Space::Const) observe(w, at, mask, size, Use::Load, q.order);
    });
  });
}

void store(Decoder& d) {
  const Qualifiers q = takeQualifiers(d);
  d.choose({"wb", "cg", "cs", "wt"});
  const Type t = d.type();
  const Address to = d.address(q.space);
  const std::vector<int> from = d.srcs(t);
  d.takeCacheHints();
  withElement(t, [&]<class T>(T) {
    const u32 size = from.size() * sizeof(T);
    if (size != q.elements * t.bytes()) d.unsupported("operand size");
    d.emit([=](Warp& w, u32 mask) {
      Pointers at;
      const u32 local = locate(w, to, mask, size, Use::Store, at);
      u32 changed = 0;
      for (size_t i = 0; i < from.size(); ++i) {
        const u64* in = w.row(from[i]);
        if (!w.matrixOps.empty()) checkResultArrived(w, in, std::countr_zero(mask));
        forLanes(mask, [&](int l) {
          const T value = in[l];
          changed |= u32(readAt<T>(at[l] + i * sizeof(T)) != value) << l;
          std::memcpy(at[l] + i * sizeof(T), &value, sizeof value);
        });
      }
      w.launch->epoch += (changed & ~local) != 0;
      if (!to.isCallParam) observe(w, at, mask, size, Use::Store, q.order, changed);
    });
  });
}

enum AtomicOp { Add, Min, Max, And, Or, Xor, Exchange, CompareSwap, Increment, Decrement };

u64 combineFloats(AtomicOp op, Type t, u64 old, u64 b, bool flush) {
  u64 result = 0;
  for (int shift = 0; shift < t.count * t.bits; shift += t.bits) {
    auto value = [&](double x) { return flush ? flushed(x, t.kind) : x; };
    const double x = value(toDouble(old >> shift, t.kind)), y = value(toDouble(b >> shift, t.kind));
    result |= fromDouble(op == Min ? minimum(x, y) : op == Max ? maximum(x, y) : value(x + y), t.kind) << shift;
  }
  return result;
}

[[gnu::always_inline]] inline u64 combine(AtomicOp op, Type t, u64 old, u64 b, bool flush) {
  if (t.isFloat()) return combineFloats(op, t, old, b, flush);
  if (op == Add) return old + b;
  b &= lowBits(t.bits);
  const bool less = t.isSigned() ? signExtend(old, t.bits) < signExtend(b, t.bits) : old < b;
  switch (op) {
    case Min:
      return less ? old : b;
    case Max:
      return less ? b : old;
    case And:
      return old & b;
    case Or:
      return old | b;
    case Xor:
      return old ^ b;
    case Increment:
      return less ? old + 1 : 0;
    case Decrement:
      return old == 0 || old > b ? b : old - 1;
    default:
      return b;
  }
}

void atomic(Decoder& d) {
  Qualifiers q = takeQualifiers(d);
  q.order.strong = true;
  const auto op = AtomicOp(d.require({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"}));
  d.take("noftz");
  const Type t = d.type();
  const bool returns = d.is("atom");
  const std::vector<int> to = returns ? d.dsts() : std::vector<int>{};
  const Address where = d.address(q.space);
  const std::vector<int> b = d.srcs(t), c = op == CompareSwap ? d.srcs(t) : b;
  d.takeCacheHints();
  const u32 size = q.elements * t.bytes(), piece = size / b.size();
  if (size > 16 || piece > 8) d.unsupported("operand size");
  withElement({Type::Bits, u8(8 * piece)}, [&]<class T>(T) {
    d.emit([=](Warp& w, u32 mask) {
      Pointers at;
      locate(w, where, mask, size, Use::Atomic, at);
      const int first = w.launch->random.below(32);  // lanes take their turns in no promised order
      const u32 flushing = t.kind != Type::F32 ? 0 : lanesWhere(mask, [&](int l) {  // global f32 adds flush
        return u64(at[l]) - u64(w.block->shared.data()) >= w.block->shared.size();
      });
      u32 changed = 0;
      auto update = [&](int l, size_t i, bool applies) {
        u8* p = at[l] + i * sizeof(T);
        const T old = readAt<T>(p), value = applies ? combine(op, t, old, w.row(c[i])[l], flushing >> l & 1) : old;
        std::memcpy(p, &value, sizeof value);
        changed |= u32(value != old) << l;
        if (returns) w.out(to[i])[l] = old;  // NOLINT(bugprone-signed-char-misuse): as a load does
      };
      forLanes(std::rotr(mask, first), [&](int turn) {
        const int l = (turn + first) % 32;
        bool applies = true;
        for (size_t i = 0; op == CompareSwap && i < b.size(); ++i)
          applies &= readAt<T>(at[l] + i * sizeof(T)) == T(w.row(b[i])[l]);
        for (size_t i = 0; i < b.size(); ++i) update(l, i, applies);
      });
      if (changed)
        ++w.launch->epoch;
      else if (returns)
        notePoll(w, pollSignature(w, at, mask, to[0], piece));
      observe(w, at, mask, size, Use::Atomic, q.order, changed);
    });
  });
}

}  // namespace

u8* locate(Warp& w, int lane, Space space, u64 address, u64 size, u32 align, Use use) {
  narrow(space, address);
  return spanOf(w, lane, space, address, size, align, use).at(address);
}

u32 locate(Warp& w, const Address& a, u32 mask, u32 size, Use use, Pointers& out) {
  const u64* base = w.row(a.base);
  const u64 offset = a.offset, width = a.width;
  u32 local = 0;
  // Usually every lane falls in the span of the first, so take that span and mark those that do not.
  while (mask) {
    const int first = std::countr_zero(mask);
    const u64 given = (base[first] + offset) & width;
    Space space = a.space;
    u64 address = given;
    narrow(space, address);
    const Span span = spanOf(w, first, space, address, size, size, use);
    const u64 begin = span.begin + (given - address), last = span.size - size, host = u64(span.host);
    if (space == Space::Local) {
      const u64 stride = w.launch->kernel.localBytes;
      forLanes(mask, [&](int l) {
        const u64 x = (base[l] + offset) & width;
        if (x - begin > last || x & (size - 1) || w.stackTop[l] != w.stackTop[first]) return;
        out[l] = reinterpret_cast<u8*>(host + (x - begin) + (l - first) * stride);
        local |= 1u << l;
      });
      mask &= ~local;
      continue;
    }
    u64 outside = 0;
    auto misses = [&](u64 x) { return (x - begin > last) | (x & (size - 1)); };
    mapLanes(mask, [&](int l) {
      const u64 x = (base[l] + offset) & width;
      out[l] = reinterpret_cast<u8*>(host + (x - begin));
      outside |= misses(x);
    });
    if (!outside) break;
    forLanes(mask, [&](int l) { mask ^= u32(!misses((base[l] + offset) & width)) << l; });
  }
  return local;
}

bool decodeAccess(Decoder& d) {
  if (d.is("ld") || d.is("ldu"))
    load(d);
  else if (d.is("st"))
    store(d);
  else if (d.is("atom") || d.is("red"))
    atomic(d);
  else if (d.is("prefetch") || d.is("prefetchu")) {  // hints, which never fault
    d.choose({"L1", "L2", "tensormap"});
    d.address(d.space());
    d.takeCacheHints();
    d.emit([](Warp&, u32) {});
  } else if (d.is("createpolicy")) {
    d.require({"fractional"});
    while (!d.takePrefixed("L2::evict_").empty()) {
    }
    d.type();
    const int to = d.dst();
    if (d.more()) d.next();
    d.emit([=](Warp& w, u32 mask) { forLanes(mask, [&](int l) { w.out(to)[l] = 0; }); });
  } else
    return false;
  return true;
}

}  // namespace ptxsim
