#include "Conversion/IterToLoops/Carry.h"

#include "Analysis/NestShape.h"
#include "Conversion/IterToLoops/Variance.h"
#include "Dialect/Combiner.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace sparsa {

Value emitVariableExtent(Emitter &emitter, iter::NestOp nest, int64_t variable) {
  int64_t indexCount = std::ssize(nest.getExtents());
  int64_t block = nest.getBlocks().empty() ? 1 : nest.getBlocks()[variable % indexCount];
  if (variable >= indexCount)
    return emitter.constant(block);
  return emitter.div(emitter.add(emitter.toI64(nest.getExtents()[variable]), block - 1),
                     emitter.constant(block));
}

/// The loops that change a result, in an order that keeps vectors contiguous. A softmax has one
/// maximum and one sum of weights for a whole row of its result.
static SmallVector<iter::ForOp> loopsOfCarry(ScheduleAttr schedule, OpResult result,
                                             ArrayRef<iter::ForOp> around) {
  Operation *reduction = result.getOwner();
  bool weighs = sumsExponentials(reduction->getAttrOfType<ArrayAttr>("combiners"));
  auto changes = [&](iter::ForOp loop) {
    Variance variance = Variance::byIteration(loop);
    return !weighs || variance.varies(result) || variance.varies(reduction->getResult(0));
  };
  SmallVector<iter::ForOp> ordered;
  for (bool tiled : {false, true})
    for (iter::ForOp loop : around)
      if (static_cast<bool>(schedule.tileOf(variableOf(loop))) == tiled &&
          (!tiled || changes(loop)))
        ordered.push_back(loop);
  return ordered;
}

std::vector<CarrySpec> describeCarries(ScheduleAttr schedule, Operation *reduction,
                                       ArrayRef<iter::ForOp> around) {
  std::vector<CarrySpec> carries;
  for (OpResult result : reduction->getResults()) {
    carries.push_back({byteSizeOf(result.getType())});
    for (iter::ForOp loop : loopsOfCarry(schedule, result, around))
      carries.back().loops.push_back(variableOf(loop));
  }
  return carries;
}

static Value locateCarry(Emitter &emitter, iter::NestOp nest, ScheduleAttr schedule,
                         OpResult result, ArrayRef<iter::ForOp> around, Value slot) {
  for (iter::ForOp loop : loopsOfCarry(schedule, result, around))
    slot = iter::LocateOp::create(emitter, emitter.getI64Type(), slot,
                                  emitVariableExtent(emitter, nest, variableOf(loop)),
                                  loop.getInductionVar());
  return slot;
}

static Value carryBuffer(Emitter &emitter, OpResult result) {
  return emitter.provided(ParameterSource::Carry, result.getType(), result.getResultNumber());
}

void leaveCarries(iter::NestOp nest, ScheduleAttr schedule, Operation *reduction,
                  ArrayRef<iter::ForOp> around, Value slot, Value isShared) {
  Block *block = reduction->getBlock();
  Emitter emitter(reduction->getLoc(), block->getTerminator());
  auto branch = scf::IfOp::create(emitter, isShared, /*withElseRegion=*/true);
  branch.elseBlock()->getOperations().splice(branch.elseBlock()->begin(), block->getOperations(),
                                             std::next(reduction->getIterator()),
                                             branch->getIterator());
  emitter.setInsertionPointToStart(branch.thenBlock());
  for (OpResult result : reduction->getResults()) {
    Value position = locateCarry(emitter, nest, schedule, result, around, slot);
    emitter.store(result, carryBuffer(emitter, result), position);
  }
}

void combineCarries(iter::NestOp nest, ScheduleAttr schedule, Operation *reduction,
                    ArrayRef<iter::ForOp> around, PositionRange slots) {
  Emitter emitter(reduction->getLoc(), reduction);
  auto loop = iter::ForOp::create(emitter, reduction->getResultTypes(), slots.begin, slots.end,
                                  Value(), ValueRange(), variableOf(reduction), IntegerAttr(),
                                  IntegerAttr(), reduction->getAttrOfType<ArrayAttr>("combiners"));
  emitter.createBlock(&loop.getRegion(), {}, emitter.getI64Type(), emitter.getLoc());
  Values partial;
  for (OpResult result : reduction->getResults()) {
    Value position = locateCarry(emitter, nest, schedule, result, around, loop.getInductionVar());
    partial.push_back(emitter.load(carryBuffer(emitter, result), position));
  }
  iter::YieldOp::create(emitter, partial);
  reduction->replaceAllUsesWith(loop);
  reduction->erase();
}

} // namespace sparsa
