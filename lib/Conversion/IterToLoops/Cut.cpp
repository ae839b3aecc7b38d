#include "Conversion/IterToLoops/Cut.h"

#include "Analysis/NestShape.h"
#include "Analysis/RowAssembly.h"
#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/Carry.h"
#include "Dialect/Verify.h"
#include "Format/Encoding.h"
#include "Format/LevelCode.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace sparsa {
namespace {

Value positionGuide(iter::NestOp nest, ScheduleAttr schedule) {
  Operation *outer = firstLoop(nest);
  bool applies =
      schedule.getCut() != Cut::Coordinate && variableOf(outer) == schedule.cutLoops()[0];
  return applies ? positionGuideOf(outer) : Value();
}

/// A sparse tensor whose first level is dense and has the coordinates of `variable`.
Value coordinateGuide(iter::NestOp nest, int64_t variable) {
  for (auto [tensor, map] :
       llvm::zip(nest.getTensors(), nest.getAccesses().getAsValueRange<AffineMapAttr>())) {
    Format format = formatOf(cast<RankedTensorType>(tensor.getType()));
    if (!hasSparseLevel(format) || format.levels[0].hasCoordinates() ||
        format.levels[0].part == LevelPart::Offset)
      continue;
    auto index = dyn_cast<AffineDimExpr>(map.getResult(format.levels[0].dimension));
    if (index && index.getPosition() == variable &&
        format.levels[0].blockSize == (nest.getBlocks().empty() ? 1 : nest.getBlocks()[variable]))
      return tensor;
  }
  return {};
}

/// Keeps the iterations whose coordinates are from `low` to `high`.
void clip(Operation *loop, Value low, Value high) {
  Emitter emitter(loop->getLoc(), loop);
  if (auto merge = dyn_cast<iter::CoiterateOp>(loop)) {
    merge.getLowMutable().set(emitter.max(merge.getLow(), low));
    merge.getHighMutable().set(emitter.min(merge.getHigh(), high));
    merge.setWindowed(true);
    return;
  }
  auto op = cast<iter::ForOp>(loop);
  auto seek = [&](Value coordinate) -> Value {
    return iter::SeekOp::create(emitter, emitter.getI64Type(), op.getTensor(), *op.getLevel(),
                                op.getBegin(), op.getEnd(), coordinate);
  };
  op.getBeginMutable().set(isCounted(op) ? emitter.max(op.getBegin(), low) : seek(low));
  op.getEndMutable().set(isCounted(op) ? emitter.min(op.getEnd(), high) : seek(high));
}

/// Keeps one iteration of a loop that has no results, if the loop gets that far.
void pin(iter::ForOp loop, Value iteration) {
  Emitter emitter(loop.getLoc(), loop);
  emitter.onlyIf(emitter.less(iteration, loop.getEnd()),
                 [&] { emitCopy(emitter, *loop.getBody(), iteration); });
  loop.erase();
}

bool canPin(Operation *loop) { return isa<iter::ForOp>(loop) && loop->getNumResults() == 0; }

/// The loops around a row's walk whose iterations each get a part of their own, such as that over
/// the rows of a block. Otherwise they would keep most of a GPU idle.
SmallVector<iter::ForOp> partLoopsOf(iter::NestOp nest, ScheduleAttr schedule, const RowLoops &rows,
                                     const TargetDescription &target) {
  return llvm::filter_to_vector(rows.between, [&](iter::ForOp loop) {
    int64_t variable = variableOf(loop);
    bool hasAllStores = true;
    nest.walk([&](iter::StoreOp store) { hasAllStores &= loop->isAncestor(store); });
    return target.hasSubwarps && hasAllStores && !schedule.tileOf(variable) &&
           isZeroInteger(loop.getBegin()) && separatesOutputs(nest.getResultMap(), variable);
  });
}

class Cutter {
public:
  Cutter(iter::NestOp nest, ScheduleAttr schedule, const TargetDescription &target, Phase phase)
      : nest(nest), schedule(schedule), target(target), phase(phase),
        emitter(nest.getLoc(), OpBuilder::atBlockBegin(nest.getBody())),
        hasOneItem(schedule.cutsRows() ? target.hasSubwarps : schedule.getGrain() == 1),
        part(emitter.provided(ParameterSource::Part)),
        begin(hasOneItem ? part : emitter.provided(ParameterSource::PartBegin)),
        end(hasOneItem ? emitter.add(part, 1) : emitter.provided(ParameterSource::PartEnd)) {}

