// Floating-point arithmetic, and cvt.
#include <cfenv>

#include "decode.h"
#include "formats.h"

namespace ptxsim {
namespace {

Round takeRounding(Decoder& d) { return Round(std::max(0, d.choose({"rn", "rz", "rm", "rp", "rna"}))); }

// Makes the instruction just emitted run under a directed rounding mode.
void roundLast(Decoder& d, Round mode) {
  if (mode == Round::Nearest) return;
  Action& run = d.kernel.code.back().run;
  run = [inner = run, how = mode == Round::Zero   ? FE_TOWARDZERO
                            : mode == Round::Down ? FE_DOWNWARD
                                                  : FE_UPWARD](Warp& w, u32 mask) {
    std::fesetround(how);
    inner(w, mask);
    std::fesetround(FE_TONEAREST);
  };
}

void countFmas(Decoder& d, int elements) {
  if (!options().stats) return;
  Action& run = d.kernel.code.back().run;
  run = [inner = run, elements](Warp& w, u32 mask) {
    w.launch->stats->fmaFlops += 2 * elements * std::popcount(mask);
    inner(w, mask);
  };
}

// The treatment of inputs and results that modifiers ask for.
struct Finish {
  bool ftz, saturate, relu;
  explicit Finish(Decoder& d) : ftz(d.take("ftz")), saturate(d.take("sat")), relu(d.take("relu")) {}
  double in(double x, Type::Kind kind) const { return ftz ? flushed(x, kind) : x; }
  u64 out(double x, Type::Kind kind, Round mode = Round::Nearest, bool finite = false) const {
    if (saturate) x = x > 0 ? std::min(x, 1.0) : 0;
    if (relu && x <= 0) x = 0;
    const u64 bits = fromDouble(x, kind, mode, finite);
    return ftz ? fromDouble(flushed(toDouble(bits, kind), kind), kind) : bits;
  }
};

// An operation on any format, packed or not, worked out in double and rounded once.
void elementwise(Decoder& d, Type t, Finish finish, int arity, std::function<double(double, double, double)> f) {
  const int to = d.dst();
  std::array<int, 3> from;
  for (int i = 0; i < 3; ++i) from[i] = i < arity ? d.src(t) : d.constant(0);
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      u64 result = 0;
      for (int shift = 0; shift < t.count * t.bits; shift += t.bits) {
        auto in = [&](int i) {
          return i < arity ? finish.in(toDouble(w.row(from[i])[l] >> shift, t.kind), t.kind) : 0;
        };
        result |= finish.out(f(in(0), in(1), in(2)), t.kind) << shift;
      }
      w.out(to)[l] = result;
    });
  });
}

// An IEEE operation in the host's own arithmetic.
template <class T, class... Source, class F>
void native(Decoder& d, Finish finish, F f) {
  constexpr Type::Kind kind = typeOf<T>().kind;
  if (finish.ftz || finish.saturate)
    d.map<Source...>([=](Source... x) { return finish.out(f(T(finish.in(x, kind))...), kind); });
  else if constexpr (kind == Type::F32)
    d.map<Source...>([=](Source... x) {
      const float r = f(x...);
      return r != r ? 0x7fffffffu : std::bit_cast<u32>(r);
    });
  else
    d.map<Source...>(f);
}

template <class T>
bool rounded(Decoder& d, Finish finish) {
  if (d.is("add"))
    native<T, T, T>(d, finish, [](T a, T b) { return a + b; });
  else if (d.is("sub"))
    native<T, T, T>(d, finish, [](T a, T b) { return a - b; });
  else if (d.is("mul"))
    native<T, T, T>(d, finish, [](T a, T b) { return a * b; });
  else if (d.is("fma") || d.is("mad"))
    native<T, T, T, T>(d, finish, [](T a, T b, T c) { return std::fma(a, b, c); });
  else if (d.is("div"))
    d.take("full"), native<T, T, T>(d, finish, [](T a, T b) { return a / b; });
  else if (d.is("rcp"))
    native<T, T>(d, finish, [](T a) { return 1 / a; });
  else if (d.is("sqrt"))
    native<T, T>(d, finish, [](T a) { return std::sqrt(a); });
  else
    return false;
  roundLast(d, takeRounding(d));
  return true;
}

bool roundedPacked(Decoder& d, Type t, Finish finish) {
  d.take("rn");
  if (d.is("add"))
    elementwise(d, t, finish, 2, [](double a, double b, double) { return sumToOdd(a, b); });
  else if (d.is("sub"))
    elementwise(d, t, finish, 2, [](double a, double b, double) { return sumToOdd(a, -b); });
  else if (d.is("mul"))
    elementwise(d, t, finish, 2, [](double a, double b, double) { return a * b; });
  else if (d.is("fma"))
    elementwise(d, t, finish, 3, [](double a, double b, double c) { return sumToOdd(a * b, c); });
  else
    return false;
  return true;
}

