#include "ScalarProgram.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::relayout;

using Bits = ArrayRef<APInt>;
using Function = std::function<APInt(Bits)>;
static constexpr auto kNearest = APFloat::rmNearestTiesToEven;

unsigned relayout::getBitWidth(Type type) {
  return type.isIndex() ? IndexType::kInternalStorageBitWidth
                        : type.getIntOrFloatBitWidth();
}

static const llvm::fltSemantics &getSemantics(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

template <APFloat::roundingMode Mode>
static APFloat roundTo(const APFloat &a, const APFloat &) {
  APFloat rounded = a;
  rounded.roundToIntegral(Mode);
  return rounded;
}

/// An op from floats to a float of the same type.
static Function getFloatFunction(Operation *op) {
  using F = const APFloat &;
  auto function =
      StringSwitch<APFloat (*)(F, F)>(op->getName().getStringRef())
          .Case("arith.addf", [](F a, F b) { return a + b; })
          .Case("arith.subf", [](F a, F b) { return a - b; })
          .Case("arith.mulf", [](F a, F b) { return a * b; })
          .Case("arith.divf", [](F a, F b) { return a / b; })
          .Case("arith.negf", [](F a, F) { return -a; })
          .Case("arith.maximumf", [](F a, F b) { return llvm::maximum(a, b); })
          .Case("arith.minimumf", [](F a, F b) { return llvm::minimum(a, b); })
          .Case("arith.maxnumf", [](F a, F b) { return llvm::maxnum(a, b); })
          .Case("arith.minnumf", [](F a, F b) { return llvm::minnum(a, b); })
          .Case("math.absf", [](F a, F) { return llvm::abs(a); })
          .Case("math.round", roundTo<APFloat::rmNearestTiesToAway>)
          .Case("math.roundeven", roundTo<kNearest>)
          .Case("math.floor", roundTo<APFloat::rmTowardNegative>)
          .Case("math.ceil", roundTo<APFloat::rmTowardPositive>)
          .Default(nullptr);
  if (!function)
    return nullptr;
  const llvm::fltSemantics *type = &getSemantics(op->getResult(0).getType());
  return [=](Bits in) {
    return function(APFloat(*type, in.front()), APFloat(*type, in.back()))
        .bitcastToAPInt();
  };
}

static Function getIntegerFunction(Operation *op) {
  using namespace llvm::APIntOps;
  unsigned width = getBitWidth(op->getResult(0).getType());
  return StringSwitch<Function>(op->getName().getStringRef())
      .Case("arith.addi", [](Bits in) { return in[0] + in[1]; })
      .Case("arith.subi", [](Bits in) { return in[0] - in[1]; })
      .Case("arith.muli", [](Bits in) { return in[0] * in[1]; })
      .Case("arith.andi", [](Bits in) { return in[0] & in[1]; })
      .Case("arith.ori", [](Bits in) { return in[0] | in[1]; })
      .Case("arith.xori", [](Bits in) { return in[0] ^ in[1]; })
      .Case("arith.maxsi", [](Bits in) { return smax(in[0], in[1]); })
      .Case("arith.minsi", [](Bits in) { return smin(in[0], in[1]); })
      .Case("arith.maxui", [](Bits in) { return umax(in[0], in[1]); })
      .Case("arith.minui", [](Bits in) { return umin(in[0], in[1]); })
      .Case("arith.select", [](Bits in) { return in[in[0].isOne() ? 1 : 2]; })
      .Cases({"arith.extsi", "arith.trunci", "arith.index_cast"},
             [=](Bits in) { return in[0].sextOrTrunc(width); })
      .Cases({"arith.extui", "arith.bitcast"},
             [=](Bits in) { return in[0].zext(width); })
      .Default(nullptr);
}

/// An op that has a float on one side and another type on the other.
static Function getMixedFunction(Operation *op) {
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  auto narrowing = dyn_cast<arith::TruncFOp>(op);
  if (isa<arith::ExtFOp>(op) || (narrowing && !narrowing.getRoundingmode()))
    return [from = &getSemantics(from), to = &getSemantics(to)](Bits in) {
      APFloat value(*from, in[0]);
      bool inexact = false;
      value.convert(*to, kNearest, &inexact);
      return value.bitcastToAPInt();
    };
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return [to, isSigned = isa<arith::SIToFPOp>(op)](Bits in) {
      APFloat value(getSemantics(to));
      value.convertFromAPInt(in[0], isSigned, kNearest);
      return value.bitcastToAPInt();
    };
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return [from, to, isUnsigned = isa<arith::FPToUIOp>(op)](Bits in) {
      APSInt value(getBitWidth(to), isUnsigned);
      bool exact = false;
      APFloat(getSemantics(from), in[0])
          .convertToInteger(value, APFloat::rmTowardZero, &exact);
      return APInt(value);
    };
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return [from, predicate = test.getPredicate()](Bits in) {
      return APInt(1, arith::applyCmpPredicate(
                          predicate, APFloat(getSemantics(from), in[0]),
                          APFloat(getSemantics(from), in[1])));
    };
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return [predicate = test.getPredicate()](Bits in) {
      return APInt(1, arith::applyCmpPredicate(predicate, in[0], in[1]));
    };
  return nullptr;
}

Function ScalarProgram::getFunction(Operation *op) {
  APInt integer;
  APFloat real(0.0);
  if (matchPattern(op, m_ConstantFloat(&real)))
    return [bits = real.bitcastToAPInt()](Bits) { return bits; };
  if (matchPattern(op, m_ConstantInt(&integer)))
    return [integer](Bits) { return integer; };
  if (op->getNumOperands() == 0)
    return nullptr;
  for (auto *get : {getFloatFunction, getIntegerFunction, getMixedFunction})
    if (Function function = get(op))
      return function;
  return nullptr;
}

std::optional<size_t> ScalarProgram::add(Value value,
                                         DenseMap<Value, size_t> &slots) {
  if (auto known = slots.find(value); known != slots.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumResults() != 1 || !value.getType().isIntOrIndexOrFloat())
    return std::nullopt;
  Instruction instruction{getFunction(op), {}};
  if (!instruction.function)
    return std::nullopt;
  for (Value operand : op->getOperands()) {
    std::optional<size_t> slot = add(operand, slots);
    if (!slot)
      return std::nullopt;
    instruction.operands.push_back(*slot);
  }
  llvm::raw_string_ostream os(listing);
  os << op->getName() << op->getAttrDictionary() << value.getType();
  llvm::interleaveComma(instruction.operands, os);
  instructions.push_back(std::move(instruction));
  return slots[value] = instructions.size();
}

std::optional<ScalarProgram> ScalarProgram::compile(Value result,
                                                    Value argument) {
  ScalarProgram program;
  DenseMap<Value, size_t> slots{{argument, 0}};
  std::optional<size_t> slot = program.add(result, slots);
  if (!slot)
    return std::nullopt;
  program.result = *slot;
  program.values.resize(program.instructions.size() + 1);
  return program;
}

APInt ScalarProgram::run(const APInt &argument) {
  values[0] = argument;
  SmallVector<APInt, 3> operands;
  for (auto [i, instruction] : llvm::enumerate(instructions)) {
    operands.clear();
    for (size_t slot : instruction.operands)
      operands.push_back(values[slot]);
    values[i + 1] = instruction.function(operands);
  }
  return values[result];
}
