// Narrows a nest to the work of one part.
#pragma once

#include "Target/Target.h"

namespace sparsa {

/// What the launch has to know of how a schedule cuts a nest.
struct CutShape {
  Items items = Items::Whole;
  /// The tensor whose first levels the cut follows, if any.
  mlir::Value guide;
  bool repeatsOuterLoops = false;
  /// The tensors of `Items::MergedRows`.
  llvm::SmallVector<mlir::Value> merged;
  /// As in `VariantSpec`.
  std::vector<unsigned> partLoops;
  std::vector<CarrySpec> carries;
};

/// Whether several lanes fill each of the nest's workspaces.
bool hasTeams(iter::NestOp nest, ScheduleAttr schedule);

/// Fails, with a message, if the nest has no loops that the schedule could cut.
mlir::FailureOr<CutShape> shapeOfCut(iter::NestOp nest, ScheduleAttr schedule,
                                     const TargetDescription &target);

void applyCut(iter::NestOp nest, ScheduleAttr schedule, const TargetDescription &target,
              Phase phase);

} // namespace sparsa
