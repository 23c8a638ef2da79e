// Tensor-core instructions: mma, wgmma, and the matrix loads, stores and moves.
#include <cstdio>
#include <utility>

#include "decode.h"
#include "formats.h"
#include "observe.h"
#include "tensormap.h"

namespace ptxsim {
namespace {

using Rows = std::vector<int>;
constexpr int kMaxK = 32, kMaxN = 256;
// Operands as doubles: A by row then k, B by k then column.
using TileA = double[16][kMaxK];
template <int N>
using TileB = double[kMaxK][N];

struct Shape {
  int m, n, k;
};
Shape takeShape(Decoder& d) {
  const std::string text(d.takePrefixed("m"));
  Shape s;
  if (std::sscanf(text.c_str(), "m%dn%dk%d", &s.m, &s.n, &s.k) != 3 || s.k > kMaxK || s.n > kMaxN)
    d.unsupported("shape ." + text);
  return s;
}

// Calls f with a function that reads an element of the type from the low bits of a word.
template <class F>
void withReader(Type t, F f) {
  switch (t.kind) {
    case Type::BF16:
      return f([](u64 x) { return toDouble(x, Type::BF16); });
    case Type::F16:
      return f([](u64 x) { return toDouble(x, Type::F16); });
    case Type::F32:
      return f([](u64 x) { return toDouble(x, Type::F32); });
    case Type::Signed:
      return f([=](u64 x) { return double(signExtend(x, t.bits)); });
    case Type::Unsigned:
      return f([=](u64 x) { return double(x & lowBits(t.bits)); });
    default:
      return f([=](u64 x) { return toDouble(x, t.kind); });
  }
}

int perRegister(Type t) { return std::max(1, 32 / t.bits); }

// In every fragment, lane / 4 picks the row of A or column of B, and lane % 4 a run of k.
// Successive registers step through `halves` groups of 8 rows, then further along k.
template <class Put>
void readFragment(const Warp& w, const Rows& rows, Type t, int halves, Put put) {
  const int run = perRegister(t);
  withReader(t, [&](auto read) {
    for (int r = 0; r < int(rows.size()); ++r) {
      const u64* in = w.row(rows[r]);
      const int outer = r % halves * 8, k = r / halves * 4 * run;
      for (int l = 0; l < 32; ++l)
        for (int e = 0; e < run; ++e) put(outer + l / 4, k + l % 4 * run + e, read(in[l] >> e * t.bits));
    }
  });
}

// Where a lane's i-th accumulator lies.
int rowOf(int lane, int i) { return lane / 4 + (i & 2) * 4; }
int columnOf(int lane, int i) { return i / 4 * 8 + lane % 4 * 2 + (i & 1); }

template <int N>
void readAccumulators(const Warp& w, const Rows& rows, Type t, double (&c)[16][N]) {
  const int run = perRegister(t);
  withReader(t, [&](auto read) {
    for (int r = 0; r < int(rows.size()); ++r) {
      const u64* in = w.row(rows[r]);
      for (int i = r * run; i < (r + 1) * run; ++i)
        for (int l = 0; l < 32; ++l) c[rowOf(l, i)][columnOf(l, i)] = read(in[l] >> (i - r * run) * t.bits);
    }
  });
}

// Tensor cores truncate an f32 sum, so this does too; the products themselves are exact.
u32 truncatedToFloat(double x) {
  const float nearest = x;
  return x != x ? 0x7fffffff
                : std::bit_cast<u32>(nearest) - (std::fabs(double(nearest)) > std::fabs(x) && std::isfinite(nearest));
}

template <int N>
void writeAccumulators(Warp& w, const Rows& rows, Type t, bool saturate, const double (&c)[16][N]) {
  for (int r = 0; r < int(rows.size()); ++r) {
    u64* out = w.out(rows[r]);
    auto each = [&](auto encode) {
      for (int l = 0; l < 32; ++l) out[l] = encode([&](int i) { return c[rowOf(l, i)][columnOf(l, i)]; });
    };
    if (t.kind == Type::F32)
      each([&](auto at) { return truncatedToFloat(at(r)); });
    else if (t.kind == Type::F64)
      each([&](auto at) { return toBits(at(r)); });
    else if (t.kind == Type::F16)
      each([&](auto at) { return fromDouble(at(2 * r), t.kind) | fromDouble(at(2 * r + 1), t.kind) << 16; });
    else
      each([&](auto at) { return u32(i64(saturate ? std::clamp<double>(at(r), INT32_MIN, INT32_MAX) : at(r))); });
  }
}

template <int N>
void multiplyAdd(Shape s, const TileA& a, const TileB<N>& b, double (&c)[16][N]) {
  for (int i = 0; i < std::min(s.m, 16); ++i)
    for (int j = 0; j < s.n; j += 8) {
      double sum[8];
      std::copy_n(&c[i][j], 8, sum);
      for (int k = 0; k < s.k; ++k)
        for (int x = 0; x < 8; ++x) sum[x] = std::fma(a[i][k], b[k][j + x], sum[x]);
      std::copy_n(sum, 8, &c[i][j]);
    }
}

void expectCount(Decoder& d, const Rows& rows, Type t, int elements) {
  if (int(rows.size()) * perRegister(t) * 32 != elements) d.unsupported("shape for these operands");
}

void mma(Decoder& d) {
  d.require({"sync"}), d.require({"aligned"});
  const Shape s = takeShape(d);
  d.require({"row"}), d.require({"col"});
  const bool saturate = d.take("satfinite");
  const Type td = d.type(), ta = d.type(), tb = d.type(), tc = d.type();
  if (td.kind == Type::F64) d.take("rn");
  const Rows rd = d.dsts(), ra = d.srcs(ta), rb = d.srcs(tb), rc = d.srcs(tc);
  if (s.n != 8 || s.m > 16) d.unsupported("shape");
  expectCount(d, rd, td, s.m * 8), expectCount(d, ra, ta, s.m * s.k);
  expectCount(d, rb, tb, 8 * s.k), expectCount(d, rc, tc, s.m * 8);
  d.emit(
      [=](Warp& w, u32) {
        TileA a;
        TileB<8> b;
        double c[16][8];
        readFragment(w, ra, ta, s.m / 8, [&](int i, int k, double x) { a[i][k] = x; });
        readFragment(w, rb, tb, 1, [&](int j, int k, double x) { b[k][j] = x; });
        readAccumulators(w, rc, tc, c);
        multiplyAdd(s, a, b, c);
        writeAccumulators(w, rd, td, saturate, c);
        if (w.launch->stats) w.launch->stats->tensorFlops += 2 * s.m * s.n * s.k;
      },
      Flow::Aligned);
}

// ldmatrix and stmatrix: lanes 8i to 8i+7 give the rows of matrix i.
void moveMatrices(Decoder& d) {
  d.require({"sync"}), d.require({"aligned"}), d.require({"m8n8"}), d.require({"b16"});
  const u32 count = 1 << d.require({"x1", "x2", "x4"}), givers = lowBits(8 * count);
  const bool loads = d.is("ldmatrix"), transposes = d.take("trans");
  const Space space = d.space();
  Rows rows = loads ? d.dsts() : Rows{};
  const Address where = d.address(space);
  if (!loads) rows = d.srcs();
  if (rows.size() != count) d.unsupported("operand count");
  d.emit(
      [=](Warp& w, u32) {
        const Use use = loads ? Use::Load : Use::Store;
        Pointers at;
        locate(w, where, givers, 16, use, at);
        forLanes(givers, [&](int l) {
          if (u64(at[l] - w.block->shared.data()) >= w.block->shared.size())
            fault(w, l, "the address must be in shared memory");
        });
        for (u32 i = 0; i < count; ++i)
          for (int l = 0; l < 32; ++l) {
            const int major = l / 4, minor = l % 4 * 2;
            u8* low = transposes ? at[8 * i + minor] + 2 * major : at[8 * i + major] + 2 * minor;
            u8* high = transposes ? at[8 * i + minor + 1] + 2 * major : low + 2;
            u16 pair[2];
            if (loads) {
              std::memcpy(pair, low, 2), std::memcpy(pair + 1, high, 2);
              w.out(rows[i])[l] = pair[0] | u32(pair[1]) << 16;
            } else {
              std::memcpy(pair, &w.row(rows[i])[l], 4);
              std::memcpy(low, pair, 2), std::memcpy(high, pair + 1, 2);
            }
          }
        w.launch->epoch += !loads;
        observe(w, at, givers, 16, use, {}, givers);
      },
      Flow::Aligned);
}

void transposeMatrix(Decoder& d) {
  for (Text m : {"sync", "aligned", "m8n8", "trans", "b16"}) d.require({m});
  const int to = d.dst(), from = d.src();
  d.emit(
      [=](Warp& w, u32) {
        u32 in[32];
        std::copy_n(w.row(from), 32, in);
        auto at = [&](int row, int column) { return in[row * 4 + column / 2] >> column % 2 * 16 & 0xffff; };
        for (int l = 0; l < 32; ++l) w.out(to)[l] = at(l % 4 * 2, l / 4) | at(l % 4 * 2 + 1, l / 4) << 16;
      },
      Flow::Aligned);
}

// ---- wgmma
//
// The result is worked out at once but hidden until wait_group: the visible half of each accumulator
// register holds a NaN that names the operation, and the hidden upper half holds the value. A mov
// carries both, as it must, since compilers copy accumulators between wgmma statements.

constexpr u32 kHiddenTag = 0x7fd50000;

// The number (modulo 65536) of the wgmma whose result the row hides, or -1.
int hiddenBy(const u64* row) {
  const u32 tag = row[0];
  if ((tag & 0xffff0000) != kHiddenTag) return -1;
  return std::all_of(row, row + 32, [=](u64 x) { return u32(x) == tag; }) ? int(tag & 0xffff) : -1;
}

void reveal(u64* row) {
  for (int l = 0; l < 32; ++l) row[l] >>= 32;
}

struct Wgmma {
  Shape shape;
  Type td, ta, tb;
  Rows rd, ra;  // ra is empty when A is in shared memory
  int descriptorA = 0, descriptorB = 0;
  Pred accumulates;
  double sign = 1;
  bool transposeA = false, transposeB = false, saturate = false;
};

u64 uniformDescriptor(Warp* const (&warps)[4], int row) {
  const u64 descriptor = warps[0]->row(row)[0];
  for (Warp* w : warps)
    for (int l = 0; l < 32; ++l)
      if (w->row(row)[l] != descriptor) fault(*w, l, "the matrix descriptor differs within the warpgroup");
  if (descriptor >> 49 & 7) fault(*warps[0], 0, "unsupported: a matrix descriptor with a base offset");
  return descriptor;
}

// Reads `count` rows of A, or columns of B, from `first` on. Each is 32 bytes long in k.
template <class Put>
void readShared(Warp& w, u64 descriptor, Type t, bool transposed, u32 first, u32 count, MatrixOp& op, Put put) {
  auto field = [&](int at) { return u32(descriptor >> at & 0x3fff) << 4; };
  const u32 start = field(0), leading = field(16), stride = field(32);
  const u32 span = std::array{16, 128, 64, 32}[descriptor >> 62], run = 16 / t.bytes();
  withReader(t, [&](auto read) {
    auto chunk = [&](u32 offset, u32 outer, u32 k) {
      const u32 address = swizzle(start + offset, span);
      auto& bytes = op.operands.emplace_back(address, std::array<u8, 16>{}).second;
      const bool inside = address >= kSharedStart && address + 16 <= w.block->shared.size();
      std::memcpy(bytes.data(),
                  inside ? &w.block->shared[address] : locate(w, 0, Space::Shared, address, 16, 16, Use::Load), 16);
      const auto words = std::bit_cast<std::array<u64, 2>>(bytes);
      for (u32 e = 0, bit = 0; e < run; ++e, bit += t.bits)
        put(outer - first + (transposed ? e : 0), k + (transposed ? 0 : e), read(words[bit / 64] >> bit % 64));
    };
    if (!transposed) {
      for (u32 i = first; i < first + count; ++i)
        for (u32 half = 0; half < 2; ++half)
          chunk(i % 8 * span + i / 8 * stride + half * (span == 16 ? leading : 16), i, half * run);
    } else {
      for (u32 i = first; i < first + count; i += 8)
        for (u32 k = 0; k < 16; ++k)
          chunk(span == 16 ? i / 8 * stride + k % 8 * 16 + k / 8 * leading
                           : 2 * i % span + 2 * i / span * leading + k % 8 * span + k / 8 * stride,
                i, k);
    }
  });
}

void issue(Warp* const (&warps)[4], const Wgmma& g) {
  const Shape s = g.shape;
  const auto op = std::make_shared<MatrixOp>(MatrixOp{warps[0]->at, {}});
  op->operands.reserve(2 * (s.n + 64));
  static TileB<kMaxN> b;
  static double c[16][kMaxN];
  readShared(*warps[0], uniformDescriptor(warps, g.descriptorB), g.tb, g.transposeB, 0, s.n, *op,
             [&](int j, int k, double x) { b[k][j] = x; });
  const size_t chunksOfB = op->operands.size();
  const u64 descriptorA = g.ra.empty() ? uniformDescriptor(warps, g.descriptorA) : 0;
  for (Warp* warp : warps) {
    Warp& w = *warp;
    TileA a;
    auto putA = [&](int i, int k, double x) { a[i][k] = g.sign * x; };
    const size_t chunksBefore = op->operands.size();
    if (g.ra.empty())
      readShared(w, descriptorA, g.ta, g.transposeA, w.index % 4 * 16, 16, *op, putA);
    else
      readFragment(w, g.ra, g.ta, 2, putA);
    for (size_t i = 0; w.block->race && i < op->operands.size(); ++i)
      if (i < chunksOfB || i >= chunksBefore) w.block->race->asyncRead(w, 0, op->operands[i].first, 16);

    const u32 accumulates = w.get(g.accumulates);
    if (accumulates && accumulates != kAllLanes) fault(w, 0, "scale-d differs within the warp");
    for (int r : g.rd) {
      if (!accumulates)
        std::fill_n(w.out(r), 32, 0);
      else if (hiddenBy(w.row(r)) >= 0)
        reveal(w.out(r));
    }
    readAccumulators(w, g.rd, g.td, c);
    multiplyAdd(s, a, b, c);
    writeAccumulators(w, g.rd, g.td, g.saturate, c);
    const u32 tag = kHiddenTag | (w.matrixIssued++ & 0xffff);
    for (int r : g.rd) mapLanes(kAllLanes, [&, row = w.out(r)](int l) { row[l] = row[l] << 32 | tag; });
    w.matrixOps.push_back(op);
  }
  ++warps[0]->launch->epoch;
  if (Stats* stats = warps[0]->launch->stats) stats->tensorFlops += 2 * s.m * s.n * s.k;
}

// The four warps meet, and the last to come does the work of all.
void meetWarpgroup(Warp& w, const Wgmma& g) {
  Block& block = *w.block;
  const u32 first = w.index / 4 * 4;
  if (first + 4 > block.warps.size()) fault(w, 0, "wgmma needs a whole warpgroup of 128 threads");
  if (!w.matrixFenced) fault(w, 0, "wgmma.mma_async with no wgmma.fence before it");
  if (++block.warpgroupArrivals[first / 4] % 4) return suspend(w);
  Warp* const warps[] = {&block.warps[first], &block.warps[first + 1], &block.warps[first + 2],
                         &block.warps[first + 3]};
  for (Warp* other : warps) {
    if (other->at != w.at)
      fault(w, 0, "another warp of the warpgroup is at a different wgmma,\n  " + describe(*other->at));
    if (other != &w) resume(*other);
  }
  issue(warps, g);
}

void waitForGroups(Warp& w, size_t allowed) {
  if (w.matrixGroups.size() <= allowed) return;
  w.matrixGroups.erase(w.matrixGroups.begin(), w.matrixGroups.end() - allowed - 1);
  const u32 unfinished = w.matrixIssued - w.matrixGroups.front();
  w.matrixGroups.pop_front();
  for (; w.matrixOps.size() > unfinished; w.matrixOps.pop_front()) {
    MatrixOp& op = *w.matrixOps.front();
    if (std::exchange(op.done, true)) continue;
    for (const auto& [address, bytes] : op.operands)
      if (std::memcmp(&w.block->shared[address], bytes.data(), 16) != 0)
        fault(w, 0,
              format("shared memory changed at offset %u while a wgmma was reading it, issued at\n  ",
                     address - kSharedStart) +
                  describe(*op.instr));
  }
  for (int r : w.launch->kernel.accumulatorRows)
    if (const int number = hiddenBy(w.row(r)); number >= 0 && u16(w.matrixIssued - 1 - number) >= unfinished)
      reveal(w.out(r));
}

void wgmma(Decoder& d) {
  enum { Fence, Commit, Wait, Multiply };
  const int form = d.require({"fence", "commit_group", "wait_group", "mma_async"});
  d.require({"sync"}), d.require({"aligned"});
  if (form == Fence) d.emit([](Warp& w, u32) { w.matrixFenced = true; }, Flow::Aligned);
  if (form == Commit) d.emit([](Warp& w, u32) { w.matrixGroups.push_back(w.matrixIssued); }, Flow::Aligned);
  if (form == Wait) d.emit([allowed = d.immediate()](Warp& w, u32) { waitForGroups(w, allowed); }, Flow::Aligned);
  if (form != Multiply) return;

  if (d.take("sp")) d.unsupported("modifier .sp");
  Wgmma g;
  g.shape = takeShape(d);
  g.saturate = d.take("satfinite");
  g.td = d.type(), g.ta = d.type(), g.tb = d.type();
  if (g.shape.m != 64 || g.shape.k * g.ta.bits != 256) d.unsupported("shape");
  g.rd = d.dsts();
  expectCount(d, g.rd, g.td, 16 * g.shape.n);
  if (d.peek().kind == Operand::Vector)
    g.ra = d.srcs(), expectCount(d, g.ra, g.ta, 16 * g.shape.k);
  else
    g.descriptorA = d.src();
  g.descriptorB = d.src();
  g.accumulates = d.srcPred();
  for (int i = 0; g.ta.isFloat() && i < 2; ++i) g.sign *= i32(d.immediate());
  if (g.ta.bits == 16 && g.ra.empty()) g.transposeA = d.immediate();
  if (g.ta.bits == 16) g.transposeB = d.immediate();
  d.kernel.accumulatorRows.insert(d.kernel.accumulatorRows.end(), g.rd.begin(), g.rd.end());
  d.emit([g](Warp& w, u32) { meetWarpgroup(w, g); }, Flow::Aligned);
}

// ptxas drops setmaxnreg from relocatable code, which all OpenMP device code is.
void setRegisterCount(Decoder& d) {
  d.require({"dec", "inc"}), d.require({"sync"}), d.require({"aligned"}), d.require({"u32"});
  d.immediate();
  d.emit([](Warp&, u32) {}, Flow::Aligned);
}

}  // namespace

void checkResultArrived(Warp& w, const u64* row, int lane) {
  if (hiddenBy(row) >= 0)
    fault(w, lane, "a wgmma accumulator is stored before its wait_group (or is kept in local memory, as at -O0)");
}

bool decodeMatrix(Decoder& d) {
  if (d.is("mma"))
    mma(d);
  else if (d.is("ldmatrix") || d.is("stmatrix"))
    moveMatrices(d);
  else if (d.is("movmatrix"))
    transposeMatrix(d);
  else if (d.is("wgmma"))
    wgmma(d);
  else if (d.is("setmaxnreg"))
    setRegisterCount(d);
  else
    return false;
  return true;
}

}  // namespace ptxsim
