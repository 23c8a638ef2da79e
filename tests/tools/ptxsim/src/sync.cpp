// Warp collectives, block barriers and fences.
#include "decode.h"
#include "observe.h"

namespace ptxsim {
namespace {

constexpr u32 kClusterBarrier = 16;

// The operands and results of a warp collective, by lane.
struct Exchange {
  u64 a[32], values[32];
  u32 b[32], c[32], members[32];
  u32 input = 0, truths = 0;
};

void shuffle(Exchange& x, int mode, u32 lanes) {
  enum { Up, Down, Butterfly, Index };
  forLanes(lanes, [&](int l) {
    const int b = x.b[l] & 31, segment = x.c[l] >> 8 & 31, limit = (l & segment) | (x.c[l] & 31 & ~segment);
    int from = mode == Up ? l - b : mode == Down ? l + b : mode == Butterfly ? l ^ b : (l & segment) | (b & ~segment);
    const bool inRange = mode == Up ? from >= limit : from <= limit;
    if (!inRange) from = l;
    x.truths |= u32(inRange) << l;
    x.values[l] = lanes >> from & 1 ? x.a[from] : ~u64{};  // a lane that takes no part has no defined value
  });
}

u32 reduced(int variant, u32 a, u32 b) {
  const bool less = variant & 1 ? i32(a) < i32(b) : a < b;
  const u32 results[] = {a + b, less ? a : b, less ? b : a, a & b, a | b, a ^ b};
  return results[variant >> 1];
}

void perform(Warp& w, const Meeting& m, Exchange& x, u32 lanes) {
  const int first = std::countr_zero(lanes);
  auto broadcast = [&](u32 value) { mapLanes(lanes, [&](int l) { x.values[l] = value; }); };
  switch (m.op) {
    case Meeting::Shuffle:
      return shuffle(x, m.variant, lanes);
    case Meeting::Vote: {
      const u32 ballot = x.input & lanes;
      const bool answers[] = {ballot == lanes, ballot != 0, !ballot || ballot == lanes, false};
      x.truths |= answers[m.variant] ? lanes : 0;
      return broadcast(ballot);
    }
    case Meeting::MatchAny:
    case Meeting::MatchAll:
      for (u32 rest = lanes, same; rest; rest &= ~same) {
        const u64 key = x.a[std::countr_zero(rest)], width = lowBits(m.variant);
        same = lanesWhere(rest, [&](int l) { return ((x.a[l] ^ key) & width) == 0; });
        x.truths |= same == lanes ? lanes : 0;
        forLanes(same, [&](int l) { x.values[l] = m.op == Meeting::MatchAny || same == lanes ? same : 0; });
      }
      return;
    case Meeting::Reduce: {
      u32 total = x.a[first];
      forLanes(lanes & (lanes - 1), [&](int l) { total = reduced(m.variant, total, x.a[l]); });
      return broadcast(total);
    }
    case Meeting::Elect:
      x.truths |= 1u << first;
      return broadcast(first);
    default:  // of these only bar.warp.sync orders memory
      if (RaceCheck* race = w.block->race.get()) {
        Clock clock;
        race->release(w, lanes, clock);
        race->acquire(w, lanes, clock);
      }
      return broadcast(0);
  }
}

// Writes the result of bar.red to lanes that have already stepped past it.
void deliverReduction(Warp& w, const Barrier& b) {
  for (auto [lanes, m] : w.barrierArrivals) {
    if (m->op == Meeting::Popc)
      forLanes(lanes, [&, to = m->result](int l) { w.out(to)[l] = b.votes; });
    else if (m->op != Meeting::Sync)
      w.set(m->resultPred, lanes, -u32(m->op == Meeting::And ? b.votes == b.voters : b.votes > 0));
  }
}

void releaseIfFull(Block& block, Barrier& b) {
  if (!b.arrived || b.arrived < (b.expected ? b.expected : 32 * block.liveWarps)) return;
  for (Warp* w : b.waiting) {
    deliverReduction(*w, b);
    if (block.race) block.race->acquire(*w, w->live, b.clock);
    if (block.race && !b.expected && !block.exited.empty()) block.race->acquire(*w, w->live, block.exited);
    resume(*w);
  }
  if (Stats* stats = block.warps[0].launch->stats) ++stats->barriers;
  b.arrived = b.expected = b.votes = b.voters = 0;
  b.waiting.clear();
  b.clock.clear();
}

void emitMeeting(Decoder& d, Flow flow, const Meeting& m) {
  d.emit(nullptr, flow).meeting = std::make_unique<Meeting>(m);
}

void collective(Decoder& d) {
  d.require({"sync"});
  Meeting m{Meeting::Elect};
  auto results = [&] {
    const Operand& o = d.next();
    m.result = d.dst(o.kind == Operand::Pair ? o.items[0] : o);
    if (o.kind == Operand::Pair) m.resultPred = d.dstPred(o.items[1]);
  };
  if (d.is("vote")) {
    m.op = Meeting::Vote;
    m.variant = d.require({"all", "any", "uni", "ballot"});
    if (d.type().kind == Type::Pred)
      m.resultPred = d.dstPred();
    else
      results();
    m.input = d.srcPred();
  } else {
    results();
    if (!d.is("elect")) m.a = d.src();
  }
  if (d.is("shfl")) {
    m.op = Meeting::Shuffle;
    m.variant = d.require({"up", "down", "bfly", "idx"});
    d.require({"b32"});
    m.b = d.src();
    m.c = d.src();
  } else if (d.is("match")) {
    m.op = d.require({"any", "all"}) ? Meeting::MatchAll : Meeting::MatchAny;
    m.variant = d.type().bits;
  } else if (d.is("redux")) {
    m.op = Meeting::Reduce;
    m.variant = 2 * d.require({"add", "min", "max", "and", "or", "xor"});
    m.variant += d.require({"u32", "s32", "b32"}) == 1;
  }
  m.members = d.src();
  emitMeeting(d, Flow::Collective, m);
}

void barrier(Decoder& d) {
  Meeting m{Meeting::Sync};
  if (d.take("warp")) {
    d.require({"sync"});
    m.op = Meeting::WarpSync;
    m.members = d.src();
    return emitMeeting(d, Flow::Collective, m);
  }
  m.aligned = d.take("aligned") || d.is("bar");
  m.b = d.constant(0);
  if (d.take("cluster")) {  // of one block; threads meet at the wait
    d.choose({"release", "relaxed", "acquire"});
    m.variant = kClusterBarrier;
    m.a = m.b;
    if (d.require({"arrive", "wait"}))
      emitMeeting(d, Flow::Barrier, m);
    else
      d.emit([](Warp&, u32) {});
    return;
  }
  d.take("cta");
  const int form = d.require({"sync", "arrive", "red"});
  const bool reduces = form == 2;
  m.op = Meeting::Op(reduces ? Meeting::Popc + d.require({"popc", "and", "or"}) : Meeting::Sync + form);
  if (reduces && d.type().kind == Type::Pred)
    m.resultPred = d.dstPred();
  else if (reduces)
    m.result = d.dst();
  m.a = d.src();
  if (d.remaining() > reduces) m.b = d.src();
  if (reduces) m.input = d.srcPred();
  emitMeeting(d, Flow::Barrier, m);
}

// Memory is sequentially consistent here, so fences matter only to the race check.
void fence(Decoder& d) {
  const bool proxy = d.take("proxy");
  if (proxy && d.take("tensormap::generic")) {
    if (d.require({"release", "acquire"})) d.address(Space::Generic), d.immediate();
  } else if (proxy)
    d.require({"async", "alias"}), d.space();
  else
    d.take("mbarrier_init"), d.choose({"sc", "acq_rel", "acquire", "release"});
  d.choose({"cta", "cluster", "gpu", "gl", "sys"});
  d.emit([=](Warp& w, u32 mask) {
    if (RaceCheck* race = w.block->race.get()) proxy ? race->proxyFence() : race->fence(w, mask);
  });
}

}  // namespace

// Lanes may meet from different instructions of the same kind, each with operands of its own.
u32 meetInWarp(Warp& w, const Group& group) {
  const auto& code = w.launch->kernel.code;
  const Meeting& mine = *code[group.pc].meeting;
  auto forAttendees = [&](auto f) {
    for (const Group& g : w.groups)
      if (const Meeting* m = code[g.pc].meeting.get(); g.waiting && m && m->op == mine.op && m->variant == mine.variant)
        f(*m, g.mask);
  };
  Exchange x;
  u32 present = 0, done = 0;
  forAttendees([&](const Meeting& m, u32 lanes) {
    auto gather = [&](auto* to, int row) { mapLanes(lanes, [to, from = w.row(row)](int l) { to[l] = from[l]; }); };
    gather(x.members, m.members);
    gather(x.a, m.a);
    if (m.op == Meeting::Shuffle) gather(x.b, m.b), gather(x.c, m.c);
    x.input |= w.get(m.input) & lanes;
    present |= lanes;
  });
  for (u32 rest = group.mask, same; rest; rest &= ~same) {
    const u32 wanted = x.members[std::countr_zero(rest)];
    same = lanesWhere(present, [&](int l) { return x.members[l] == wanted; });
    if (same & ~wanted)
      fault(w, std::countr_zero(same & ~wanted), format("the lane is not in its own member mask 0x%08x", wanted));
    if (wanted & w.live & ~same) continue;
    perform(w, mine, x, same);
    done |= same;
  }
  forAttendees([&](const Meeting& m, u32 lanes) {
    mapLanes(lanes & done, [&, out = w.out(m.result)](int l) { out[l] = x.values[l]; });
    w.set(m.resultPred, lanes & done, x.truths);
  });
  return done;
}

// A warp arrives once all its remaining lanes have, and then counts as 32 threads.
u32 meetAtBarrier(Warp& w, const Group& group) {
  const auto& code = w.launch->kernel.code;
  const Meeting& mine = *code[group.pc].meeting;
  const int lane = std::countr_zero(group.mask);
  const u32 id = w.row(mine.a)[lane], count = w.row(mine.b)[lane];
  if (id > 15) fault(w, lane, format("there is no barrier %u", id));
  if (count % 32) fault(w, lane, format("barrier thread count %u is not a multiple of 32", count));
  u32 votes = 0;
  w.barrierArrivals.clear();
  for (const Group& g : w.groups) {
    const Meeting* m = code[g.pc].meeting.get();
    if (!g.waiting || code[g.pc].flow != Flow::Barrier || u32(w.row(m->a)[std::countr_zero(g.mask)]) != id) return 0;
    votes += std::popcount(w.get(m->input) & g.mask);
    w.barrierArrivals.emplace_back(g.mask, m);
  }
  for (const Group& g : w.groups)
    if (g.pc != group.pc && (mine.aligned || code[g.pc].meeting->aligned))
      fault(w, lane,
            format("divergent barrier: lanes 0x%08x of this warp are at another one,\n  ", g.mask) +
                describe(code[g.pc]));

  Block& block = *w.block;
  Barrier& b = block.barriers[id + mine.variant];
  if (b.expected && count && b.expected != count)
    fault(w, lane, format("barrier %u is given thread counts %u and %u", id, b.expected, count));
  b.expected = count;
  b.arrived += 32;
  b.votes += votes;
  b.voters += std::popcount(w.live);
  if (block.race) block.race->release(w, w.live, b.clock);
  if (mine.op != Meeting::Arrive) {
    b.waiting.push_back(&w);
    suspend(w);
  }
  noteIdle(w);
  releaseIfFull(block, b);
  return w.live;
}

void releaseBarriers(Block& block) {
  for (Barrier& b : block.barriers) releaseIfFull(block, b);
}

bool decodeSync(Decoder& d) {
  if (d.is("shfl") || d.is("vote") || d.is("match") || d.is("redux") || d.is("elect"))
    collective(d);
  else if (d.is("bar") || d.is("barrier"))
    barrier(d);
  else if (d.is("fence") || d.is("membar"))
    fence(d);
  else if (d.is("activemask")) {
    d.type();
    d.emit([to = d.dst()](Warp& w, u32 mask) { forLanes(mask, [&](int l) { w.out(to)[l] = mask; }); });
  } else if (d.is("griddepcontrol")) {  // launches never overlap here
    d.require({"launch_dependents", "wait"});
    d.emit([](Warp&, u32) {});
  } else
    return false;
  return true;
}

}  // namespace ptxsim