// The approximate instructions give the correctly rounded value, which is within their bounds.
bool approximate(Decoder& d, Type t, Finish finish) {
  if (d.is("div")) {
    elementwise(d, t, finish, 2, [](double a, double b, double) { return a * flushed(float(1 / b), Type::F32); });
    return true;
  }
  double (*f)(double);
  if (d.is("rcp"))
    f = [](double x) { return 1 / x; };
  else if (d.is("sqrt"))
    f = [](double x) { return std::sqrt(x); };
  else if (d.is("rsqrt"))
    f = [](double x) { return 1 / std::sqrt(x); };
  else if (d.is("sin"))
    f = [](double x) { return std::sin(x); };
  else if (d.is("cos"))
    f = [](double x) { return std::cos(x); };
  else if (d.is("lg2"))
    f = [](double x) { return std::log2(x); };
  else if (d.is("ex2"))
    f = [](double x) { return std::exp2(x); };
  else if (d.is("tanh"))
    f = [](double x) { return std::tanh(x); };
  else
    return false;
  if (t.kind == Type::F64 && finish.ftz) {  // these see, and give, only the upper word
    d.map<double>([=](double x) {
      if (x == x) x = f(flushed(fromBits<double>(toBits(x) & ~lowBits(32)), Type::F64));
      return (x != x ? lowBits(63) : toBits(flushed(x, Type::F64))) & ~lowBits(32);
    });
  } else
    elementwise(d, t, finish, 1, [=](double x, double, double) { return f(x); });
  return true;
}

void minMax(Decoder& d, Type t, Finish finish) {
  const bool isMax = d.is("max"), keepNan = d.take("NaN"), xorSign = d.take("xorsign") && d.take("abs");
  if (t.kind == Type::F32 && !xorSign && d.remaining() == 4)  // PTX 8.8's three sources
    return elementwise(d, t, finish, 3, [=](double a, double b, double c) {
      if (keepNan && (a != a || b != b || c != c)) return a + b + c;
      return isMax ? maximum(maximum(a, b), c) : minimum(minimum(a, b), c);
    });
  if (t.kind == Type::F32 && !keepNan && !xorSign && !finish.ftz)
    return native<float, float, float>(d, finish,
                                       [=](float a, float b) { return isMax ? maximum(a, b) : minimum(a, b); });
  elementwise(d, t, finish, 2, [=](double a, double b, double) {
    if (keepNan && (a != a || b != b)) return a + b;
    const bool negative = std::signbit(a) != std::signbit(b);
    if (xorSign) a = std::fabs(a), b = std::fabs(b);
    const double r = isMax ? maximum(a, b) : minimum(a, b);
    return xorSign && negative ? -r : r;
  });
}

void classify(Decoder& d, Type t) {
  const int test = d.require({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const int to = d.dstPred(), from = d.src(t);
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      const double x = toDouble(w.row(from)[l], t.kind);
      const bool subnormal = std::isfinite(x) && flushed(x, t.kind) != x;  // zero counts as normal
      const bool answers[] = {std::isfinite(x), std::isinf(x), x == x, x != x, std::isfinite(x) && !subnormal,
                              subnormal};
      w.set(to, 1u << l, -u32(answers[test]));
    });
  });
}

// ---- cvt

__int128 integerOf(u64 x, Type t) {
  return t.isSigned() ? __int128(signExtend(x, t.bits)) : __int128(x & lowBits(t.bits));
}
__int128 lowestOf(Type t) { return t.isSigned() ? -(__int128(1) << (t.bits - 1)) : 0; }
__int128 highestOf(Type t) { return lowBits(t.bits - t.isSigned()); }

double roundToWhole(double x, int mode) {
  return mode == 0 ? std::nearbyint(x) : mode == 1 ? std::trunc(x) : mode == 2 ? std::floor(x) : std::ceil(x);
}

void convertInteger(Decoder& d, Type to, Type from) {
  if (d.take("sat"))
    return d.map<u64>([=](u64 x) { return u64(std::clamp(integerOf(x, from), lowestOf(to), highestOf(to))); });
  // Extend by the source's sign, then by the destination's, whose register may be wider than its type.
  auto extender = [](Type t) {
    return [keep = lowBits(t.bits), sign = u64(t.isSigned()) << (t.bits - 1)](u64 x) {
      return ((x & keep) ^ sign) - sign;
    };
  };
  d.map<u64>([first = extender(from), second = extender(to)](u64 x) { return second(first(x)); });
}

void convertPack(Decoder& d) {
  d.require({"sat"});
  const Type to = d.type();
  d.require({"s32"});
  auto pair = [=](i32 a, i32 b) {
    auto narrow = [=](i32 x) { return u64(std::clamp<__int128>(x, lowestOf(to), highestOf(to))) & lowBits(to.bits); };
    return narrow(a) << to.bits | narrow(b);
  };
  if (d.take("b32"))
    d.map<i32, i32, u64>([=](i32 a, i32 b, u64 c) { return c << 2 * to.bits | pair(a, b); });
  else
    d.map<i32, i32>(pair);
}

