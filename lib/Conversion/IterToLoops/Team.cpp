#include "Conversion/IterToLoops/Team.h"

#include "Analysis/NestShape.h"
#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/ReadAhead.h"
#include "Conversion/IterToLoops/Steps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace sparsa {

Array Array::shared(Emitter &emitter, Type element, Value firstByte) {
  Value memory = emitter.provided(ParameterSource::SharedMemory, element);
  return {emitter, memory, emitter.div(firstByte, emitter.constant(byteSizeOf(element)))};
}

Value Array::load(Value index) const { return emitter->load(buffer, emitter->add(first, index)); }

void Array::store(Value value, Value index) const {
  emitter->store(value, buffer, emitter->add(first, index));
}

Value Array::narrow(Value value) const {
  return emitter->fromI64(value, getElementTypeOrSelf(buffer));
}

Value Array::loadInteger(Value index) const { return emitter->toI64(load(index)); }

void Array::storeInteger(Value value, Value index) const { store(narrow(value), index); }

Value Array::atomic(Atomic kind, Value value, Value index) const {
  Value position = emitter->add(first, index);
  return emitter->toI64(iter::AtomicOp::create(*emitter, getElementTypeOrSelf(buffer), kind,
                                               narrow(value), buffer, position));
}

static void forEachInTurn(Emitter &emitter, Value first, Value end, unsigned step,
                          function_ref<void(Value)> body) {
  emitter.forLoop(first, end, emitter.constant(step), {}, [&](Value counter, ValueRange) {
    body(counter);
    return Values();
  });
}

void Team::forEach(Value count, function_ref<void(Value)> body) const {
  forEachInTurn(emitter, lane, count, size, body);
  wait();
}

void Team::once(function_ref<void()> body) const {
  emitter.onlyIf(emitter.equal(lane, emitter.constant(0)), body);
}

/// Emits the share of `loop` that falls to `member` of so many.
static void emitShare(Emitter &emitter, iter::ForOp loop, Value member, unsigned members) {
  forEachInTurn(emitter, emitter.add(loop.getBegin(), member), loop.getEnd(), members,
                [&](Value counter) { emitCopy(emitter, *loop.getBody(), counter); });
}

/// The one loop around all loops over keys, if its iterations are independent.
static iter::ForOp outerLoopOf(Block &fill, const SetVector<iter::ForOp> &keyLoops) {
  auto loops = fill.getOps<iter::ForOp>();
  if (countWithRegions(&fill) != 1 || loops.empty())
    return {};
  iter::ForOp outer = *loops.begin();
  return outer.getNumResults() == 0 && !keyLoops.contains(outer) ? outer : iter::ForOp();
}

static SetVector<iter::ForOp> keyLoopsOf(Block &fill) {
  SetVector<iter::ForOp> keyLoops;
  fill.walk([&](iter::ScatterOp op) { keyLoops.insert(op->getParentOfType<iter::ForOp>()); });
  return keyLoops;
}

void Team::prefetch(iter::WorkspaceOp workspace, bool withValues) const {
  OwningOpRef<iter::WorkspaceOp> copy = cast<iter::WorkspaceOp>(emitter.clone(*workspace));
  Block &loops = copy->getFill().front();
  SetVector<iter::ForOp> keyLoops = keyLoopsOf(loops);
  iter::ForOp outer = outerLoopOf(loops, keyLoops);
  if (!outer)
    return;
  OpBuilder::InsertionGuard guard(emitter);
  for (iter::ForOp loop : keyLoops) {
    emitter.setInsertionPoint(loop);
    ReadAhead(loop).prefetch(emitter, loop.getBegin(), withValues);
    loop.erase();
  }
  emitter.setInsertionPoint(outer);
  emitShare(emitter, outer, lane, size);
  outer.erase();
  emitter.setInsertionPointAfter(*copy);
  emitCopy(emitter, loops, {});
}

void Team::fill(iter::WorkspaceOp workspace, const Fill &how) const {
  OwningOpRef<iter::WorkspaceOp> copy = cast<iter::WorkspaceOp>(emitter.clone(*workspace));
  Block &loops = copy->getFill().front();
  SetVector<iter::ForOp> keyLoops = keyLoopsOf(loops);
  OpBuilder::InsertionGuard guard(emitter);
  loops.walk([&](iter::ScatterOp op) {
    emitter.setInsertionPoint(op);
    how.scatter(op);
    op.erase();
  });

  // Few loops over keys are long enough for a block, so its warps each take their own.
  iter::ForOp outer =
      size > kWarpLanes && !how.isOrdered ? outerLoopOf(loops, keyLoops) : iter::ForOp();
  unsigned together = outer ? kWarpLanes : size;
  for (iter::ForOp loop : keyLoops) {
    emitter.setInsertionPoint(loop);
    Value runs = how.admit ? how.admit(emitter.sub(loop.getEnd(), loop.getBegin())) : Value();
    emitter.onlyIf(runs, [&] {
      emitShare(emitter, loop, emitter.rem(lane, emitter.constant(together)), together);
    });
    if (how.isOrdered)
      wait();
    loop.erase();
  }
  if (outer) {
    emitter.setInsertionPoint(outer);
    emitShare(emitter, outer, emitter.div(lane, emitter.constant(together)), size / together);
    outer.erase();
  }
  emitter.setInsertionPointAfter(*copy);
  emitCopy(emitter, loops, {});
  wait();
}

Value rowOf(iter::WorkspaceOp workspace) {
  return cast<iter::InsertOp>(workspace.getDrain().front().front()).getCoordinates().front();
}

void lowerTeamWorkspaces(iter::NestOp nest, ScheduleAttr schedule, Phase phase) {
  SmallVector<iter::WorkspaceOp> workspaces;
  nest.walk([&](iter::WorkspaceOp workspace) { workspaces.push_back(workspace); });
  for (iter::WorkspaceOp workspace : workspaces) {
    Emitter emitter(workspace.getLoc(), workspace);
    Team team(emitter, schedule.getLanes());
    team.prefetch(workspace, writesValues(phase));
    (schedule.getDirect() ? emitTeamBitmap : emitTeamHashTable)(team, workspace, schedule, phase);
    workspace.erase();
  }
  nest.walk([](iter::StoreOp store) { store.setPerLane(true); });
}

void findSpilledRow(iter::NestOp nest) {
  Block *body = nest.getBody();
  Operation *first = &body->front();
  Emitter emitter(nest.getLoc(), first);
  Value rows = emitter.provided(ParameterSource::ItemCount);
  Array bases(emitter, emitter.provided(ParameterSource::Counts, emitter.getI64Type()),
              emitter.mul(emitter.add(rows, 1), kSpillRow));
  Value slot = emitter.add(emitter.provided(ParameterSource::FirstSlot),
                           emitter.mul(emitter.provided(ParameterSource::Part), kSpillSlots));
  Value row = emitter.bisect(emitter.constant(0), emitter.add(rows, -1), [&](Value tried) {
    return emitter.negate(emitter.less(slot, bases.load(emitter.add(tried, 1))));
  });
  Block *ofRow = scf::IfOp::create(emitter, emitter.equal(bases.load(row), slot)).thenBlock();
  ofRow->getOperations().splice(ofRow->begin(), body->getOperations(), first->getIterator(),
                                std::prev(body->end()));
  ofRow->walk([&](iter::ProvidedOp provided) {
    auto source = static_cast<ParameterSource>(provided.getSource());
    if (source == ParameterSource::Part || source == ParameterSource::PartCount)
      provided.replaceAllUsesWith(source == ParameterSource::Part ? row : rows);
  });
}

} // namespace sparsa
