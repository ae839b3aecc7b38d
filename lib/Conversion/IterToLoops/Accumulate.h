#pragma once

#include "Dialect/Combiner.h"

namespace sparsa {

/// As `emitCombine`, but a product may be added without being rounded first.
mlir::Value emitAccumulate(Emitter &emitter, Combiner combiner, mlir::Value total,
                           mlir::Value term);
/// The same for a vector of terms, one after the other.
mlir::Value emitAccumulateElements(Emitter &emitter, Combiner combiner, mlir::Value total,
                                   mlir::Value terms);

/// What a loop carries between iterations: the totals of a reduction, or its own values.
class Carried {
public:
  Carried(mlir::ArrayAttr combiners, mlir::TypeRange results, mlir::ValueRange inits)
      : combiners(combinersOf(combiners)), types(results), inits(inits) {}

  Values first(Emitter &emitter) const;
  /// Emits a copy of `body`, which takes `arguments` and then any values that the loop carries.
  Values next(Emitter &emitter, mlir::Block &body, Values arguments, mlir::ValueRange now) const;

private:
  llvm::SmallVector<Combiner> combiners;
  llvm::SmallVector<mlir::Type> types;
  Values inits;
};

/// Emits a copy of a block, and returns what it yields.
Values emitCopy(Emitter &emitter, mlir::Block &block, mlir::ValueRange arguments);

} // namespace sparsa
