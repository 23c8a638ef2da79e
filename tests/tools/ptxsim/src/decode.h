// Turns the statements of a kernel, and of all it can call, into executable instructions.
#pragma once
#include <type_traits>

#include "machine.h"

namespace ptxsim {

// A register value as a C++ type, and back.
template <class T>
inline T fromBits(u64 x) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(u32(x));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(x);
  else
    return T(x);
}
template <class T>
inline u64 toBits(T x) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<u32>(x);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<u64>(x);
  else
    return u64(x);
}
template <class T>
constexpr Type typeOf() {
  return {std::is_same_v<T, float> ? Type::F32 : std::is_same_v<T, double> ? Type::F64 : Type::Bits, 8 * sizeof(T)};
}

// An instruction's decoder consumes modifiers and operands; anything left over is an error.
class Decoder {
 public:
  explicit Decoder(Kernel& kernel) : kernel(kernel) {}
  void decodeKernel();

  bool is(Text name) const { return statement_->opcode == name; }
  [[noreturn]] void unsupported(const std::string& what = "form") const;

  // Modifiers
  bool take(Text modifier);
  int choose(std::initializer_list<Text> modifiers);   // the index of the one present, or -1
  int require(std::initializer_list<Text> modifiers);  // the same, but one must be
  Text takePrefixed(Text prefix);
  Type type();
  bool hasFloatType() const;
  Space space();
  void takeCacheHints();

  // Operands, in order
  bool more() const { return nextOperand_ < statement_->operands.size(); }
  size_t remaining() const { return statement_->operands.size() - nextOperand_; }
  const Operand& peek(size_t ahead = 0) const;
  const Operand& next();
  int src(const Operand& o, Type type = {});
  int src(Type type = {}) { return src(next(), type); }
  int dst(const Operand& o);
  int dst() { return dst(next()); }
  std::vector<int> srcs(Type type = {});  // a vector or a scalar; a .b128 register is two rows
  std::vector<int> dsts();
  Pred srcPred();
  int dstPred(const Operand& o);
  int dstPred() { return dstPred(next()); }
  u64 immediate();
  Address address(const Operand& o, Space space);
  Address address(Space space) { return address(next(), space); }
  int constant(u64 value);

  Instr& emit(Action run, Flow flow = Flow::Next);
  // Emits `d = f(a, ...)`, whose sources have the given types.
  template <class... Source, class F>
  void map(F f) {
    const int d = dst();
    const std::array<int, sizeof...(Source)> s{src(typeOf<Source>())...};
    [&]<size_t... I>(std::index_sequence<I...>) {
      emit([=](Warp& w, u32 mask) {
        u64* out = w.out(d);
        const u64* in[] = {w.row(s[I])...};
        const F op = f;
        mapLanes(mask, [&](int l) { out[l] = toBits(op(fromBits<Source>(in[I][l])...)); });
      });
    }(std::index_sequence_for<Source...>{});
  }

  Symbol symbol(Text name) const { return kernel.module.find(name, routine_->function->unit); }
  const Routine* routineFor(const Function& function);
  int frameRow() const { return routine_->firstRow; }

  Kernel& kernel;
  bool callsIndirectly = false, growsStack = false;
  std::vector<std::pair<int, int>> moves;  // 32-bit register copies: to, from

 private:
  void decodeRoutine(Routine& routine);
  void decodeStatement(const Statement& s);
  void assignRegisters(Body& body);
  void rankInstructions(u32 begin, u32 end);
  void followAccumulators();
  int sharedAddress(const Variable& v);
  int prepare(std::function<u64(const Warp&, int lane)> value);
  int special(Text name);

  Routine* routine_ = nullptr;
  const Statement* statement_ = nullptr;
  std::vector<Text> modifiers_;
  size_t nextOperand_ = 0;
  std::deque<Routine*> queue_;
  std::deque<Body> bodies_;
  std::unordered_map<u64, int> constants_;
  std::map<const Variable*, int> sharedRows_;
  std::vector<int> dynamicSharedRows_;
  u64 dynamicSharedAlign_ = 1;
};

// Each returns false for an opcode that is not its own.
bool decodeInteger(Decoder& d);
bool decodeFloat(Decoder& d);
bool decodeMove(Decoder& d);
bool decodeAccess(Decoder& d);
bool decodeControl(Decoder& d);
bool decodeSync(Decoder& d);
bool decodeAsync(Decoder& d);
bool decodeMatrix(Decoder& d);
// The same for a call to one of the functions that the driver supplies.
bool decodeSystemCall(Decoder& d, Text name, const CallSite& site);

}  // namespace ptxsim
