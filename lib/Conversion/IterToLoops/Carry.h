// Parts that share a reduction each leave a partial result in a slot. A second phase, the fix-up,
// combines the slots in order and does whatever follows the reduction.
#pragma once

#include "Format/LevelCode.h"

namespace sparsa {

/// Makes `reduction` leave its results in `slot` where `isShared`, instead of going on with them.
/// `around` are the loops that repeat it within one part.
void leaveCarries(iter::NestOp nest, ScheduleAttr schedule, mlir::Operation *reduction,
                  llvm::ArrayRef<iter::ForOp> around, mlir::Value slot, mlir::Value isShared);

/// Replaces `reduction` with one over what `slots` hold.
void combineCarries(iter::NestOp nest, ScheduleAttr schedule, mlir::Operation *reduction,
                    llvm::ArrayRef<iter::ForOp> around, PositionRange slots);

/// What a slot holds of each result of `reduction`.
std::vector<CarrySpec> describeCarries(ScheduleAttr schedule, mlir::Operation *reduction,
                                       llvm::ArrayRef<iter::ForOp> around);

mlir::Value emitVariableExtent(Emitter &emitter, iter::NestOp nest, int64_t variable);

} // namespace sparsa
