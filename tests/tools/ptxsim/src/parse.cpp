// Turns PTX text into the structures of ptx.h.
#include <cctype>
#include <cstdlib>

#include "ptx.h"

namespace ptxsim {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWord(char c) { return std::isalnum(u8(c)) || c == '_' || c == '$' || c == '%'; }
bool isName(Text t) { return !t.empty() && isWord(t[0]) && !isDigit(t[0]) && t != "WARP_SZ"; }

std::vector<Token> tokenize(Text s) {
  std::vector<Token> tokens;
  u32 line = 1;
  auto peek = [&](size_t i) { return i < s.size() ? s[i] : '\0'; };
  auto find = [&](Text what, size_t from) { return std::min(s.find(what, from), s.size()); };
  for (size_t i = 0, end; i < s.size(); i = end) {
    const char c = s[i];
    end = i + 1;
    if (std::isspace(u8(c))) {
      line += c == '\n';
    } else if (c == '/' && peek(end) == '/') {
      end = find("\n", i);
    } else if (c == '/' && peek(end) == '*') {
      end = std::min(find("*/", i + 2) + 2, s.size());
      line += std::count(s.begin() + i, s.begin() + end, '\n');
    } else {
      if (c == '"')
        end = find("\"", end) + 1;
      else if ((c == '<' || c == '>') && peek(end) == c)
        ++end;
      else if (c == '.' || isWord(c))
        for (;; ++end) {  // an opcode keeps its dots; a directive stops at the next one
          const char n = peek(end);
          const bool exponent = isDigit(c) && !std::isalpha(u8(peek(i + 1))) && (s[end - 1] | 32) == 'e';
          if (n == ':' && peek(end + 1) == ':')
            ++end;
          else if (!isWord(n) && !(n == '.' && c != '.') && !(exponent && (n == '-' || n == '+')))
            break;
        }
      const Text text = s.substr(i, end - i);
      if (text == ".loc" || text == ".file")
        end = find("\n", i);
      else
        tokens.push_back({text, line});
    }
  }
  tokens.push_back({"", line});
  return tokens;
}

// What the unit and body parsers share: token access, literals and declarations.
class Reader {
 public:
  Reader(const Unit& unit, size_t at) : unit_(unit), at_(at) {}

 protected:
  Text peek(size_t ahead = 0) const { return unit_.tokens[std::min(at_ + ahead, unit_.tokens.size() - 1)].text; }
  Text next() {
    if (peek().empty()) fail("unexpected end");
    return unit_.tokens[at_++].text;
  }
  bool accept(Text t) { return peek() == t && ++at_; }
  void expect(Text t) {
    if (!accept(t)) fail("expected " + std::string(t));
  }
  void skipPast(Text t) {
    while (next() != t) {
    }
  }
  void skipBraces() {
    expect("{");
    for (int depth = 1; depth;) {
      const Text t = next();
      depth += (t == "{") - (t == "}");
    }
  }
  [[noreturn]] void fail(const std::string& what) const {
    die("cannot parse PTX: " + what + " at '" + std::string(peek()) + "'\n  " + unit_.quote(unit_.tokens[at_].line));
  }

