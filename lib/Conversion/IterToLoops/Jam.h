// Emits several iterations of a loop's body as one: whatever they have in common, inner loops
// included, is emitted once, and the rest once for each instance.
#pragma once

#include "Conversion/IterToLoops/Variance.h"
#include "Dialect/Emitter.h"

namespace sparsa {

/// The iterations of a step are those of `starts.size()` instances, each of one vector.
struct JamStep {
  unsigned vector = 1;
  Values starts;
  /// For each instance: null if all its iterations run, else an i1 or a vector of them.
  Values masks;
  /// Whether what follows from a reduction of vectors may be one vector for all instances.
  bool packs = false;
  /// Whether instances that do not run repeat one that does, so that their loads need no mask.
  bool repeats = false;
};

/// In a batch, lane n stands in for instance n modulo their number, wherever that saves work.
struct JamBatch {
  const Variance &byLane;
  mlir::Value lane;
  /// The iteration that this lane stands in for, and whether it runs.
  mlir::Value start;
  mlir::Value mask;
  /// Whether lanes may store for the instances that they stand in for.
  bool stores = false;
  /// Results of the body's loads that the lane has already, each with its value.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> loaded;
};

/// Returns each instance of each value that the body yields. The body holds no `iter.for`.
llvm::SmallVector<Values> emitJammed(Emitter &emitter, iter::ForOp loop, const Variance &variance,
                                     const JamStep &step, const JamBatch *batch = nullptr);

/// Whether `op` leaves the same carry in the same place, whichever iteration it runs for.
bool isSharedCarry(mlir::Operation *op, const Variance &variance);
/// Whether an operation on scalars does the same on vectors.
bool canWiden(mlir::Operation *op);
/// `element` itself if `vector` is 1.
mlir::Type widened(mlir::Type element, unsigned vector);
/// A vector of `first`, `first + 1` and so on.
mlir::Value emitConsecutive(Emitter &emitter, mlir::Value first, unsigned vector);
mlir::Value emitBroadcast(Emitter &emitter, mlir::Value value, unsigned vector);

} // namespace sparsa