  void cut() {
    if (schedule.cutsRows())
      return cutRows(*findRows(nest));
    if (phase == Phase::FixUp)
      return combineCarries(nest, schedule, firstLoop(nest), {},
                            {emitter.constant(0), emitter.provided(ParameterSource::ItemCount)});
    if (schedule.getCombine() == Combine::Carry)
      leaveCarries(nest, schedule, firstLoop(nest), {}, part, emitter.boolean(true));
    if (Value guide = positionGuide(nest, schedule))
      return cutPositions(firstLoop(nest), guide);
    if (schedule.cutLoops().size() > 1)
      return cutProduct();
    cutCoordinates(schedule.cutLoops()[0], begin, end, hasOneItem);
  }

private:
  void cutCoordinates(int64_t variable, Value low, Value high, bool isOne) {
    for (Operation *loop : loopsOver(nest, variable)) {
      if (isOne && canPin(loop) && isCounted(loop))
        pin(cast<iter::ForOp>(loop), low);
      else
        clip(loop, low, high);
    }
  }

  /// Moves the emitter into a loop over the part's items, and returns the item.
  Value enterItem() {
    if (hasOneItem)
      return part;
    auto loop = scf::ForOp::create(emitter, begin, end, emitter.constant(1));
    emitter.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  }

  void cutProduct() {
    auto rest = llvm::map_to_vector(
        llvm::make_range(emitter.getInsertionPoint(), std::prev(nest.getBody()->end())),
        [](Operation &op) { return &op; });
    Value item = enterItem();
    SmallVector<std::tuple<int64_t, Value, Value>> ranges;
    for (int64_t variable : llvm::reverse(schedule.cutLoops())) {
      Value extent = emitVariableExtent(emitter, nest, variable);
      Value low = variable == schedule.cutLoops()[0] ? item : emitter.rem(item, extent);
      ranges.emplace_back(variable, low, emitter.add(low, 1));
      item = emitter.div(item, extent);
    }
    if (!hasOneItem)
      for (Operation *op : rest)
        op->moveBefore(emitter.getInsertionBlock()->getTerminator());
    for (auto [variable, low, high] : ranges)
      cutCoordinates(variable, low, high, /*isOne=*/true);
  }

  void cutPositions(Operation *loop, Value guide) {
    emitter.setInsertionPoint(loop);
    if (auto op = dyn_cast<iter::ForOp>(loop)) {
      if (hasOneItem && canPin(op))
        return pin(op, part);
      op.getBeginMutable().set(begin);
      op.getEndMutable().set(emitter.min(end, op.getEnd()));
      return;
    }
    // Other operands are cut at the coordinates that the guide has at the part's ends.
    auto merge = cast<iter::CoiterateOp>(loop);
    auto coordinateAt = [&](Value position) {
      return emitter.choose(
          emitter.less(position, merge.getEnds()[0]),
          [&] { return LevelCode::of(guide, 0)->coordinate(emitter, position); }, merge.getHigh());
    };
    Value low = emitter.select(emitter.equal(part, emitter.constant(0)), merge.getLow(),
                               coordinateAt(begin));
    clip(merge, low, coordinateAt(end));
  }

  /// The two numbers that a word of a `Segment` holds.
  std::pair<Value, Value> unpack(Value words, int64_t word, unsigned lowBits) {
    Value packed = vector::ExtractOp::create(emitter, words, word);
    return {emitter.both(packed, emitter.constant((int64_t{1} << lowBits) - 1)),
            emitter.shiftRight(packed, emitter.constant(lowBits))};
  }

