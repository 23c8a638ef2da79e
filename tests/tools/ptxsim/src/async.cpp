// cp.async, mbarrier and bulk copies. A destination is spoiled when the copy is issued and gets its
// data as late as the ISA allows, so both a missing wait and too early a reuse show.
#include "decode.h"
#include "formats.h"
#include "observe.h"
#include "tensormap.h"

namespace ptxsim {
namespace {

u32 sharedOffset(Warp& w, int lane, const Address& a, u64 size, u32 align, Use use) {
  const u64 offset = locate(w, lane, a.space, w.address(a, lane), size, align, use) - w.block->shared.data();
  if (offset >= w.block->shared.size()) fault(w, lane, "the address must be in shared memory");
  return offset;
}

// ---- mbarrier

constexpr u32 kMaxCount = (1 << 20) - 1;

Mbarrier& mbarrierAt(Warp& w, int lane, const Address& a) {
  const auto it = w.block->mbarriers.find(sharedOffset(w, lane, a, 8, 8, Use::Atomic));
  if (it == w.block->mbarriers.end()) fault(w, lane, "the mbarrier is not initialised");
  return it->second;
}

void advancePhase(Warp& w, Mbarrier& m) {
  ++w.launch->epoch;
  if (m.pending || m.transactions) return;
  ++m.phase;
  m.pending = m.expected;
  m.completed = m.gathering;
}

// Lets copies land, oldest first, until the condition holds.
template <class F>
bool landUntil(Mbarrier& m, F condition) {
  while (!condition() && !m.inFlight.empty()) {
    const auto land = std::move(m.inFlight.front());
    m.inFlight.pop_front();
    land();
  }
  return condition();
}

void addTransactions(Warp& w, int lane, Mbarrier& m, i64 bytes) {
  m.transactions += bytes;
  if (std::abs(m.transactions) > kMaxCount) fault(w, lane, "the mbarrier's transaction count is out of range");
  advancePhase(w, m);
}

void arrive(Warp& w, int lane, Mbarrier& m, u32 count) {
  if (count > m.pending)
    fault(w, lane, format("%u arrivals at an mbarrier whose phase expects %u more", count, m.pending));
  m.pending -= count;
  if (w.block->race) w.block->race->release(w, 1u << lane, m.gathering);
  advancePhase(w, m);
}

void mbarrierArrive(Decoder& d, Space space, bool drops) {
  const bool expects = d.take("expect_tx");
  d.take("noComplete");
  const int state = d.dst();
  const Address where = d.address(space);
  const int amount = d.more() ? d.src() : d.constant(1);
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      Mbarrier& m = mbarrierAt(w, l, where);
      const u32 n = w.row(amount)[l], count = expects ? 1 : n;
      landUntil(m, [&] { return m.pending >= count; });
      if (expects) addTransactions(w, l, m, n);
      if (drops) m.expected -= count;
      w.out(state)[l] = m.phase;
      arrive(w, l, m, count);
    });
  });
}

void mbarrierWait(Decoder& d, Space space) {
  d.take("parity");  // either way the operand's low bit names the phase
  const int to = d.dstPred();
  const Address where = d.address(space);
  const int phase = d.src();
  if (d.more()) d.src();  // a time limit
  d.emit([=](Warp& w, u32 mask) {
    u32 passed = 0;
    for (u32 rest = mask, same; rest; rest &= ~same) {
      const int first = std::countr_zero(rest);
      const u64 parity = w.row(phase)[first] & 1, address = w.address(where, first);
      same = lanesWhere(rest, [&](int l) { return w.address(where, l) == address && (w.row(phase)[l] & 1) == parity; });
      Mbarrier& m = mbarrierAt(w, first, where);
      if (!landUntil(m, [&] { return (m.phase & 1) != parity; })) continue;
      passed |= same;
      if (w.block->race) w.block->race->acquire(w, same, m.completed);
    }
    w.set(to, mask, passed);
    if (passed != mask) notePoll(w, u64(w.at));
  });
}

