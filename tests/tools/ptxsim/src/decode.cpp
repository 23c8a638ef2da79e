#include "decode.h"

#include <set>

namespace ptxsim {
namespace {

template <class F>
void forRegisters(const Operand& o, F f) {
  if (o.local && o.local->kind == Local::Register) f(*o.local);
  for (const Operand& item : o.items) forRegisters(item, f);
}

// Whether the statement always overwrites the registers in its first operand.
bool definesFirstOperand(const Statement& s) {
  for (Text reader : {"bar", "barrier", "brx", "call", "nanosleep", "stackrestore", "wgmma"})
    if (s.opcode == reader) return false;
  return s.guard.kind == Operand::Sink && !s.operands.empty() && s.operands[0].kind != Operand::Address;
}

// Orders basic blocks so that each comes before what it leads to, with a loop's header after its
// body. Running the earliest lanes first then reunites a warp as soon as its paths join.
class BlockOrder {
 public:
  explicit BlockOrder(const std::vector<std::vector<u32>>& successors)
      : successors_(successors), number_(successors.size()), low_(successors.size()) {
    for (u32 b = 0; b < successors.size(); ++b) visit(b);
  }
  std::vector<u32> lastFirst;

 private:
  static constexpr u32 kPlaced = ~0u;

  // Tarjan's algorithm, applied again inside each component once its header is taken out.
  void visit(u32 b) {
    if (number_[b]) return;
    number_[b] = low_[b] = ++counter_;
    const size_t depth = stack_.size();
    stack_.push_back(b);
    for (u32 s : successors_[b]) {
      visit(s);
      if (number_[s] != kPlaced) low_[b] = std::min(low_[b], low_[s]);
    }
    if (low_[b] != number_[b]) return;
    for (size_t i = depth; i < stack_.size(); ++i) number_[stack_[i]] = 0;
    stack_.resize(depth);
    number_[b] = kPlaced;
    lastFirst.push_back(b);
    for (u32 s : successors_[b]) visit(s);
  }