  /// The arguments of the outer loop's body, for the row at `position`.
  Values rowArguments(Operation *outer, Value position) {
    auto merge = dyn_cast<iter::CoiterateOp>(outer);
    if (!merge)
      return {position};
    Value tensor = merge.getTensors()[0];
    Value coordinate = LevelCode::of(tensor, 0)->coordinate(emitter, position);
    Value runEnd = iter::SeekOp::create(emitter, emitter.getI64Type(), tensor, 0, position,
                                        merge.getEnds()[0], emitter.add(coordinate, 1));
    return {coordinate, position, runEnd, emitter.boolean(true)};
  }

  void cutRows(RowLoops rows) {
    emitter.setInsertionPoint(rows.outer);
    Value item = enterItem();
    SmallVector<std::pair<iter::ForOp, Value>> pinned;
    SmallVector<iter::ForOp> partLoops = partLoopsOf(nest, schedule, rows, target);
    for (iter::ForOp loop : llvm::reverse(partLoops)) {
      Value extent = emitVariableExtent(emitter, nest, variableOf(loop));
      pinned.emplace_back(loop, emitter.rem(item, extent));
      item = emitter.div(item, extent);
    }
    Type i64 = emitter.getI64Type();
    Value words = iter::LoadOp::create(emitter, VectorType::get(2, i64),
                                       emitter.provided(ParameterSource::Segments, i64),
                                       emitter.mul(item, 2), Value());
    auto [first, length] = unpack(words, 0, Segment::kBeginBits);
    auto [row, nextSlot] = unpack(words, 1, Segment::kOuterBits);
    PositionRange range{first, emitter.add(first, length)};
    if (phase == Phase::FixUp) {
      combineCarries(nest, schedule, rows.inner, rows.between, range);
    } else {
      rows.inner.getBeginMutable().set(range.begin);
      rows.inner.getEndMutable().set(range.end);
      if (schedule.getCombine() == Combine::Carry)
        leaveCarries(nest, schedule, rows.inner, rows.between, emitter.add(nextSlot, -1),
                     emitter.less(emitter.constant(0), nextSlot));
    }
    for (auto [loop, iteration] : pinned)
      pin(loop, iteration);
    emitCopy(emitter, rows.outer->getRegion(0).front(), rowArguments(rows.outer, row));
    rows.outer->erase();
  }

  iter::NestOp nest;
  ScheduleAttr schedule;
  const TargetDescription &target;
  Phase phase;
  Emitter emitter;
  bool hasOneItem;
  Value part, begin, end;
};

} // namespace

bool hasTeams(iter::NestOp nest, ScheduleAttr schedule) {
  return (schedule.getUnit() == Unit::Block && !schedule.hasBins()) ||
         (schedule.getUnit() == Unit::Subwarp && hasWorkspace(nest));
}

static FailureOr<CutShape> shapeForTeams(iter::NestOp nest, ScheduleAttr schedule) {
  SmallVector<iter::ForOp> keyLoops = findKeyLoops(nest);
  if (keyLoops.empty() || schedule.getCut() != Cut::Coordinate || schedule.getGrain() != 1 ||
      schedule.cutLoops() != ArrayRef(variableOf(firstLoop(nest))))
    return nest.emitOpError("can give a workspace to lanes only if it holds one compressed row");
  if (!schedule.getDirect() && schedule.getBlock() > kMostHashingThreads)
    return nest.emitOpError("has shared memory for the hash tables of at most ")
           << kMostHashingThreads << " threads";
  CutShape shape{Items::Coordinates,
                 keyLoops[0].getLevel() == 1 ? keyLoops[0].getTensor() : Value()};
  if (!shape.guide && (schedule.getEvenRows() || schedule.getMinRow() != 0))
    return nest.emitOpError("has a schedule that depends on rows which its lanes do not walk");
  return shape;
}