void mbarrier(Decoder& d) {
  enum { Init, Invalidate, Expect, Complete, Arrive, ArriveDrop, Test, Try };
  // In arrive.expect_tx the first modifier names the operation.
  int op = d.choose({"arrive", "arrive_drop", "test_wait", "try_wait"});
  op = op >= 0 ? Arrive + op : d.require({"init", "inval", "expect_tx", "complete_tx"});
  d.choose({"release", "acquire", "relaxed"});
  d.choose({"cta", "cluster"});
  d.require({"b64"});
  const Space space = d.space();
  if (op >= Test) return mbarrierWait(d, space);
  if (op >= Arrive) return mbarrierArrive(d, space, op == ArriveDrop);
  const Address where = d.address(space);
  const int amount = op == Invalidate ? d.constant(0) : d.src();
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      const u32 n = w.row(amount)[l];
      if (op >= Expect) return addTransactions(w, l, mbarrierAt(w, l, where), op == Expect ? i64(n) : -i64(n));
      const u32 offset = sharedOffset(w, l, where, 8, 8, Use::Store);
      if (auto old = w.block->mbarriers.find(offset); old != w.block->mbarriers.end()) {
        landUntil(old->second, [] { return false; });
        w.block->mbarriers.erase(old);
      }
      if (op == Invalidate) return;
      if (n < 1 || n > kMaxCount) fault(w, l, format("mbarrier count %u is out of range", n));
      Mbarrier& m = w.block->mbarriers[offset];
      m.expected = m.pending = n;
    });
  });
}

// ---- cp.async

// Lands the lane's oldest copies for as long as `due` accepts them.
template <class F>
void landCopies(Warp& w, int lane, F due) {
  auto& queue = w.copies[lane];
  auto it = queue.begin();
  for (; it != queue.end() && due(*it); ++it) {
    std::memcpy(&w.block->shared[it->to], it->data, it->size);
    if (w.block->race) w.block->race->write(w, lane, it->to, it->size);
    ++w.launch->epoch;
  }
  queue.erase(queue.begin(), it);
}

void copyAsync(Decoder& d) {
  const bool sixteenOnly = d.require({"ca", "cg"});
  if (d.space() != Space::Shared || d.space() != Space::Global) d.unsupported("state space");
  const Address to = d.address(Space::Shared), from = d.address(Space::Global);
  const u32 size = d.immediate();
  if (size != 16 && (sixteenOnly || (size != 4 && size != 8))) d.unsupported("copy size");
  int taken = d.constant(size);
  Pred ignore{kTruePred, kAllLanes};
  const bool hinted = d.take("L2::cache_hint");
  if (d.remaining() > hinted && d.peek().local && d.peek().local->type.kind == Type::Pred)
    ignore = d.srcPred();
  else if (d.remaining() > hinted)
    taken = d.src();
  if (hinted) d.src();
  d.takeCacheHints();
  d.emit([=](Warp& w, u32 mask) {
    Pointers targets, sources;
    locate(w, to, mask, size, Use::Store, targets);
    u32 reading = 0;
    forLanes(mask, [&](int l) {
      const u32 n = w.get(ignore) >> l & 1 ? 0 : w.row(taken)[l];
      if (n > size) fault(w, l, format("source size %u exceeds the copy size", n));
      AsyncCopy& c = w.copies[l].emplace_back(
          AsyncCopy{u32(targets[l] - w.block->shared.data()), size, w.copyGroups[l], w.copiesIssued, {}});
      if (n) std::memcpy(c.data, sources[l] = locate(w, l, Space::Global, w.address(from, l), n, size, Use::Load), n);
      reading |= u32(n > 0) << l;
      std::memset(targets[l], 0xFF, size);
    });
    ++w.copiesIssued;
    observe(w, sources, reading, size, Use::Load);
    observe(w, targets, mask, size, Use::Store, {}, mask);
  });
}

// cp.async.mbarrier.arrive: an arrival once the thread's earlier copies have landed.
void copyArrive(Decoder& d) {
  d.require({"arrive"}), d.require({"b64"});
  const bool increments = !d.take("noinc");
  const Address where = d.address(d.space());
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      Mbarrier& m = mbarrierAt(w, l, where);
      m.pending += increments;
      m.inFlight.push_back([&w, &m, l, issued = w.copiesIssued] {
        landCopies(w, l, [=](const AsyncCopy& c) { return c.number < issued; });
        arrive(w, l, m, 1);
      });
      ++w.launch->epoch;
    });
  });
}

// ---- Bulk copies

// A run of bytes that is contiguous in both memories. Outside the tensor there is no global side.
struct Piece {
  u32 shared, size;
  u8* global;
};
struct Transfer {
  std::vector<Piece> pieces;
  u32 bytes = 0;
  TensorMap map{};
};

Transfer planLinear(Warp& w, int lane, const Address& shared, const Address& global, u32 size, Use use) {
  if (size % 16) fault(w, lane, format("bulk copy size %u is not a multiple of 16", size));
  if (!size) return {};
  const u64 address = w.address(global, lane);
  countBulk(w, address, size, use);
  return {{{sharedOffset(w, lane, shared, size, 16, use == Use::Load ? Use::Store : Use::Load), size,
            locate(w, lane, Space::Global, address, size, 16, use)}},
          size};
}

