// Moves, comparisons, selection and address-space conversion.
#include "decode.h"
#include "formats.h"

namespace ptxsim {
namespace {

void copyRow(Decoder& d, int to, int from) {
  d.emit([=](Warp& w, u32 mask) {
    u64* out = w.out(to);
    const u64* in = w.row(from);
    mapLanes(mask, [&](int l) { out[l] = in[l]; });
  });
}

void move(Decoder& d) {
  const Type t = d.type();
  if (t.kind == Type::Pred) {
    const int to = d.dstPred();
    d.emit([to, from = d.srcPred()](Warp& w, u32 mask) { w.set(to, mask, w.get(from)); });
    return;
  }
  const std::vector<int> to = d.dsts(), from = d.srcs(t);
  if (to.size() == from.size()) {
    for (size_t i = 0; i < to.size(); ++i) copyRow(d, to[i], from[i]);
    if (t.bits == 32) d.moves.emplace_back(to[0], from[0]);
    return;
  }
  const u32 toWidth = t.bits / to.size(), fromWidth = t.bits / from.size();
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      unsigned __int128 all = 0;
      for (size_t i = from.size(); i--;) all = all << fromWidth | (w.row(from[i])[l] & lowBits(fromWidth));
      for (size_t i = 0; i < to.size(); ++i, all >>= toWidth) w.out(to[i])[l] = u64(all) & lowBits(toWidth);
    });
  });
}

// Gives the lanes for which a comparison of two rows holds.
using Comparison = std::function<u32(const u64*, const u64*)>;
enum : u32 { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <class Read>
Comparison comparison(u32 accepted, Read read) {
  return [=](const u64* a, const u64* b) {
    u32 less = 0, equal = 0, greater = 0;
    for (int l = 0; l < 32; ++l) {
      const auto x = read(a[l]), y = read(b[l]);
      less |= -u32(x < y) & kLaneBit[l];
      equal |= -u32(x == y) & kLaneBit[l];
      greater |= -u32(x > y) & kLaneBit[l];
    }
    return (accepted & Less ? less : 0) | (accepted & Equal ? equal : 0) | (accepted & Greater ? greater : 0) |
           (accepted & Unordered ? ~(less | equal | greater) : 0);
  };
}

Comparison comparisonOf(Type t, u32 accepted, bool ftz, int shift) {
  if (t.kind == Type::F32 && !ftz) return comparison(accepted, [](u64 x) { return fromBits<float>(x); });
  if (t.kind == Type::F64) return comparison(accepted, [](u64 x) { return fromBits<double>(x); });
  if (t.isFloat())
    return comparison(accepted, [=](u64 x) {
      const double v = toDouble(x >> shift, t.kind);
      return ftz ? flushed(v, t.kind) : v;
    });
  const u64 bias = t.isSigned() ? 0 : u64{1} << 63;
  if (t.bits == 64) return comparison(accepted, [=](u64 x) { return i64(x ^ bias); });
  return comparison(accepted, [up = 32 - t.bits, bias = u32(bias >> 32)](u64 x) { return i32(u32(x) << up ^ bias); });
}

void compare(Decoder& d) {
  // In the order of the sets of outcomes they accept, from 1 up.
  int accepted =
      1 + d.choose({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (!accepted) accepted = std::array{1, 3, 4, 6}[d.require({"lo", "ls", "hi", "hs"})];
  const int join = d.choose({"and", "or", "xor"});
  const bool ftz = d.take("ftz"), toPreds = d.is("setp");
  const Type result = toPreds ? Type{} : d.type(), t = d.type();
  const Operand& target = d.next();
  const int a = d.src(t), b = d.src(t);
  const Pred c = join < 0 ? Pred{} : d.srcPred();
  const Comparison first = comparisonOf(t, accepted, ftz, 0);
  const Comparison second = t.count == 2 ? comparisonOf(t, accepted, ftz, 16) : nullptr;
  auto evaluate = [=](Warp& w) {
    auto joined = [&, other = w.get(c)](u32 x) { return join <= 0 ? x & other : join == 1 ? x | other : x ^ other; };
    const u32 holds = first(w.row(a), w.row(b));
    return std::pair{joined(holds), joined(second ? second(w.row(a), w.row(b)) : ~holds)};
  };
  if (toPreds) {
    const bool two = target.kind == Operand::Pair;
    const int p = d.dstPred(two ? target.items[0] : target), q = two ? d.dstPred(target.items[1]) : kSinkPred;
    d.emit([=](Warp& w, u32 mask) {
      const auto [x, y] = evaluate(w);
      w.set(p, mask, x);
      w.set(q, mask, y);
    });
    return;
  }
  const u64 yes = result.isFloat() ? fromDouble(1, result.kind) : lowBits(result.bits / t.count);
  d.emit([=, to = d.dst(target)](Warp& w, u32 mask) {
    const auto [x, y] = evaluate(w);
    forLanes(mask, [&, x = x, y = y](int l) {
      w.out(to)[l] = (x >> l & 1) * yes | (t.count == 2 && y >> l & 1) * yes << 16;
    });
  });
}

void select(Decoder& d) {
  const Type t = d.type();
  const int to = d.dst(), a = d.src(t), b = d.src(t);
  auto blend = [=](Warp& w, u32 mask, u64 chosen) {
    u64* out = w.out(to);
    const u64 *x = w.row(a), *y = w.row(b);
    mapLanes(mask, [&](int l) { out[l] = y[l] ^ ((x[l] ^ y[l]) & -u64((chosen & kLaneBit[l]) != 0)); });
  };
  if (d.is("selp")) {
    d.emit([=, p = d.srcPred()](Warp& w, u32 mask) { blend(w, mask, w.get(p)); });
    return;
  }
  const Type tested = d.type();
  const Comparison nonNegative = comparisonOf(tested, Equal | Greater, d.take("ftz"), 0);
  const int c = d.src(tested), zero = d.constant(0);
  d.emit([=](Warp& w, u32 mask) { blend(w, mask, nonNegative(w.row(c), w.row(zero))); });
}

// Where a space starts among generic addresses.
u64 windowOf(Decoder& d, Space space) {
  if (space == Space::Generic) d.unsupported("state space");
  return space == Space::Shared  ? windowBase(Window::Shared)
         : space == Space::Local ? windowBase(Window::Local)
         : space == Space::Param ? windowBase(Window::Param)
                                 : 0;
}

void testSpace(Decoder& d) {
  const Space space = d.space();
  if (space == Space::Const) d.unsupported("state space");
  const bool global = space == Space::Global;  // all but the shared and local windows
  const u64 base = windowOf(d, global ? Space::Shared : space), size = kWindowSize * (1 + global);
  const int to = d.dstPred(), from = d.src();
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) { w.set(to, 1u << l, -u32((w.row(from)[l] - base < size) != global)); });
  });
}

}  // namespace

bool decodeMove(Decoder& d) {
  if (d.is("mov"))
    move(d);
  else if (d.is("setp") || d.is("set"))
    compare(d);
  else if (d.is("selp") || d.is("slct"))
    select(d);
  else if (d.is("isspacep"))
    testSpace(d);
  else if (d.is("cvta")) {
    d.require({"u64"});
    const u64 base = windowOf(d, d.space());
    d.map<u64>([offset = d.take("to") ? -base : base](u64 x) { return x + offset; });
  } else if (d.is("mapa")) {  // the only block of a cluster is this one
    d.space(), d.type();
    d.map<u64, u32>([](u64 address, u32 rank) { return rank ? 0 : address; });
  } else
    return false;
  return true;
}

}  // namespace ptxsim
