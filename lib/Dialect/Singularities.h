// The points at which MLIR gets a function wrong.
#pragma once

#include "mlir/IR/Operation.h"

namespace sparsa {

/// MLIR folds the `math.atan2` of two zeros, as two absent entries are, to NaN. This gives each
/// one in `root` the angle of (0, 1) there. Complex arithmetic brings more of them when it expands.
void guardAngles(mlir::Operation *root);

/// MLIR's expansion of `complex.log1p` gives 0 at -1. This makes its real part -inf there.
void guardLogarithms(mlir::Operation *root);

} // namespace sparsa
