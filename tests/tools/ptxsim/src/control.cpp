// Branches and calls, and the loop that runs a warp whose lanes may have gone separate ways.
#include "decode.h"
#include "observe.h"

namespace ptxsim {
namespace {

// Lanes that stay apart for this long let the others have a turn.
constexpr u32 kStarvationLimit = 50000;

u32 reserveStack(Warp& w, int lane, u64 bytes, u64 align) {
  const u64 at = roundUp(w.stackTop[lane], align), limit = w.launch->kernel.localBytes;
  if (bytes > limit || at + bytes > limit) fault(w, lane, "stack overflow");
  std::memset(w.stack(lane) + at, 0xFF, bytes);
  w.stackTop[lane] = at + bytes;
  return at;
}

// Copies call arguments in, or results out.
void transfer(Warp& w, int lane, u64 callerFrame, const std::vector<CallSite::Value>& values, u64 calleeFrame,
              const std::vector<Variable>& formals, bool inward) {
  if (inward ? values.size() != formals.size() : values.size() > formals.size())
    fault(w, lane, "the call does not match the function's parameters");
  for (size_t i = 0; i < values.size(); ++i) {
    u8 *outer = w.stack(lane) + callerFrame + values[i].offset,
       *inner = w.stack(lane) + calleeFrame + formals[i].address;
    std::memcpy(inward ? inner : outer, inward ? outer : inner, std::min(values[i].size, formals[i].size));
  }
}

CallPath* extend(CallPath* path, u32 site, const Routine* callee) {
  auto& next = path->callees[{site, callee}];
  if (!next) {
    next = std::make_unique<CallPath>(CallPath{path, callee, site, path->depth + 1, false, {}});
    for (const CallPath* p = path; p; p = p->caller) next->recursive |= p->routine == callee;
  }
  return next.get();
}

// Each function has its own registers, so only a recursive call needs to save any.
void call(Warp& w, Group& g, const CallSite& site, const Routine& callee) {
  CallPath* path = extend(g.path, g.pc, &callee);
  forLanes(g.mask, [&](int l) {
    auto& spilled = w.spilled[l];
    const u64 callerFrame = w.row(g.path->routine->firstRow)[l];
    if (path->recursive) {
      for (int r = callee.firstRow; r < callee.endRow; ++r) spilled.push_back(w.row(r)[l]);
      for (int p = callee.firstPred; p < callee.endPred; ++p) spilled.push_back(w.preds[p]);
    }
    spilled.push_back(w.stackTop[l]);
    enterFrame(w, 1u << l, callee);
    transfer(w, l, callerFrame, site.arguments, w.row(callee.firstRow)[l], callee.function->params, true);
  });
  g.path = path;
  g.pc = callee.entry;
}

void returnFromCall(Warp& w, Group& g) {
  const Routine& callee = *g.path->routine;
  const CallSite& site = *w.launch->kernel.code[g.path->site].call;
  forLanes(g.mask, [&](int l) {
    auto pop = [&spilled = w.spilled[l]] {
      const u64 value = spilled.back();
      spilled.pop_back();
      return value;
    };
    const u64 frame = w.row(callee.firstRow)[l];
    w.stackTop[l] = pop();
    if (g.path->recursive) {
      for (int p = callee.endPred; p-- > callee.firstPred;) w.set(p, 1u << l, pop());
      for (int r = callee.endRow; r-- > callee.firstRow;) w.out(r)[l] = pop();
    }
    transfer(w, l, w.row(g.path->caller->routine->firstRow)[l], site.results, frame, callee.function->results, false);
  });
  g.pc = g.path->site + 1;
  g.path = g.path->caller;
}

// Leaves only `lanes` in group i; the rest form a new group at `pc`.
Group& split(Warp& w, size_t i, u32 lanes, u32 pc) {
  if (const Group g = w.groups[i]; g.mask & ~lanes) w.groups.push_back({pc, g.mask & ~lanes, g.path, g.waiting});
  w.groups[i].mask &= lanes;
  return w.groups[i];
}

// Narrows group i to the lanes that agree with its first lane on a row, and gives that value.
u64 agreeOn(Warp& w, size_t i, int row, u64 width) {
  const u64 value = w.row(row)[std::countr_zero(w.groups[i].mask)] & width;
  const u32 same = lanesWhere(w.groups[i].mask, [&](int l) { return (w.row(row)[l] & width) == value; });
  split(w, i, same, w.groups[i].pc);
  return value;
}

void stepOver(Warp& w, u32 lanes) {
  for (size_t i = w.groups.size(); i--;)
    if (w.groups[i].mask & lanes) {
      Group& g = split(w, i, lanes, w.groups[i].pc);
      ++g.pc;
      g.waiting = false;
    }
}

// Carries out an instruction that moves the lanes of group i somewhere or makes them wait.
void steer(Warp& w, size_t i, const Instr& in) {
  const int lane = std::countr_zero(w.groups[i].mask);
  switch (in.flow) {
    case Flow::Branch:
      w.groups[i].pc = in.target;
      break;
    case Flow::Switch: {
      const u64 index = agreeOn(w, i, in.target, lowBits(32));
      if (index >= in.cases.size()) fault(w, lane, "branch index out of range");
      w.groups[i].pc = in.cases[index];
      break;
    }
    case Flow::Call: {
      const Routine* callee = in.call->callee;
      if (!callee) {
        const u64 address = agreeOn(w, i, in.call->pointer, lowBits(64));
        const auto it = w.launch->kernel.routines.find(address);
        if (it == w.launch->kernel.routines.end())
          fault(w, lane, format("call to 0x%lx, which is not a device function", address));
        callee = &it->second;
      }
      call(w, w.groups[i], *in.call, *callee);
      break;
    }
    case Flow::Return:
      if (w.groups[i].path->caller) return returnFromCall(w, w.groups[i]);
      [[fallthrough]];
    case Flow::Exit:
      if (w.block->race) w.block->race->release(w, w.groups[i].mask, w.block->exited);
      w.live &= ~w.groups[i].mask;
      w.groups.erase(w.groups.begin() + i);
      for (Group& g : w.groups) g.waiting = false;  // they may have been waiting for these lanes
      ++w.launch->epoch;
      break;
    case Flow::Aligned:
      if (w.live != kAllLanes)
        fault(w, lane, format("this instruction needs all 32 lanes, but only 0x%08x exist", w.live));
      w.groups[i].waiting = true;
      break;
    default:
      w.groups[i].waiting = true;
      stepOver(w, in.flow == Flow::Barrier ? meetAtBarrier(w, w.groups[i]) : meetInWarp(w, w.groups[i]));
  }
}

void mergeGroups(Warp& w) {
  auto& groups = w.groups;
  for (size_t i = 0; i < groups.size(); ++i)
    for (size_t k = groups.size(); --k > i;)
      if (groups[i].pc == groups[k].pc && groups[i].path == groups[k].path) {
        groups[i] = {groups[i].pc, groups[i].mask | groups[k].mask, groups[i].path};
        groups[k] = groups.back();
        groups.pop_back();
      }
}

// The group to run: one that is not spinning, the deepest in calls, the earliest in the code.
size_t pickGroup(Warp& w) {
  const auto& code = w.launch->kernel.code;
  auto key = [&](const Group& g) { return std::tuple(g.waiting, g.parked, ~g.path->depth, code[g.pc].rank); };
  const auto best =
      std::min_element(w.groups.begin(), w.groups.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  if (best->waiting) {
    std::string places;
    for (const Group& g : w.groups) places += format("\n  lanes 0x%08x wait at ", g.mask) + describe(code[g.pc]);
    w.at = &code[best->pc];
    fault(w, std::countr_zero(best->mask), "deadlock: lanes of a warp wait for each other" + places);
  }
  if (best->parked)
    for (Group& g : w.groups) g.parked = false;
  return best - w.groups.begin();
}

void decodeCall(Decoder& d) {
  d.take("uni");
  auto site = std::make_unique<CallSite>();
  auto values = [&](std::vector<CallSite::Value>& list) {
    if (!d.more() || d.peek().kind != Operand::List) return;
    for (const Operand& o : d.next().items) {
      if (!o.local || o.local->kind != Local::Memory) d.unsupported("call operand that is not a .param");
      list.push_back({o.local->variable.address, o.local->variable.size});
    }
  };
  values(site->results);
  const Operand& target = d.next();
  values(site->arguments);
  if (target.local) {
    site->pointer = d.src(target);
    d.next();  // the prototype
    d.callsIndirectly = true;
  } else if (const Function* f = d.symbol(target.name).function) {
    site->callee = d.routineFor(*f);
  } else {
    if (decodeSystemCall(d, target.name, *site)) return;
    d.unsupported("call to " + readable(target.name) + ", which has no PTX (built without ptxsim/flags?)");
  }
  d.emit(nullptr, Flow::Call).call = std::move(site);
}

u32 labelOf(Decoder& d, const Local* label) {
  if (!label || label->kind != Local::Label) d.unsupported("branch target");
  return label->statement;
}

void decodeStack(Decoder& d) {
  d.type();
  d.growsStack = true;
  const int row = d.dst();
  if (d.is("alloca")) {
    const int size = d.src();
    const u64 align = d.more() ? std::max<u64>(d.immediate(), 8) : 8;
    d.emit([=](Warp& w, u32 mask) {
      forLanes(mask, [&](int l) { w.out(row)[l] = reserveStack(w, l, w.row(size)[l], align); });
    });
  } else if (d.is("stacksave")) {
    d.emit([=](Warp& w, u32 mask) { forLanes(mask, [&](int l) { w.out(row)[l] = w.stackTop[l]; }); });
  } else {
    d.emit([=](Warp& w, u32 mask) {
      forLanes(mask, [&](int l) { w.stackTop[l] = std::clamp<u32>(w.row(row)[l], kLocalStart, w.stackTop[l]); });
    });
  }
}

}  // namespace

void enterFrame(Warp& w, u32 mask, const Routine& routine) {
  forLanes(mask,
           [&](int l) { w.out(routine.firstRow)[l] = reserveStack(w, l, routine.frameBytes, routine.frameAlign); });
}

void runWarp(Warp& w) {
  const Instr* code = w.launch->kernel.code.data();
  if (w.groups.size() == 1)
    w.divergedSteps = 0;
  else if (w.launch->random.below(16) == 0)
    for (Group& g : w.groups) g.parked = false;

  while (w.budget > 0 && w.live) {
    const size_t i = pickGroup(w);
    const u32 lanes = w.groups[i].mask;
    const bool alone = w.groups.size() == 1;
    const Instr* in = code + w.groups[i].pc;
    u32 steered = 0, steps = 0;
    do {
      const u32 mask = lanes & w.get(in->guard);
      w.at = in;
      steps += in->counted;
      --w.budget;
      if (!mask)
        ++in;
      else if (in->flow == Flow::Next || (in->flow == Flow::Aligned && mask == kAllLanes))
        in++->run(w, mask);
      else if (in->flow == Flow::Branch && mask == lanes)
        in = code + in->target;
      else
        steered = mask;
    } while (!steered && w.budget > 0 && (alone || !in->startsBlock));

    w.launch->instructions += steps;
    w.groups[i].pc = in - code;
    if (!alone && !w.parkRequested) w.divergedSteps += steps;
    if (!alone && (w.parkRequested || w.divergedSteps > kStarvationLimit)) {
      w.groups[i].parked = true;
      w.divergedSteps = 0;
    }
    w.parkRequested = false;
    if (steered) {
      split(w, i, steered, in - code + 1);
      steer(w, i, *in);
    }
    mergeGroups(w);
  }
}

bool decodeControl(Decoder& d) {
  if (d.is("bra")) {
    d.take("uni");
    d.emit(nullptr, Flow::Branch).target = labelOf(d, d.next().local);
  } else if (d.is("brx")) {
    d.require({"idx"}), d.take("uni");
    const int index = d.src();
    const Local* table = d.next().local;
    if (!table) d.unsupported("branch table");
    Instr& in = d.emit(nullptr, Flow::Switch);
    in.target = index;
    for (const Local* label : table->targets) in.cases.push_back(labelOf(d, label));
  } else if (d.is("call"))
    decodeCall(d);
  else if (d.is("ret"))
    d.take("uni"), d.emit(nullptr, Flow::Return);
  else if (d.is("exit"))
    d.emit(nullptr, Flow::Exit);
  else if (d.is("trap") || d.is("brkpt"))
    d.emit([](Warp& w, u32 mask) { fault(w, std::countr_zero(mask), "trap"); });
  else if (d.is("nanosleep"))
    d.type(), d.src(), d.emit([](Warp& w, u32) { w.budget = 0; });
  else if (d.is("alloca") || d.is("stacksave") || d.is("stackrestore"))
    decodeStack(d);
  else
    return false;
  return true;
}

}  // namespace ptxsim
