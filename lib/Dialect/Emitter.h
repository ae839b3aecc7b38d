#pragma once

#include "mlir/IR/Builders.h"
#include "sparsa/Dialect/Iter.h"
#include "sparsa/Runtime/KernelSpec.h"

namespace sparsa {

using Values = llvm::SmallVector<mlir::Value>;

/// A builder with shorthand for the arithmetic and control flow of loop nests. It folds as it
/// goes, so a condition that is known at compile time is a constant and costs no branch.
class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Value = mlir::Value;

  Value constant(int64_t value);
  Value boolean(bool value);
  Value zero(mlir::Type type);
  /// An unsigned integer or an index as i64, and back.
  Value toI64(Value value);
  Value fromI64(Value value, mlir::Type type);

  Value add(Value lhs, Value rhs);
  Value add(Value lhs, int64_t rhs) { return add(lhs, constant(rhs)); }
  Value sub(Value lhs, Value rhs);
  Value mul(Value lhs, Value rhs);
  Value mul(Value lhs, int64_t rhs) { return mul(lhs, constant(rhs)); }
  /// Of numbers that are not negative.
  Value div(Value lhs, Value rhs);
  Value rem(Value lhs, Value rhs);
  Value shiftRight(Value value, Value bits);
  Value min(Value lhs, Value rhs);
  Value max(Value lhs, Value rhs);
  Value less(Value lhs, Value rhs);
  Value equal(Value lhs, Value rhs);
  /// Bitwise. A null operand stands for true.
  Value both(Value lhs, Value rhs);
  Value either(Value lhs, Value rhs);
  Value negate(Value condition);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value affine(mlir::AffineExpr expression, mlir::ValueRange dimensions);

  /// A number from the launch or, given `element`, a buffer.
  Value provided(ParameterSource source, mlir::Type element = {}, unsigned number = 0);
  Value load(Value buffer, Value position);
  void store(Value value, Value buffer, Value position);

  Values branch(Value condition, mlir::TypeRange types, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  Value choose(Value condition, llvm::function_ref<Value()> ifTrue, Value ifFalse);
  /// A null condition stands for true.
  void onlyIf(Value condition, llvm::function_ref<void()> body);
  Values whileLoop(mlir::ValueRange inits, llvm::function_ref<Value(mlir::ValueRange)> condition,
                   llvm::function_ref<Values(mlir::ValueRange)> body);
  /// The first number from `begin` on that `isBefore` denies, or `end`. It must deny all later
  /// ones.
  Value bisect(Value begin, Value end, llvm::function_ref<Value(Value)> isBefore);
  Values forLoop(Value begin, Value end, Value step, mlir::ValueRange inits,
                 llvm::function_ref<Values(Value, mlir::ValueRange)> body);
  void forEach(Value begin, Value end, llvm::function_ref<void(Value)> body);
};

/// Adds every dialect that a kernel may hold at some stage before it is lowered for a target.
void insertKernelDialects(mlir::DialectRegistry &registry);

/// In memory, of an element or a vector of them.
unsigned byteSizeOf(mlir::Type type);

/// The value of a condition that is a constant.
std::optional<bool> knownTruth(mlir::Value condition);

/// Erases the operations in `root` whose results nothing needs.
void eraseDeadCode(mlir::Operation *root);

} // namespace sparsa
