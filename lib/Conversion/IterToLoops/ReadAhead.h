// A batch gathers by coordinates that it has to load first. Loading them a step ahead takes one of
// the two waits for memory out of each step.
#pragma once

#include "Dialect/Emitter.h"

namespace sparsa {

/// The loads in a loop over a tensor's level that read that tensor at the loop's position.
class ReadAhead {
public:
  explicit ReadAhead(iter::ForOp loop);

  /// Makes the loads at `position`. `mask` may be null.
  Values emit(Emitter &emitter, mlir::Value position, mlir::Value mask) const;
  /// Only asks for the coordinates at `position`, and perhaps the values.
  void prefetch(Emitter &emitter, mlir::Value position, bool withValues) const;
  /// Each load's result in the loop, with what stands for it.
  llvm::SmallVector<std::pair<mlir::Value, mlir::Value>> pairWith(mlir::ValueRange loaded) const;

private:
  llvm::SmallVector<iter::LoadOp> loads;
};

} // namespace sparsa