Transfer planTile(Warp& w, int lane, const Address& shared, const Address& descriptor, const std::vector<int>& at,
                  Use use) {
  Transfer t;
  const TensorMap& map = t.map;
  const u64 where = w.address(descriptor, lane);
  if (where - windowBase(Window::Shared) < 2 * kWindowSize)
    fault(w, lane, "a tensor map cannot be in shared or local memory");
  std::memcpy(&t.map, locate(w, lane, Space::Generic, where, 128, 64, Use::Load), sizeof map);
  if (map.magic != TensorMap::kMagic) fault(w, lane, "not a tensor map made by cuTensorMapEncodeTiled");
  if (map.rank != at.size()) fault(w, lane, format("the tensor map has %u dimensions", map.rank));

  const u32 element = map.element.bytes(), rowBytes = map.box[0] * element;
  if (map.swizzleSpan > 16 && rowBytes != map.swizzleSpan)
    fault(w, lane, "unsupported: a box narrower than its swizzle span");
  i64 corner[5];
  u32 counts[5], rows = 1;
  for (u32 i = 0; i < map.rank; ++i) {
    corner[i] = i32(w.row(at[i])[lane]);
    counts[i] = (map.box[i] + map.steps[i] - 1) / map.steps[i];
    if (i) rows *= counts[i];
    if (corner[i] < 0 && use != Use::Load) fault(w, lane, "a tensor store cannot start at a negative coordinate");
  }
  if (corner[0] * element % 16) fault(w, lane, "the box is misaligned: its rows must start at multiples of 16 bytes");
  t.bytes = rows * rowBytes;
  const u32 base = sharedOffset(w, lane, shared, t.bytes, 128, use == Use::Load ? Use::Store : Use::Load);

  for (u32 row = 0; row < rows; ++row) {
    bool inside = true;
    u64 rowAddress = map.address;
    for (u32 i = 1, rest = row; i < map.rank; rest /= counts[i++]) {
      const u64 index = corner[i] + rest % counts[i] * map.steps[i];
      inside &= index < map.sizes[i];
      rowAddress += index * map.strides[i];
    }
    const i64 first = corner[0] * element, end = inside ? map.sizes[0] * element : 0;
    const i64 from = std::clamp<i64>(first, 0, end), to = std::clamp<i64>(first + rowBytes, 0, end);
    u8* global = from < to ? locate(w, lane, Space::Global, rowAddress + from, to - from, 16, use) : nullptr;
    countBulk(w, rowAddress + from, to - from, use);
    for (u32 chunk = 0; chunk < rowBytes; chunk += 16) {
      const u32 place = swizzle(base + row * rowBytes + chunk, map.swizzleSpan);
      if (place + 16 > w.block->shared.size()) fault(w, lane, "the swizzled box is out of bounds in shared memory");
      const i64 x = first + chunk;
      const u32 valid = x < from ? 0 : std::clamp<i64>(to - x, 0, 16);
      if (valid) t.pieces.push_back({place, valid, global + (x - from)});
      if (valid < 16) t.pieces.push_back({place + valid, 16 - valid, nullptr});
    }
  }
  return t;
}

void startLoad(Warp& w, int lane, const Transfer& t, Mbarrier& m) {
  std::vector<u8> data;
  for (const Piece& p : t.pieces) {
    if (p.global)
      data.insert(data.end(), p.global, p.global + p.size);
    else
      for (u32 i = 0; i < p.size; ++i) data.push_back(!t.map.nanFill ? 0 : i & 1 ? 0x7f : 0xf7);
    if (w.block->race) w.block->race->asyncWrite(w, lane, p.shared, p.size);
    std::memset(&w.block->shared[p.shared], 0xFF, p.size);
  }
  if (const Type::Kind kind = t.map.element.kind; kind == Type::TF32)
    for (size_t i = 0; i < data.size(); i += 4) {
      float x;
      std::memcpy(&x, &data[i], 4);
      const u32 rounded = fromDouble(t.map.flushes ? flushed(x, kind) : x, kind);
      std::memcpy(&data[i], &rounded, 4);
    }
  ++w.launch->epoch;
  m.inFlight.push_back([&w, &m, lane, pieces = t.pieces, data = std::move(data)] {
    const u8* next = data.data();
    for (const Piece& p : pieces) std::memcpy(&w.block->shared[p.shared], next, p.size), next += p.size;
    addTransactions(w, lane, m, -i64(data.size()));
  });
}