  const std::vector<std::vector<u32>>& successors_;
  std::vector<u32> number_, low_, stack_;
  u32 counter_ = 0;
};

// 0 if unknown.
u32 registersOf(const Module& module, const Function& kernel) {
  const auto counted = module.registerCounts.find(kernel.name);
  return counted != module.registerCounts.end() ? counted->second : kernel.maxRegisters;
}

// Each quarter of an SM has 16384 registers, handed to warps in steps of 256.
u32 warpsByRegisters(u32 registers) { return registers ? 16384 / roundUp(registers * 32, 256) * 4 : 64; }

}  // namespace

Kernel::Kernel(Module& owner, const Function& entry)
    : module(owner), function(entry), registers(registersOf(owner, entry)) {
  Decoder(*this).decodeKernel();
  maxDynamicShared = 48 * 1024 - std::min(staticShared, 48u * 1024);
}

u32 threadLimit(const Module& module, const Function& kernel) {
  return std::min(
      {1024u, kernel.maxThreads ? kernel.maxThreads : 1024u, 32 * warpsByRegisters(registersOf(module, kernel))});
}

u32 Kernel::blocksPerSm(u32 threads, u32 dynamicShared) const {
  const u32 warps = std::max(1u, (threads + 31) / 32);
  const u32 shared = roundUp(kSharedStart + staticShared + dynamicShared, 128);
  return std::min({options().blocksPerSm(), std::min(options().warpsPerSm(), warpsByRegisters(registers)) / warps,
                   options().sharedPerSm() / shared});
}

void Decoder::decodeKernel() {
  kernel.root.routine = routineFor(kernel.function);
  for (bool escapedAdded = false; !queue_.empty();) {
    decodeRoutine(*queue_.front());
    queue_.pop_front();
    if (callsIndirectly && !escapedAdded) {
      escapedAdded = true;
      for (const Function* f : kernel.module.escapedFunctions()) routineFor(*f);
    }
  }
  kernel.staticShared = roundUp(kSharedStart + kernel.staticShared, dynamicSharedAlign_) - kSharedStart;
  for (int row : dynamicSharedRows_) std::fill_n(kernel.constants[~row].lane, 32, kSharedStart + kernel.staticShared);
  if (growsStack || kernel.routines.size() > 1) kernel.localBytes += 16 * 1024;  // alloca and recursion
  followAccumulators();

  const auto& statements = bodies_.front().statements;
  kernel.onlyReturns = statements[0].opcode == "ret";
  kernel.hasNoBody = statements.size() > 1 && std::all_of(statements.begin(), statements.end() - 1, [](auto& s) {
                       return s.opcode == "exit" || s.opcode == "trap";
                     });
}

const Routine* Decoder::routineFor(const Function& function) {
  Routine& r = kernel.routines[function.address];
  if (!r.function) {
    r.function = &function;
    queue_.push_back(&r);
  }
  return &r;
}

void Decoder::decodeRoutine(Routine& routine) {
  routine_ = &routine;
  Body& body = bodies_.emplace_back(parseBody(*routine.function));
  auto& code = kernel.code;
  routine.entry = code.size();
  routine.frameBytes = body.frameBytes;
  routine.frameAlign = body.frameAlign;
  kernel.localBytes += roundUp(body.frameBytes + body.frameAlign, 16);
  routine.firstRow = kernel.rows++;
  routine.firstPred = kernel.preds;
  assignRegisters(body);

  std::vector<u32> startOf;
  for (const Statement& s : body.statements) {
    startOf.push_back(code.size());
    decodeStatement(s);
  }
  routine.endRow = kernel.rows;
  routine.endPred = kernel.preds;

  code[routine.entry].startsBlock = true;
  for (u32 pc = routine.entry; pc < code.size(); ++pc) {  // statement numbers become instruction numbers
    Instr& in = code[pc];
    if (in.flow == Flow::Branch) code[in.target = startOf[in.target]].startsBlock = true;
    for (u32& c : in.cases) code[c = startOf[c]].startsBlock = true;
    if (in.flow != Flow::Next && pc + 1 < code.size()) code[pc + 1].startsBlock = true;
  }
  rankInstructions(routine.entry, code.size());
}

void Decoder::decodeStatement(const Statement& s) {
  statement_ = &s;
  modifiers_ = s.modifiers;
  nextOperand_ = 0;
  if (!(decodeMove(*this) || decodeControl(*this) || decodeAccess(*this) || decodeSync(*this) || decodeAsync(*this) ||
        decodeMatrix(*this) || (hasFloatType() || is("cvt") ? decodeFloat(*this) : decodeInteger(*this))))
    unsupported("instruction " + std::string(s.opcode));
  if (!modifiers_.empty()) unsupported("modifier ." + std::string(modifiers_[0]));
  if (more()) unsupported("extra operand");
}

// Registers that live within one stretch of label-free code share slots, which keeps a warp in cache.
void Decoder::assignRegisters(Body& body) {
  struct Life {
    size_t last, stretch;
    bool temporary;
  };
  std::unordered_map<const Local*, Life> lives;
  size_t stretch = 0;
  for (size_t i = 0; i < body.statements.size(); ++i) {
    const Statement& s = body.statements[i];
    stretch += s.labelled;
    auto touch = [&](const Operand& o, bool defines) {
      forRegisters(o, [&](Local& r) {
        Life& life = lives.try_emplace(&r, Life{i, stretch, defines && r.type.bits <= 64}).first->second;
        life.last = i;
        life.temporary &= life.stretch == stretch;
      });
    };
    touch(s.guard, false);
    for (size_t k = s.operands.size(); k--;) touch(s.operands[k], k == 0 && definesFirstOperand(s));
  }
  std::vector<int> unused[2];
  for (size_t i = 0; i < body.statements.size(); ++i) {
    std::vector<Local*> used;
    auto collect = [&](Local& r) { used.push_back(&r); };
    forRegisters(body.statements[i].guard, collect);
    for (const Operand& o : body.statements[i].operands) forRegisters(o, collect);
    for (Local* r : used) {
      if (r->slot >= 0) continue;
      const bool isPred = r->type.kind == Type::Pred;
      if (lives[r].temporary && !unused[isPred].empty()) {
        r->slot = unused[isPred].back();
        unused[isPred].pop_back();
      } else {
        r->slot = isPred ? kernel.preds++ : kernel.rows++;
        kernel.rows += r->type.bits > 64;
      }
    }
    for (Local* r : used)
      if (Life& life = lives[r]; life.temporary && life.last == i) {
        life.last = ~size_t{};
        unused[r->type.kind == Type::Pred].push_back(r->slot);
      }
  }
}

void Decoder::rankInstructions(u32 begin, u32 end) {
  auto& code = kernel.code;
  auto jumps = [](const Instr& in) {
    return in.flow == Flow::Branch || in.flow == Flow::Switch || in.flow == Flow::Return || in.flow == Flow::Exit;
  };
  std::set<u32> leaders{begin};
  for (u32 pc = begin; pc < end; ++pc) {
    if (code[pc].flow == Flow::Branch) leaders.insert(code[pc].target);
    leaders.insert(code[pc].cases.begin(), code[pc].cases.end());
    if (jumps(code[pc])) leaders.insert(pc + 1);
  }
  const std::vector<u32> starts(leaders.begin(), leaders.end());  // the last is `end`
  auto blockAt = [&](u32 pc) { return u32(std::lower_bound(starts.begin(), starts.end(), pc) - starts.begin()); };
  std::vector<std::vector<u32>> successors(starts.size() - 1);
  for (u32 b = 0; b < successors.size(); ++b) {
    const Instr& last = code[starts[b + 1] - 1];
    if (last.flow == Flow::Branch) successors[b].push_back(blockAt(last.target));
    for (u32 c : last.cases) successors[b].push_back(blockAt(c));
    if (!jumps(last) || last.guard.index != kTruePred) successors[b].push_back(b + 1);
  }
  u32 rank = end;
  for (const BlockOrder order(successors); u32 b : order.lastFirst)
    for (u32 pc = starts[b + 1]; pc-- > starts[b];) code[pc].rank = --rank;
}

void Decoder::followAccumulators() {
  std::set<int> rows(kernel.accumulatorRows.begin(), kernel.accumulatorRows.end());
  for (size_t before = 0; before != rows.size();) {
    before = rows.size();
    for (auto [to, from] : moves)
      if (rows.count(from)) rows.insert(to);
  }
  kernel.accumulatorRows.assign(rows.begin(), rows.end());
}

void Decoder::unsupported(const std::string& what) const {
  die("unsupported " + what + "\n  kernel " + readable(kernel.function.name) + "\n  " +
      routine_->function->unit->quote(statement_->line));
}

bool Decoder::take(Text modifier) {
  const auto it = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (it == modifiers_.end()) return false;
  modifiers_.erase(it);
  return true;
}

int Decoder::choose(std::initializer_list<Text> modifiers) {
  for (const Text& m : modifiers)
    if (take(m)) return &m - modifiers.begin();
  return -1;
}

int Decoder::require(std::initializer_list<Text> modifiers) {
  const int index = choose(modifiers);
  if (index < 0)
    unsupported("form without ." + std::string(*modifiers.begin()) + (modifiers.size() > 1 ? " or the like" : ""));
  return index;
}

Text Decoder::takePrefixed(Text prefix) {
  for (Text m : modifiers_)
    if (m.starts_with(prefix)) return take(m), m;
  return {};
}

Type Decoder::type() {
  for (Text m : modifiers_)
    if (const auto t = typeNamed(m)) return take(m), *t;
  unsupported(modifiers_.empty() ? "form without a type" : "type ." + std::string(modifiers_.back()));
}

bool Decoder::hasFloatType() const {
  return std::any_of(modifiers_.begin(), modifiers_.end(),
                     [](Text m) { return typeNamed(m).value_or(Type{}).isFloat(); });
}

// A cluster is a single block, so its shared memory is the block's.
Space Decoder::space() {
  static constexpr std::pair<Text, Space> names[] = {{"global", Space::Global},      {"shared", Space::Shared},
                                                     {"shared::cta", Space::Shared}, {"shared::cluster", Space::Shared},
                                                     {"local", Space::Local},        {"const", Space::Const},
                                                     {"param", Space::Param},        {"param::entry", Space::Param},
                                                     {"param::func", Space::Param}};
  for (Text m : modifiers_)
    for (auto [name, space] : names)
      if (m == name) return take(m), space;
  return Space::Generic;
}

// Call after the other operands: a cache policy is the last one.
void Decoder::takeCacheHints() {
  choose({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  choose({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  choose({"L2::64B", "L2::128B", "L2::256B"});
  if (take("L2::cache_hint")) src();
}

const Operand& Decoder::peek(size_t ahead) const {
  if (ahead >= remaining()) unsupported("form with too few operands");
  return statement_->operands[nextOperand_ + ahead];
}

const Operand& Decoder::next() {
  const Operand& o = peek();
  ++nextOperand_;
  return o;
}

int Decoder::constant(u64 value) {
  const auto [it, fresh] = constants_.try_emplace(value, ~int(kernel.constants.size()));
  if (fresh) std::fill_n(kernel.constants.emplace_back().lane, 32, value);
  return it->second;
}

int Decoder::sharedAddress(const Variable& v) {
  const auto [it, fresh] = sharedRows_.try_emplace(&v);
  if (!fresh) return it->second;
  if (v.linkage == Linkage::Extern) {  // dynamic: placed once the static size is known
    dynamicSharedAlign_ = std::max(dynamicSharedAlign_, v.align);
    kernel.constants.emplace_back();
    return it->second = dynamicSharedRows_.emplace_back(~int(kernel.constants.size() - 1));
  }
  const u64 at = roundUp(kSharedStart + kernel.staticShared, v.align);
  kernel.staticShared = at + v.size - kSharedStart;
  return it->second = constant(at);
}

// Emits a step that computes an operand into a row of its own.
int Decoder::prepare(std::function<u64(const Warp&, int)> value) {
  const int row = kernel.rows++;
  emit([=](Warp& w, u32 mask) { forLanes(mask, [&](int l) { w.out(row)[l] = value(w, l); }); }).counted = 0;
  return row;
}

int Decoder::special(Text name) {
#define SPECIAL(text, value) \
  if (name == (text))        \
  return prepare([=]([[maybe_unused]] const Warp& w, [[maybe_unused]] int l) -> u64 { return value; })
  if (name.size() > 2 && name[name.size() - 2] == '.' && name.back() >= 'x') {
    const int axis = name.back() - 'x';
    name.remove_suffix(2);
    SPECIAL("%tid", w.thread(l) / (axis > 0 ? w.launch->threads[0] : 1) / (axis > 1 ? w.launch->threads[1] : 1) %
                        w.launch->threads[axis]);
    SPECIAL("%ntid", w.launch->threads[axis]);
    SPECIAL("%ctaid", w.block->id[axis]);
    SPECIAL("%clusterid", w.block->id[axis]);
    SPECIAL("%nctaid", w.launch->grid[axis]);
    SPECIAL("%nclusterid", w.launch->grid[axis]);
  }
  SPECIAL("%laneid", l);
  SPECIAL("%warpid", w.index);
  SPECIAL("%nwarpid", 64);
  SPECIAL("%smid", (w.block->id[0] + w.block->id[1] * w.launch->grid[0]) % options().sms);
  SPECIAL("%nsmid", options().sms);
  SPECIAL("%lanemask_eq", 1u << l);
  SPECIAL("%lanemask_lt", lowBits(l));
  SPECIAL("%lanemask_le", lowBits(l + 1));
  SPECIAL("%lanemask_gt", u32(~lowBits(l + 1)));
  SPECIAL("%lanemask_ge", u32(~lowBits(l)));
  SPECIAL("%clock", w.launch->instructions);
  SPECIAL("%clock64", w.launch->instructions);
  SPECIAL("%globaltimer", w.launch->instructions);
  SPECIAL("%globaltimer_lo", w.launch->instructions);
  SPECIAL("%clock_hi", w.launch->instructions >> 32);
  SPECIAL("%globaltimer_hi", w.launch->instructions >> 32);
  SPECIAL("%dynamic_smem_size", w.launch->dynamicShared);
  SPECIAL("%total_smem_size", w.block->shared.size() - kSharedStart);
  SPECIAL("%cluster_ctaid", 0);
  SPECIAL("%cluster_ctarank", 0);
  SPECIAL("%cluster_nctaid", 1);
  SPECIAL("%cluster_nctarank", 1);
#undef SPECIAL
  unsupported("or undefined name " + std::string(name));
}

int Decoder::src(const Operand& o, Type type) {
  if (o.kind == Operand::Integer || o.kind == Operand::Float32 || o.kind == Operand::Float64) {
    const double number = o.kind == Operand::Integer   ? double(i64(o.value))
                          : o.kind == Operand::Float32 ? fromBits<float>(o.value)
                                                       : fromBits<double>(o.value);
    if (type.kind == Type::F32 && o.kind != Operand::Float32) return constant(toBits(float(number)));
    if (type.kind == Type::F64 && o.kind != Operand::Float64) return constant(toBits(number));
    return constant(o.value);
  }
  if (o.kind == Operand::Vector && o.items.size() == 1) return src(o.items[0], type);
  if (o.kind != Operand::Name || o.negated) unsupported("source operand");

  int row;
  u64 offset = o.value;
  if (const Local* local = o.local) {
    if (local->kind == Local::Register && local->type.kind != Type::Pred)
      row = local->slot;
    else if (local->kind == Local::KernelParam)
      return constant(local->variable.address + offset);
    else if (local->kind != Local::Memory)
      unsupported("source operand " + std::string(o.name));
    else if (local->variable.space == Space::Shared)
      row = sharedAddress(local->variable);
    else
      row = frameRow(), offset += local->variable.address;
  } else if (const Symbol s = symbol(o.name); s.function) {
    if (!s.function->isKernel) routineFor(*s.function);
    row = constant(s.function->address);
  } else if (s.variable && s.variable->space == Space::Shared)
    row = sharedAddress(*s.variable);
  else if (s.variable && s.variable->address)
    return constant(s.variable->address + offset);
  else
    row = special(o.name);
  return offset ? prepare([=](const Warp& w, int l) { return w.row(row)[l] + offset; }) : row;
}

int Decoder::dst(const Operand& o) {
  if (o.kind == Operand::Sink) return kSinkRow;
  if (o.kind == Operand::Vector && o.items.size() == 1) return dst(o.items[0]);
  if (!o.local || o.local->kind != Local::Register || o.local->type.kind == Type::Pred) unsupported("destination");
  return o.local->slot;
}

std::vector<int> Decoder::srcs(Type type) {
  const Operand& o = next();
  std::vector<int> rows;
  if (o.kind != Operand::Vector) rows.push_back(src(o, type));
  if (o.local && o.local->type.bits > 64) rows.push_back(rows[0] + 1);
  for (const Operand& item : o.items) rows.push_back(src(item, type));
  return rows;
}

std::vector<int> Decoder::dsts() {
  const Operand& o = next();
  std::vector<int> rows;
  if (o.kind != Operand::Vector) rows.push_back(dst(o));
  if (o.local && o.local->type.bits > 64) rows.push_back(rows[0] + 1);
  for (const Operand& item : o.items) rows.push_back(dst(item));
  return rows;
}

Pred Decoder::srcPred() {
  const Operand& o = next();
  if (o.kind == Operand::Integer) return {kTruePred, o.value ? 0 : kAllLanes};
  return {dstPred(o), o.negated ? kAllLanes : 0};
}

int Decoder::dstPred(const Operand& o) {
  if (o.kind == Operand::Sink) return kSinkPred;
  if (!o.local || o.local->type.kind != Type::Pred) unsupported("predicate " + std::string(o.name));
  return o.local->slot;
}

u64 Decoder::immediate() {
  if (peek().kind != Operand::Integer) unsupported("operand where a number is needed");
  return next().value;
}

Address Decoder::address(const Operand& o, Space space) {
  if (o.kind != Operand::Address || o.items.empty()) unsupported("address");
  Operand base = o.items[0];
  Address a{space};
  if (base.kind == Operand::Name) std::swap(a.offset, base.value);
  const Local* local = base.local;
  const bool isRegister = local && local->kind == Local::Register;
  const Variable* named = isRegister ? nullptr : local ? &local->variable : symbol(base.name).variable;
  if (named && space == Space::Generic) a.space = named->space;
  if (a.space == Space::Param && (!routine_->function->isKernel || (local && local->kind == Local::Memory))) {
    a.space = Space::Local;
    a.isCallParam = true;
  }
  if (named && a.space == Space::Local)
    a.base = frameRow(), a.offset += named->address;
  else
    a.base = src(base);
  if (a.space == Space::Shared || (isRegister && local->type.bits == 32)) a.width = lowBits(32);
  return a;
}

Instr& Decoder::emit(Action run, Flow flow) {
  Instr& in = kernel.code.emplace_back();
  in.run = std::move(run);
  in.flow = flow;
  in.line = statement_->line;
  in.routine = routine_;
  if (const Operand& g = statement_->guard; g.kind == Operand::Name) in.guard = {dstPred(g), g.negated ? kAllLanes : 0};
  return in;
}

}  // namespace ptxsim