  // An integer constant expression.
  u64 integer(int least = 0) {
    static const auto& precedence = *new std::map<Text, int>{{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                                             {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}};
    u64 x = primary();
    for (;;) {
      const auto it = precedence.find(peek());
      if (it == precedence.end() || it->second <= least) return x;
      const char op = next()[0];
      const u64 y = integer(it->second);
      if (op == '/' && !y) fail("division by zero");
      x = op == '|'   ? x | y
          : op == '^' ? x ^ y
          : op == '&' ? x & y
          : op == '<' ? x << y
          : op == '>' ? i64(x) >> y
          : op == '+' ? x + y
          : op == '-' ? x - y
          : op == '*' ? x * y
                      : i64(x) / i64(y);
    }
  }

  Operand literal() {
    const bool minus = peek() == "-";
    const std::string t(peek(minus));
    const char radix = t.size() > 2 && t[0] == '0' ? t[1] | 32 : 0;
    Operand o;
    if (radix == 'f' || radix == 'd') {
      o.kind = radix == 'f' ? Operand::Float32 : Operand::Float64;
      o.value = std::strtoull(t.c_str() + 2, nullptr, 16);
    } else if (isDigit(t[0]) && radix != 'x' && t.find_first_of(".eE") != t.npos) {
      o.kind = Operand::Float64;
      o.value = std::bit_cast<u64>(std::strtod(t.c_str(), nullptr));
    } else {
      o.kind = Operand::Integer;
      o.value = integer();
      return o;
    }
    at_ += 1 + minus;
    o.value ^= u64(minus) << (o.kind == Operand::Float32 ? 31 : 63);
    return o;
  }

  std::optional<Space> space() {
    static const auto& names = *new std::map<Text, Space>{{".global", Space::Global},
                                                          {".shared", Space::Shared},
                                                          {".local", Space::Local},
                                                          {".const", Space::Const},
                                                          {".param", Space::Param}};
    const auto it = names.find(peek());
    if (it == names.end()) return {};
    ++at_;
    return it->second;
  }

  // Everything after the state space: attributes, name, dimensions and initialiser.
  Variable variable(Space where) {
    Variable v;
    v.space = where;
    Type type;
    u64 elements = 1, align = 0;
    while (peek().starts_with('.')) {
      if (accept(".align"))
        align = integer();
      else if (accept(".v2"))
        elements = 2;
      else if (accept(".v4"))
        elements = 4;
      else if (accept(".ptr")) {  // describes the pointee
        space();
        if (accept(".align")) integer();
      } else if (auto t = typeNamed(peek().substr(1)))
        type = *t, ++at_;
      else
        fail("unsupported attribute");
    }
    v.size = type.bytes() * elements;
    v.align = align ? align : v.size;
    v.name = next();
    for (; accept("["); expect("]")) v.size *= peek() == "]" ? 0 : integer();
    if (accept("=")) initialiser(v, type);
    v.size = std::max<u64>(v.size, v.initial.size());
    return v;
  }

  const Unit& unit_;
  size_t at_;

 private:
  u64 primary() {
    if (accept("-")) return -primary();
    if (accept("+")) return primary();
    if (accept("~")) return ~primary();
    if (accept("!")) return !primary();
    if (accept("WARP_SZ")) return 32;
    if (accept("(")) {
      const u64 x = integer();
      expect(")");
      return x;
    }
    const std::string t(peek());
    const bool binary = t.starts_with("0b") || t.starts_with("0B");
    char* end;
    const u64 x = std::strtoull(t.c_str() + 2 * binary, &end, binary ? 2 : 0);
    if (!isDigit(t[0]) || (*end && Text(end) != "U")) fail("expected a number");
    ++at_;
    return x;
  }

  void initialiser(Variable& v, Type type) {
    if (accept("{")) {
      do {
        if (peek() == "{") fail("nested initialiser lists are unsupported");
        initialiser(v, type);
      } while (accept(","));
      return expect("}");
    }
    u64 bits = 0;
    const bool masked = isDigit(peek()[0]) && peek(1) == "(";  // 0xFF00(symbol): one byte of an address
    if (masked || isName(peek())) {
      Variable::Fixup fixup{v.initial.size(), type.bytes(), 0, 0, {}};
      if (masked) fixup.shift = std::countr_zero(primary()), expect("(");
      const bool generic = peek(1) == "(" && accept("generic") && accept("(");
      fixup.symbol = next();
      if (generic) expect(")");
      if (peek() == "+" || peek() == "-") fixup.addend = integer();
      if (masked) expect(")");
      v.fixups.push_back(fixup);
    } else {
      const Operand o = literal();
      bits = o.value;
      if (type.kind == Type::F32 && o.kind == Operand::Float64)
        bits = std::bit_cast<u32>(float(std::bit_cast<double>(bits)));
    }
    for (u32 i = 0; i < type.bytes(); ++i) v.initial.push_back(i < 8 ? bits >> 8 * i : 0);
  }
};

class UnitParser : Reader {
 public:
  explicit UnitParser(Unit& unit) : Reader(unit, 0), out_(unit) {}

  void parse() {
    while (!peek().empty()) {
      if (accept(".version"))
        next();
      else if (accept(".address_size"))
        expect("64");
      else if (accept(".target")) {
        out_.arch = std::atoi(next().data() + 3);
        while (accept(",")) expect("debug");
      } else if (accept(".section"))
        next(), skipBraces();
      else if (accept(".pragma"))
        skipPast(";");
      else if (accept(".alias")) {
        const Text alias = next();
        expect(",");
        out_.aliases.emplace_back(alias, next());
        expect(";");
      } else
        definition();
    }
  }

 private:
  void definition() {
    const Linkage linkage = accept(".extern")                      ? Linkage::Extern
                            : accept(".visible")                   ? Linkage::Visible
                            : accept(".weak") || accept(".common") ? Linkage::Weak
                                                                   : Linkage::Internal;
    if (auto where = space()) {
      out_.variables.push_back(variable(*where));
      out_.variables.back().linkage = linkage;
      return expect(";");
    }
    Function f;
    f.unit = &out_;
    f.linkage = linkage;
    f.isKernel = accept(".entry");
    if (!f.isKernel && !accept(".func")) fail("unsupported directive");
    f.results = parameters(f);
    f.name = next();
    f.params = parameters(f);
    while (peek().starts_with('.')) attribute(f);
    if (accept(";")) return;
    f.bodyAt = at_;
    skipBraces();
    out_.functions.push_back(std::move(f));
  }