void startStore(Warp& w, int lane, Transfer t) {
  std::erase_if(t.pieces, [](const Piece& p) { return !p.global; });
  std::vector<u8> data;
  for (const Piece& p : t.pieces) {
    data.insert(data.end(), &w.block->shared[p.shared], &w.block->shared[p.shared] + p.size);
    if (w.block->race) w.block->race->asyncRead(w, lane, p.shared, p.size);
  }
  w.bulkStores.push_back(
      {u32(lane), w.bulkGroups[lane], [&w, lane, issuer = w.at, pieces = t.pieces, data = std::move(data)] {
         const u8* next = data.data();
         for (const Piece& p : pieces) {
           if (std::memcmp(&w.block->shared[p.shared], next, p.size) != 0)
             fault(w, lane,
                   "shared memory changed while a bulk store was reading it, issued at\n  " + describe(*issuer));
           std::memcpy(p.global, next, p.size);
           next += p.size;
         }
         ++w.launch->epoch;
       }});
}

void copyBulk(Decoder& d) {
  const bool tensor = d.take("tensor");
  const size_t rank = tensor ? 1 + d.require({"1d", "2d", "3d", "4d", "5d"}) : 0;
  d.take("tile");
  if (d.take("prefetch")) {
    d.require({"L2"}), d.space(), d.next();
    if (!tensor) d.src();
    d.takeCacheHints();
    d.emit([](Warp&, u32) {});
    return;
  }
  const Space target = d.space(), source = d.space();
  const bool loads = target == Space::Shared;
  if ((loads ? source : target) != Space::Global || (!loads && source != Space::Shared)) d.unsupported("state space");
  d.require({loads ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  const Operand &first = d.next(), &second = d.next(), &far = loads ? second : first;
  const Address shared = d.address(loads ? first : second, Space::Shared);
  const Address global = d.address(far, tensor ? Space::Generic : Space::Global);
  std::vector<int> coordinates;
  if (tensor && far.items.size() == 2)
    for (const Operand& o : far.items[1].items) coordinates.push_back(d.src(o));
  if (coordinates.size() != rank) d.unsupported("coordinates");
  const int size = tensor ? 0 : d.src();
  const Address barrier = loads ? d.address(Space::Shared) : Address{};
  if (d.take("multicast::cluster")) d.unsupported("modifier .multicast::cluster");
  d.takeCacheHints();
  d.emit([=](Warp& w, u32 mask) {
    forLanes(mask, [&](int l) {
      const Use use = loads ? Use::Load : Use::Store;
      Transfer t = tensor ? planTile(w, l, shared, global, coordinates, use)
                          : planLinear(w, l, shared, global, w.row(size)[l], use);
      if (loads)
        startLoad(w, l, t, mbarrierAt(w, l, barrier));
      else
        startStore(w, l, std::move(t));
    });
  });
}

void copy(Decoder& d) {
  if (d.take("reduce")) d.unsupported("instruction cp.reduce");
  d.require({"async"});
  const bool bulk = d.take("bulk");
  if (d.take("commit_group")) {
    d.emit([=](Warp& w, u32 mask) { forLanes(mask, [&](int l) { ++(bulk ? w.bulkGroups : w.copyGroups)[l]; }); });
  } else if (bulk && d.take("wait_group")) {
    d.take("read");
    d.emit([allowed = d.immediate()](Warp& w, u32 mask) {
      auto due = [&](const BulkStore& s) { return mask >> s.lane & 1 && s.group + allowed < w.bulkGroups[s.lane]; };
      for (const BulkStore& s : w.bulkStores)
        if (due(s)) s.perform();
      std::erase_if(w.bulkStores, due);
    });
  } else if (const int form = d.choose({"wait_group", "wait_all"}); form >= 0) {
    d.emit([form, allowed = form ? 0 : d.immediate()](Warp& w, u32 mask) {
      forLanes(mask, [&](int l) {
        w.copyGroups[l] += form;  // wait_all commits first
        landCopies(w, l, [&](const AsyncCopy& c) { return c.group + allowed < w.copyGroups[l]; });
      });
    });
  } else if (bulk)
    copyBulk(d);
  else if (d.take("mbarrier"))
    copyArrive(d);
  else
    copyAsync(d);
}

}  // namespace

void finishAsync(Block& block) {
  for (Warp& w : block.warps)
    for (const BulkStore& s : w.bulkStores) s.perform();
}

bool decodeAsync(Decoder& d) {
  if (d.is("cp"))
    copy(d);
  else if (d.is("mbarrier"))
    mbarrier(d);
  else
    return false;
  return true;
}

}  // namespace ptxsim