static FailureOr<CutShape> shapeOfMergedRows(iter::NestOp nest, ScheduleAttr schedule) {
  std::optional<MergedRows> rows = findMergedRows(nest);
  if (!rows || schedule.getCut() != Cut::MergePath || schedule.getEvenRows() ||
      schedule.getMinRow() != 0 || schedule.getCombine() != Combine::Exclusive ||
      schedule.cutLoops()[0] != variableOf(rows->outer))
    return nest.emitOpError("can cut the rows that it assembles only by merge path, exclusively, "
                            "and if it walks the same rows of its operands");
  return CutShape{.items = Items::MergedRows, .merged = rows->tensors};
}

/// All lanes of a block must come to each reduction, whatever their rows.
static bool canShareBlocks(iter::NestOp nest, ScheduleAttr schedule) {
  std::optional<RowLoops> rows = findRows(nest);
  return rows && rows->between.empty() && schedule.cutsRows() &&
         nest.getStore() != Store::Assemble &&
         llvm::all_of(schedule.allTiles(),
                      [&](TileAttr tile) { return tile.getLoop() == variableOf(rows->inner); });
}

FailureOr<CutShape> shapeOfCut(iter::NestOp nest, ScheduleAttr schedule,
                               const TargetDescription &target) {
  ArrayRef<int64_t> loops = schedule.cutLoops();
  CutShape shape;
  if (loops.empty())
    return shape;
  for (int64_t variable : loops)
    if (loopsOver(nest, variable).empty())
      return nest.emitOpError("has no loop ") << variable << " to cut";
  if (schedule.hasBins() && !canShareBlocks(nest, schedule))
    return nest.emitOpError("can share blocks between rows only if lanes spread over their "
                            "entries alone, and it assembles nothing");
  if (hasTeams(nest, schedule))
    return shapeForTeams(nest, schedule);
  if (schedule.cutsRows() && nest.getStore() == Store::Assemble)
    return shapeOfMergedRows(nest, schedule);
  std::optional<RowLoops> rows = findRows(nest);
  Operation *shared = firstLoop(nest);
  if (schedule.cutsRows()) {
    if (!rows || variableOf(rows->outer) != loops[0] || variableOf(rows->inner) != loops[1])
      return nest.emitOpError("can cut two loops by position only if they walk a tensor's rows");
    shape.items = schedule.getCut() == Cut::MergePath ? Items::MergePath
                  : schedule.hasBins()                ? Items::Bins
                                                      : Items::Segments;
    shape.guide = rows->inner.getTensor();
    shared = rows->inner;
    for (iter::ForOp loop : partLoopsOf(nest, schedule, *rows, target))
      shape.partLoops.push_back(variableOf(loop));
  } else if (Value guide = positionGuide(nest, schedule)) {
    shape = {Items::Positions, guide};
  } else {
    shape.items = Items::Coordinates;
    shape.repeatsOuterLoops = variableOf(shared) != loops[0];
    if (shape.repeatsOuterLoops)
      shape.guide = rows ? rows->inner.getTensor() : Value();
    else if (loops.size() == 1)
      shape.guide = coordinateGuide(nest, loops[0]);
  }
  if (schedule.getCombine() == Combine::Carry) {
    if (!isReduction(shared) || variableOf(shared) != loops.back())
      return nest.emitOpError("can leave carries only where the loop that it cuts is a reduction");
    shape.carries = describeCarries(
        schedule, shared, schedule.cutsRows() ? ArrayRef(rows->between) : ArrayRef<iter::ForOp>());
  }
  if (!shape.guide && rows && (schedule.getEvenRows() || schedule.getMinRow() != 0))
    return nest.emitOpError("has a schedule that depends on rows which its cut does not follow");
  return shape;
}

void applyCut(iter::NestOp nest, ScheduleAttr schedule, const TargetDescription &target,
              Phase phase) {
  if (!schedule.cutLoops().empty())
    Cutter(nest, schedule, target, phase).cut();
}

} // namespace sparsa
