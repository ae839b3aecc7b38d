#include "Target/CPU/OrderedExtremes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sparsa {
namespace {

using Instructions = SetVector<Instruction *>;

/// The NaNs of one sign.
constexpr int32_t kNans = (1 << 23) - 1;

/// An extreme is kept as two keys. For a maximum, the largest of the bits as signed integers is
/// right if any has no sign. If all have one, the least as unsigned integers is; the second key
/// finds that, and is rotated so that negative NaNs come first. A minimum mirrors this.
enum Key : uint8_t { Plain, Rotated };
using Keys = std::array<Instruction *, 2>;

Intrinsic::ID extremeOf(Key key, bool isMaximum) {
  if (key == Plain)
    return isMaximum ? Intrinsic::smax : Intrinsic::umax;
  return isMaximum ? Intrinsic::umin : Intrinsic::smin;
}

Type *keyTypeOf(const Value &value) {
  return value.getType()->getWithNewType(Type::getInt32Ty(value.getContext()));
}

Value *encode(IRBuilder<> &builder, Key key, Value *value) {
  Value *bits = builder.CreateBitCast(value, keyTypeOf(*value));
  return key == Plain ? bits : builder.CreateAdd(bits, ConstantInt::get(bits->getType(), kNans));
}

Value *decode(IRBuilder<> &builder, const Keys &keys, bool isMaximum, Type *type) {
  Value *other =
      builder.CreateSub(keys[Rotated], ConstantInt::get(keys[Rotated]->getType(), kNans));
  Value *plainLoses =
      isMaximum ? builder.CreateIsNeg(keys[Plain]) : builder.CreateIsNotNeg(keys[Plain]);
  other = builder.CreateBitCast(other, type);
  return builder.CreateSelect(builder.CreateOr(plainLoses, builder.CreateFCmpUNO(other, other)),
                              other, builder.CreateBitCast(keys[Plain], type));
}

bool isExtreme(const Instruction &instruction, Intrinsic::ID extreme) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  Type *type = instruction.getType();
  return call != nullptr && call->getIntrinsicID() == extreme && type->isVectorTy() &&
         type->getScalarType()->isFloatTy();
}

bool onlyMoves(const Value *value) { return isa<PHINode, SelectInst, ShuffleVectorInst>(value); }

/// The extremes that feed each other, and what moves their results. A lone one would not repay its
/// keys.
Instructions findChains(Function &function, Intrinsic::ID extreme) {
  Instructions chains;
  for (Instruction &first : instructions(function)) {
    if (!isExtreme(first, extreme))
      continue;
    Instructions reached;
    reached.insert(&first);
    Instructions fed;
    for (size_t next = 0; next < reached.size(); ++next)
      for (User *user : reached[next]->users()) {
        auto *reader = cast<Instruction>(user);
        if (isExtreme(*reader, extreme))
          fed.insert(reader);
        else if (onlyMoves(reader))
          reached.insert(reader);
      }
    if (!fed.empty()) {
      chains.insert_range(reached);
      chains.insert_range(fed);
    }
  }
  return chains;
}

/// The same operation on keys. Its operands are still those of `original`.
Instruction *copyFor(Key key, Instruction *original, bool isMaximum) {
  Type *type = keyTypeOf(*original);
  Instruction *copy = original->clone();
  copy->dropPoisonGeneratingFlags();
  copy->mutateType(type);
  if (auto *call = dyn_cast<CallInst>(copy)) {
    call->setAttributes({});
    call->setCalledFunction(
        Intrinsic::getOrInsertDeclaration(original->getModule(), extremeOf(key, isMaximum), type));
  }
  copy->insertBefore(original->getIterator());
  return copy;
}

/// Where the value of `use` is needed.
Instruction *placeOf(const Use &use) {
  if (auto *merge = dyn_cast<PHINode>(use.getUser()))
    return merge->getIncomingBlock(use)->getTerminator();
  return cast<Instruction>(use.getUser());
}

void orderChains(Function &function, Intrinsic::ID extreme) {
  bool isMaximum = extreme == Intrinsic::maximum;
  MapVector<Value *, Keys> copies;
  for (Instruction *original : findChains(function, extreme))
    copies[original] = {copyFor(Plain, original, isMaximum), copyFor(Rotated, original, isMaximum)};
  for (const Keys &keys : llvm::make_second_range(copies))
    for (Key key : {Plain, Rotated})
      for (Use &operand : keys[key]->operands()) {
        if (!operand->getType()->isFPOrFPVectorTy())
          continue;
        IRBuilder<> builder(placeOf(operand));
        Value *known = copies.lookup(operand)[key];
        operand.set(known != nullptr ? known : encode(builder, key, operand));
      }
  for (const auto &[original, keys] : copies) {
    IRBuilder<> builder(function.getContext());
    builder.SetInsertPoint(*keys[Rotated]->getInsertionPointAfterDef());
    original->replaceAllUsesWith(decode(builder, keys, isMaximum, original->getType()));
  }
  for (Value *original : llvm::make_first_range(copies))
    cast<Instruction>(original)->eraseFromParent();
}

} // namespace

void orderExtremes(Function &function) {
  orderChains(function, Intrinsic::maximum);
  orderChains(function, Intrinsic::minimum);
}

} // namespace sparsa