void convert(Decoder& d) {
  if (d.take("pack")) return convertPack(d);
  const Type to = d.type(), from = d.type();
  if (!to.isFloat() && !from.isFloat()) return convertInteger(d, to, from);
  Finish finish(d);
  const bool flushInput = finish.ftz && from.kind == Type::F32;
  finish.ftz &= to.kind == Type::F32;
  const int whole = d.choose({"rni", "rzi", "rmi", "rpi"});
  const Round mode = takeRounding(d);
  const bool finite = d.take("satfinite");
  const bool plain = !flushInput && !finish.ftz && !finish.saturate;
  auto input = [=](u64 bits) {
    const double x = flushInput ? flushed(toDouble(bits, from.kind), from.kind) : toDouble(bits, from.kind);
    return whole < 0 ? x : roundToWhole(x, whole);
  };
  auto mapOne = [&](auto f) {  // a literal source must be read as the source type
    if (from.kind == Type::F32)
      d.map<float>([=](float x) { return f(toBits(x)); });
    else
      d.map<u64>(f);
  };

  if (!to.isFloat()) {
    const u64 ofNan = from.kind == Type::F64 || to.bits == 64 ? u64(integerOf(u64{1} << (to.bits - 1), to)) : 0;
    const double low = lowestOf(to), high = std::ldexp(1.0, to.bits - to.isSigned());
    mapOne([=](u64 bits) {
      const double x = input(bits);
      return x != x      ? ofNan
             : x <= low  ? u64(lowestOf(to))
             : x >= high ? u64(highestOf(to))
             : x < 0     ? u64(i64(x))
                         : u64(x);
    });
  } else if (plain && to.kind == Type::F32 && from.kind == Type::F64) {
    d.map<double>([](double x) { return float(x); });
    roundLast(d, mode);
  } else if (plain && to.kind == Type::F64 && from.kind == Type::F32) {
    d.map<float>([](float x) { return double(x); });
  } else if (!from.isFloat()) {
    d.map<u64>([=](u64 bits) {
      const __int128 n = integerOf(bits, from);
      const double high = double(i64(n >> 32)) * 0x1p32, low = u32(n);  // both exact
      return n == 0 ? 0 : finish.out(to.kind == Type::F64 ? high + low : sumToOdd(high, low), to.kind, mode);
    });
    if (to.kind == Type::F64) roundLast(d, mode);
  } else {
    auto one = [=](u64 bits) { return finish.out(input(bits), to.kind, mode, finite); };
    if (to.count == 1)
      mapOne(one);
    else if (from.count == 2)
      d.map<u64>([=](u64 x) { return one(x >> from.bits) << to.bits | one(x); });
    else
      d.map<float, float>([=](float a, float b) { return one(toBits(a)) << to.bits | one(toBits(b)); });
  }
}

}  // namespace

bool decodeFloat(Decoder& d) {
  if (d.is("cvt")) return convert(d), true;
  const Type t = d.type();
  const Finish finish(d);
  const u64 signs = (t.count == 2 ? u64{0x10001} : 1) << (t.bits - 1);
  auto bitwise = [&](u64 keep, u64 flip) {
    if (t.kind == Type::F32)
      d.map<float>([=](float x) { return (toBits(x) & keep) ^ flip; });
    else
      d.map<u64>([=](u64 x) { return (x & keep) ^ flip; });
  };
  if (d.take("approx")) return approximate(d, t, finish);
  if (d.is("min") || d.is("max"))
    minMax(d, t, finish);
  else if (d.is("abs") && finish.ftz)
    elementwise(d, t, finish, 1, [](double x, double, double) { return std::fabs(x); });
  else if (d.is("neg") && finish.ftz)
    elementwise(d, t, finish, 1, [](double x, double, double) { return -x; });
  else if (d.is("abs"))
    bitwise(~signs, 0);
  else if (d.is("neg"))
    bitwise(~u64{}, signs);
  else if (d.is("copysign") && t.kind == Type::F32)
    d.map<float, float>([](float a, float b) { return std::copysign(b, a); });
  else if (d.is("copysign"))
    d.map<double, double>([](double a, double b) { return std::copysign(b, a); });
  else if (d.is("testp"))
    classify(d, t);
  else if (!(t.kind == Type::F32 && t.count == 1 ? rounded<float>(d, finish)
             : t.kind == Type::F64               ? rounded<double>(d, finish)
                                                 : roundedPacked(d, t, finish)))
    return false;
  if (d.is("fma") || d.is("mad")) countFmas(d, t.count);
  return true;
}

}  // namespace ptxsim