  std::vector<Variable> parameters(Function& f) {
    std::vector<Variable> list;
    if (!accept("(")) return list;
    for (; !accept(")"); accept(",")) {
      expect(".param");
      Variable& v = list.emplace_back(variable(Space::Param));
      v.address = roundUp(f.paramBytes, v.align);
      f.paramBytes = v.address + v.size;
    }
    return list;
  }

  void attribute(Function& f) {
    auto triple = [&] {
      std::array<u32, 3> n{u32(integer()), 1, 1};
      for (int i = 1; i < 3 && accept(","); ++i) n[i] = integer();
      return n;
    };
    if (accept(".maxntid")) {
      const auto n = triple();
      f.maxThreads = n[0] * n[1] * n[2];
    } else if (accept(".reqntid"))
      f.requiredThreads = triple();
    else if (accept(".maxnreg"))
      f.maxRegisters = integer();
    else if (accept(".minnctapersm") || accept(".maxnctapersm") || accept(".maxclusterrank"))
      integer();
    else if (accept(".pragma"))
      skipPast(";");
    else if (!accept(".noreturn"))
      fail("unsupported function attribute");
  }

  Unit& out_;
};

class BodyParser : Reader {
 public:
  explicit BodyParser(const Function& f) : Reader(*f.unit, f.bodyAt) {
    scopes_.emplace_back();
    for (const auto* list : {&f.results, &f.params})
      for (const Variable& v : *list) {
        declare(v.name, f.isKernel ? Local::KernelParam : Local::Memory).variable = v;
        body_.frameAlign = std::max<u32>(body_.frameAlign, v.align);
      }
    body_.frameBytes = frameTop_ = f.isKernel ? 0 : f.paramBytes;
  }

  Body parse() {
    do item();
    while (scope_);
    Statement& end = body_.statements.emplace_back();  // running off the end returns
    end.opcode = "ret";
    end.line = unit_.tokens[at_ - 1].line;
    end.labelled = labelled_;
    for (Statement& s : body_.statements) {
      bind(s.guard, s.scope);
      for (Operand& o : s.operands) bind(o, s.scope);
    }
    return std::move(body_);
  }

 private:
  struct Scope {
    int parent = -1;
    u32 frameTop = 0;
    std::unordered_map<Text, Local*> names;
    std::unordered_map<Text, std::pair<Type, u64>> families;  // %r<n>
  };

  Local& declare(Text name, Local::Kind kind) { return declareIn(scope_, name, kind); }
  Local& declareIn(int scope, Text name, Local::Kind kind) {
    Local& l = body_.locals.emplace_back();
    l.kind = kind;
    return *(scopes_[scope].names[name] = &l);
  }

  Local* lookUp(Text name, int scope) {
    const size_t stem = name.find_last_not_of("0123456789") + 1;
    for (; scope >= 0; scope = scopes_[scope].parent) {
      Scope& s = scopes_[scope];
      if (auto it = s.names.find(name); it != s.names.end()) return it->second;
      const auto family = s.families.find(name.substr(0, stem));
      if (stem < name.size() && family != s.families.end() &&
          u64(std::atoll(name.data() + stem)) < family->second.second) {
        Local& l = declareIn(scope, name, Local::Register);
        l.type = family->second.first;
        return &l;
      }
    }
    return nullptr;
  }

  void bind(Operand& o, int scope) {
    if (o.kind == Operand::Name) o.local = lookUp(o.name, scope);
    if (o.local && o.local->targets.empty())
      for (Text name : o.local->branches) o.local->targets.push_back(lookUp(name, scope));
    for (Operand& item : o.items) bind(item, scope);
  }

  void item() {
    if (accept("{")) {
      scopes_.push_back({scope_, frameTop_, {}, {}});
      scope_ = scopes_.size() - 1;
    } else if (accept("}")) {
      frameTop_ = scopes_[scope_].frameTop;
      scope_ = scopes_[scope_].parent;
    } else if (accept(";")) {
    } else if (accept(".pragma"))
      skipPast(";");
    else if (accept(".reg"))
      registers();
    else if (auto where = space())
      memory(*where);
    else if (peek(1) == ":")
      label();
    else
      instruction();
  }

  void registers() {
    const auto type = typeNamed(peek().substr(1));
    if (!type) fail("unsupported register type");
    next();
    do {
      const Text name = next();
      if (accept("<"))
        scopes_[scope_].families[name] = {*type, integer()}, expect(">");
      else
        declare(name, Local::Register).type = *type;
    } while (accept(","));
  }

  void memory(Space where) {
    if (where == Space::Global || where == Space::Const) fail("unsupported declaration inside a function");
    Variable v = variable(where);
    if (where != Space::Shared) {
      v.address = roundUp(frameTop_, v.align);
      frameTop_ = v.address + v.size;
      body_.frameBytes = std::max(body_.frameBytes, frameTop_);
      body_.frameAlign = std::max<u32>(body_.frameAlign, v.align);
    }
    declare(v.name, Local::Memory).variable = v;
  }

