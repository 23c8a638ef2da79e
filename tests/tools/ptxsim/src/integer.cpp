// Integer arithmetic, logic and bit manipulation.
#include <limits>

#include "decode.h"

namespace ptxsim {
namespace {

// Calls f with a value of the C++ type that matches t.
template <class F>
void withInteger(Decoder& d, Type t, F f) {
  if (t.isFloat() || t.bits < 16 || t.bits > 64) d.unsupported("type");
  if (t.bits == 16)
    t.isSigned() ? f(i16{}) : f(u16{});
  else if (t.bits == 32)
    t.isSigned() ? f(i32{}) : f(u32{});
  else
    t.isSigned() ? f(i64{}) : f(u64{});
}

template <class T>
u64 highProduct(T a, T b) {
  if constexpr (sizeof(T) < 8)
    return u64(a) * u64(b) >> 8 * sizeof(T);
  else if constexpr (std::is_signed_v<T>)
    return __int128(a) * b >> 64;
  else
    return (unsigned __int128)a * b >> 64;
}

i64 saturate32(i64 x) { return std::clamp<i64>(x, INT32_MIN, INT32_MAX); }

void expectWidth(Decoder& d, Type t, int bits) {
  if (t.bits != bits) d.unsupported("type");
}

// add.cc, addc, sub.cc, subc, mad.cc and madc. As in ptxas, a - b is a + ~b + 1, so a borrow clears the flag.
void carryChain(Decoder& d, Type t, bool carryIn, bool carryOut) {
  const bool multiplies = d.is("mad") || d.is("madc"), subtracts = d.is("sub") || d.is("subc");
  const bool high = multiplies && d.require({"lo", "hi"});
  const int to = d.dst(), a = d.src(), b = multiplies ? d.src() : d.constant(1), c = d.src();
  withInteger(d, t, [&]<class T>(T) {
    d.emit([=](Warp& w, u32 mask) {
      using U = std::make_unsigned_t<T>;
      u32 carries = 0;
      forLanes(mask, [&](int l) {
        const T x = w.row(a)[l], y = w.row(b)[l];
        const unsigned __int128 left = U(high ? highProduct(x, y) : u64(x) * u64(y));
        const U right = subtracts ? ~w.row(c)[l] : w.row(c)[l];
        const auto result = left + right + (carryIn ? w.preds[kCarryPred] >> l & 1 : subtracts);
        w.out(to)[l] = U(result);
        carries |= u32(result >> 8 * sizeof(T) & 1) << l;
      });
      if (carryOut) w.set(kCarryPred, mask, carries);
    });
  });
}

void multiply(Decoder& d, Type t) {
  enum { Low, High, Wide };
  const int part = d.require({"lo", "hi", "wide"});
  if (d.is("mul") && part == Low) return d.map<u64, u64>([](u64 a, u64 b) { return a * b; });
  if (d.is("mad") && part == Low) return d.map<u64, u64, u64>([](u64 a, u64 b, u64 c) { return a * b + c; });
  if (d.is("mad") && part == High && d.take("sat"))
    return d.map<i32, i32, i32>([](i64 a, i64 b, i64 c) { return saturate32((a * b >> 32) + c); });
  withInteger(d, t, [&]<class T>(T) {
    if (d.is("mul") && part == Wide)
      d.map<T, T>([](T a, T b) { return u64(a) * u64(b); });
    else if (d.is("mul"))
      d.map<T, T>([](T a, T b) { return highProduct(a, b); });
    else
      d.map<T, T, u64>([=](T a, T b, u64 c) { return (part == Wide ? u64(a) * u64(b) : highProduct(a, b)) + c; });
  });
}

void logic(Decoder& d, Type t) {
  if (t.kind != Type::Pred) {
    if (d.is("and"))
      d.map<u64, u64>([](u64 a, u64 b) { return a & b; });
    else if (d.is("or"))
      d.map<u64, u64>([](u64 a, u64 b) { return a | b; });
    else if (d.is("xor"))
      d.map<u64, u64>([](u64 a, u64 b) { return a ^ b; });
    else
      d.map<u64>([](u64 a) { return ~a; });
    return;
  }
  const bool isAnd = d.is("and"), isOr = d.is("or");
  const int to = d.dstPred();
  const Pred a = d.srcPred(), b = d.is("not") ? Pred{} : d.srcPred();
  d.emit([=](Warp& w, u32 mask) {
    const u32 x = w.get(a), y = w.get(b);
    w.set(to, mask, isAnd ? x & y : isOr ? x | y : x ^ y);
  });
}

void lookupLogic(Decoder& d) {
  d.map<u32, u32, u32, u32>([](u32 a, u32 b, u32 c, u32 table) {
    u32 r = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) r |= -(table >> i & 1) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    return r;
  });
}

void permute(Decoder& d) {
  // The named modes are fixed selectors, chosen by the low two bits of c.
  static constexpr u16 selectors[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                         {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                         {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
  const int mode = d.choose({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  d.map<u32, u32, u32>([=](u32 a, u32 b, u32 c) {
    if (mode >= 0) c = selectors[mode][c & 3];
    u32 r = 0;
    for (int i = 0; i < 4; ++i, c >>= 4) {
      const u8 byte = (u64(b) << 32 | a) >> 8 * (c & 7);
      r |= u32(c & 8 ? u8(-(byte >> 7)) : byte) << 8 * i;
    }
    return r;
  });
}

void dotProduct(Decoder& d, Type first) {
  const Type second = d.type();
  const int terms = d.is("dp4a") ? 4 : 2, skip = terms == 2 && d.require({"lo", "hi"}) ? 16 : 0;
  d.map<u32, u32, u32>([=](u32 a, u32 b, u32 c) {
    auto part = [](u32 x, int bits, Type t) { return t.isSigned() ? signExtend(x, bits) : x & lowBits(bits); };
    for (int i = 0; i < terms; ++i)
      c += part(a >> 32 / terms * i, 32 / terms, first) * part(b >> (skip + 8 * i), 8, second);
    return c;
  });
}

// add, min and max on two 16-bit halves.
void halves(Decoder& d, Type t) {
  if (!d.is("add") && !d.is("min") && !d.is("max")) d.unsupported("type");
  const bool adds = d.is("add"), isMax = d.is("max");
  d.map<u32, u32>([=, floor = d.take("relu") ? 0 : INT32_MIN](u32 a, u32 b) {
    auto one = [=](u16 p, u16 q) -> u32 {
      const i32 x = t.isSigned() ? i16(p) : p, y = t.isSigned() ? i16(q) : q;
      return u16(adds ? x + y : std::max(floor, isMax ? std::max(x, y) : std::min(x, y)));
    };
    return one(a >> 16, b >> 16) << 16 | one(a, b);
  });
}

u32 nthSetBit(u32 mask, u32 base, i32 offset) {
  if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
  for (u32 left = offset < 0 ? -u32(offset) : offset; base < 32; base += offset > 0 ? 1 : -1)
    if (mask >> base & 1 && !--left) return base;
  return ~0u;
}

// Operations whose result depends on the width or the sign.
template <class T>
void typed(Decoder& d) {
  using U = std::make_unsigned_t<T>;
  constexpr u32 bits = 8 * sizeof(T);
  constexpr bool isSigned = std::is_signed_v<T>;
  if (d.is("shr"))
    d.map<T, u32>([](T a, u32 n) { return isSigned ? a >> std::min(n, bits - 1) : n < bits ? a >> n : 0; });
  else if (d.is("div"))
    d.map<T, T>([](T a, T b) { return !b ? T(-1) : isSigned && b == T(-1) ? T(-U(a)) : T(a / b); });
  else if (d.is("rem"))
    d.map<T, T>([](T a, T b) { return !b ? T(-1) : isSigned && b == T(-1) ? T(0) : T(a % b); });
  else if (d.is("abs"))
    d.map<T>([](T a) { return a < 0 ? U(-U(a)) : U(a); });
  else if (d.is("min") || d.is("max")) {
    const T floor = d.take("relu") ? 0 : std::numeric_limits<T>::min();
    if (d.is("min"))
      d.map<T, T>([=](T a, T b) { return std::max(floor, std::min(a, b)); });
    else
      d.map<T, T>([=](T a, T b) { return std::max(floor, std::max(a, b)); });
  } else if (d.is("sad"))
    d.map<T, T, u64>([](T a, T b, u64 c) { return c + (a < b ? u64(b) - a : u64(a) - b); });
  else if (d.is("popc"))
    d.map<U>([](U a) { return std::popcount(a); });
  else if (d.is("clz"))
    d.map<U>([](U a) { return std::countl_zero(a); });
  else if (d.is("cnot"))
    d.map<U>([](U a) { return a == 0; });
  else if (d.is("brev"))
    d.map<u64>([](u64 a) {
      a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
      a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
      a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
      return __builtin_bswap64(a) >> (64 - bits);
    });
  else if (d.is("bfind"))
    d.map<T>([asShift = d.take("shiftamt")](T a) {
      const u32 zeros = std::countl_zero(U(a < 0 ? ~a : a));
      return zeros == bits ? ~0u : asShift ? zeros : bits - 1 - zeros;
    });
  else if (d.is("bfe"))
    d.map<T, u8, u8>([](T a, u32 at, u32 length) -> u64 {
      if (!length) return 0;
      if (at >= bits) return a < 0 ? -1 : 0;
      length = std::min(length, bits - at);
      return isSigned ? signExtend(a >> at, length) : a >> at & lowBits(length);
    });
  else if (d.is("bfi"))
    d.map<u64, u64, u8, u8>([](u64 a, u64 b, u32 at, u32 length) {
      return at >= bits ? b : (b & ~(lowBits(length) << at)) | (a & lowBits(length)) << at;
    });
  else if (d.is("szext"))
    d.map<T, u32>([wraps = d.require({"clamp", "wrap"})](T a, u32 n) -> u64 {
      n = wraps ? n & 31 : std::min(n, 32u);
      return !n ? 0 : isSigned ? signExtend(a, n) : a & lowBits(n);
    });
  else if (d.is("mul24") || d.is("mad24")) {
    auto product = [shift = 16 * d.require({"lo", "hi"})](u32 a, u32 b) {
      return (isSigned ? signExtend(a, 24) * signExtend(b, 24) : i64(a & 0xffffff) * (b & 0xffffff)) >> shift;
    };
    if (d.is("mul24"))
      d.map<u32, u32>(product);
    else
      d.map<u32, u32, u32>([=](u32 a, u32 b, u32 c) { return product(a, b) + c; });
  } else
    d.unsupported();
}

}  // namespace

bool decodeInteger(Decoder& d) {
  static constexpr Text opcodes[] = {"add",  "sub",  "mul",   "mad",  "addc", "subc", "madc", "mul24", "mad24", "sad",
                                     "div",  "rem",  "abs",   "neg",  "min",  "max",  "and",  "or",    "xor",   "not",
                                     "cnot", "lop3", "shl",   "shr",  "shf",  "popc", "clz",  "bfind", "fns",   "brev",
                                     "bfe",  "bfi",  "szext", "bmsk", "prmt", "dp4a", "dp2a"};
  if (std::none_of(std::begin(opcodes), std::end(opcodes), [&](Text name) { return d.is(name); })) return false;
  const Type t = d.type();
  const bool carryIn = d.is("addc") || d.is("subc") || d.is("madc"), carryOut = d.take("cc");
  if (t.count == 2)
    halves(d, t);
  else if (carryIn || carryOut)
    carryChain(d, t, carryIn, carryOut);
  else if ((d.is("add") || d.is("sub")) && d.take("sat")) {
    expectWidth(d, t, 32);
    d.map<i32, i32>([sign = d.is("add") ? 1 : -1](i64 a, i64 b) { return saturate32(a + sign * b); });
  } else if (d.is("add"))
    d.map<u64, u64>([](u64 a, u64 b) { return a + b; });
  else if (d.is("sub"))
    d.map<u64, u64>([](u64 a, u64 b) { return a - b; });
  else if (d.is("neg"))
    d.map<u64>([](u64 a) { return -a; });
  else if (d.is("mul") || d.is("mad"))
    multiply(d, t);
  else if (d.is("and") || d.is("or") || d.is("xor") || d.is("not"))
    logic(d, t);
  else if (d.is("lop3"))
    lookupLogic(d);
  else if (d.is("shl"))
    d.map<u64, u32>([](u64 a, u64 n) { return n < 64 ? a << n : 0; });
  else if (d.is("shf")) {
    const bool right = d.require({"l", "r"}), wraps = d.require({"clamp", "wrap"});
    d.map<u32, u32, u32>([=](u64 low, u64 high, u32 n) {
      n = wraps ? n & 31 : std::min(n, 32u);
      return (high << 32 | low) >> (right ? n : 32 - n);
    });
  } else if (d.is("bmsk"))
    d.map<u32, u32>([wraps = d.require({"clamp", "wrap"})](u32 at, u32 n) {
      return wraps ? lowBits(n & 31) << (at & 31) : lowBits(n) << std::min(at, 32u);
    });
  else if (d.is("fns"))
    d.map<u32, u32, i32>([](u32 mask, u32 base, i32 offset) { return nthSetBit(mask, base, offset); });
  else if (d.is("prmt"))
    permute(d);
  else if (d.is("dp4a") || d.is("dp2a"))
    dotProduct(d, t);
  else
    withInteger(d, t, [&]<class T>(T) { typed<T>(d); });
  return true;
}

}  // namespace ptxsim