  void label() {
    Local& l = declare(next(), Local::Label);
    expect(":");
    if (accept(".callprototype") || accept(".calltargets")) {
      l.kind = Local::Prototype;
      skipPast(";");
    } else if (accept(".branchtargets")) {
      do l.branches.push_back(next());
      while (accept(","));
    } else {
      l.statement = body_.statements.size();
      labelled_ = true;
    }
  }

  void instruction() {
    Statement s;
    s.line = unit_.tokens[at_].line;
    s.scope = scope_;
    s.labelled = labelled_;
    labelled_ = false;
    if (accept("@")) {
      s.guard.kind = Operand::Name;
      s.guard.negated = accept("!");
      s.guard.name = next();
    }
    if (!isName(peek())) fail("unsupported directive");
    const Text word = next();
    size_t dot = word.find('.');
    s.opcode = word.substr(0, dot);
    for (size_t from; dot != Text::npos;) {
      dot = word.find('.', from = dot + 1);
      s.modifiers.push_back(word.substr(from, dot - from));
    }
    while (peek().starts_with('.')) s.modifiers.push_back(next().substr(1));
    s.operands = operands(";", s.opcode == "call");
    body_.statements.push_back(std::move(s));
  }

  std::vector<Operand> operands(Text close, bool inCall = false) {
    std::vector<Operand> list;
    if (accept(close)) return list;
    do list.push_back(operand(inCall));
    while (accept(","));
    expect(close);
    return list;
  }

  Operand operand(bool inCall) {
    Operand o;
    if (accept("{"))
      o.kind = Operand::Vector, o.items = operands("}");
    else if (accept("["))
      o.kind = Operand::Address, o.items = operands("]");
    else if (inCall && accept("("))
      o.kind = Operand::List, o.items = operands(")");
    else if (accept("_"))
      o.kind = Operand::Sink;
    else if (isName(peek(peek() == "!"))) {
      o.kind = Operand::Name;
      o.negated = accept("!");
      o.name = next();
      if (peek() == "+" || peek() == "-") o.value = integer();
    } else
      return literal();
    if (!accept("|")) return o;
    Operand pair;
    pair.kind = Operand::Pair;
    pair.items = {o, operand(false)};
    return pair;
  }

  Body body_;
  std::deque<Scope> scopes_;
  int scope_ = 0;
  u32 frameTop_ = 0;
  bool labelled_ = false;
};

}  // namespace

std::optional<Type> typeNamed(Text name) {
  using T = Type;
  static const auto& types = *new std::unordered_map<Text, Type>{
      {"pred", {T::Pred, 1}},       {"b8", {T::Bits, 8}},        {"b16", {T::Bits, 16}},
      {"b32", {T::Bits, 32}},       {"b64", {T::Bits, 64}},      {"b128", {T::Bits, 128}},
      {"u8", {T::Unsigned, 8}},     {"u16", {T::Unsigned, 16}},  {"u32", {T::Unsigned, 32}},
      {"u64", {T::Unsigned, 64}},   {"s8", {T::Signed, 8}},      {"s16", {T::Signed, 16}},
      {"s32", {T::Signed, 32}},     {"s64", {T::Signed, 64}},    {"f16", {T::F16, 16}},
      {"f16x2", {T::F16, 16, 2}},   {"bf16", {T::BF16, 16}},     {"bf16x2", {T::BF16, 16, 2}},
      {"f32x2", {T::F32, 32, 2}},   {"tf32", {T::TF32, 32}},     {"f32", {T::F32, 32}},
      {"f64", {T::F64, 64}},        {"e4m3", {T::E4M3, 8}},      {"e4m3x2", {T::E4M3, 8, 2}},
      {"e5m2", {T::E5M2, 8}},       {"e5m2x2", {T::E5M2, 8, 2}}, {"u16x2", {T::Unsigned, 16, 2}},
      {"s16x2", {T::Signed, 16, 2}}};
  const auto it = types.find(name);
  if (it == types.end()) return {};
  return it->second;
}

Unit::Unit(std::string unitName, std::string text) : name(std::move(unitName)), source(std::move(text)) {
  tokens = tokenize(source);
  UnitParser(*this).parse();
}

std::string Unit::quote(u32 line) const {
  size_t from = 0;
  for (u32 i = 1; i < line; ++i) from = source.find('\n', from) + 1;
  return format("PTX %s line %u: ", name.c_str(), line) +
         source.substr(from, std::min<size_t>(source.find('\n', from) - from, 200));
}

Body parseBody(const Function& function) { return BodyParser(function).parse(); }

}  // namespace ptxsim
