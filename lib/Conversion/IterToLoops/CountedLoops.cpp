// The steps that a tiled loop takes, and how a reduction's partial results come together.
#include "Conversion/IterToLoops/Steps.h"

#include "Analysis/NestShape.h"
#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/Exponentials.h"
#include "Conversion/IterToLoops/FitTiles.h"
#include "Conversion/IterToLoops/Jam.h"
#include "Conversion/IterToLoops/Offsets.h"
#include "Conversion/IterToLoops/Prefetch.h"
#include "Conversion/IterToLoops/ReadAhead.h"
#include "Conversion/IterToLoops/ReduceVectors.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace sparsa {
namespace {

/// A chain of so many additions is short enough to overlap with the next.
constexpr unsigned kVectorsPerTotal = 8;

/// Of each reduction. A thread overlaps the steps of several totals; a GPU overlaps threads.
unsigned countTotals(iter::ForOp loop, TileAttr tile) {
  bool isSlow = sumsExponentials(loop.getCombinersAttr()) ||
                loop.getBody()
                    ->walk([](Operation *op) {
                      return isa<scf::ForOp, iter::ReduceVectorOp>(op) ? WalkResult::interrupt()
                                                                       : WalkResult::advance();
                    })
                    .wasInterrupted();
  if (tile.getSpread() != Spread::None || isSlow)
    return 1;
  if (tile.getVector() > 1 && isCounted(loop) && getConstantIntValue(loop.getEnd()))
    return llvm::divideCeil(tile.getUnroll(), kVectorsPerTotal);
  return tile.getUnroll();
}

class TiledLoop {
public:
  TiledLoop(iter::ForOp loop, TileAttr tile, ScheduleAttr schedule, ArrayRef<iter::ForOp> laneLoops,
            bool isInTile)
      : loop(loop), emitter(loop.getLoc(), loop), variance(Variance::byIteration(loop)),
        combiners(combinersOf(loop.getCombinersAttr())), spread(tile.getSpread()),
        vector(tile.getVector()), unroll(tile.getUnroll()), totalCount(countTotals(loop, tile)),
        weighs(sumsExponentials(loop.getCombinersAttr())) {
    packs = !isInTile && spread == Spread::None && vector == 1 && combiners.empty() && unroll > 1 &&
            schedule.getCombine() != Combine::Atomic;
    lane = emitter.provided(ParameterSource::Lane);
    lanes = emitter.constant(spread == Spread::Lanes ? schedule.getLanes() : 1);
    if (spread == Spread::Lanes && schedule.hasBins())
      lanes = emitter.provided(ParameterSource::LaneCount);
    isSegment = schedule.cutsRows() && schedule.cutLoops()[1] == variableOf(loop);
    if (spread == Spread::Lanes)
      loop.walk([](iter::StoreOp store) { store.setPerLane(true); });
    if (spread != Spread::Batch)
      return;
    byLane = Variance::byLane(loop->getParentOfType<iter::NestOp>(), laneLoops);
    batchStores = laneLoops.empty();
    loop.walk([&](iter::StoreOp store) {
      batchStores &= !store.getCombiner() || schedule.getCombine() == Combine::Atomic;
    });
  }

  Values emit() {
    Values totals;
    for (auto [combiner, type] : llvm::zip(combiners, loop.getResultTypes()))
      totals.append(totalCount, emitIdentity(emitter, combiner, widened(type, totalWidth())));
    if (spread == Spread::Batch)
      totals = emitBatches(totals);
    else if (spread == Spread::Lanes && isSegment && vector == 1)
      totals = emitLanesAlongSegment(totals);
    else
      totals = emitSteps(totals);
    if (weighs && spread == Spread::Lanes)
      rescale(emitWeightsOfLanes(emitter, totals[0]), totals);
    Values results;
    for (auto [number, combiner] : llvm::enumerate(combiners))
      results.push_back(finish(combiner, ArrayRef(totals).slice(number * totalCount, totalCount)));
    if (!scalarBegin)
      return results;
    Carried carried(loop.getCombinersAttr(), loop.getResultTypes(), {});
    return emitter.forLoop(scalarBegin, loop.getEnd(), emitter.constant(1), results,
                           [&](Value counter, ValueRange now) {
                             return carried.next(emitter, *loop.getBody(), {counter}, now);
                           });
  }

private:
  /// A lane has vectors only for its loads, so it adds their elements to one total.
  unsigned totalWidth() const { return spread == Spread::Lanes ? 1 : vector; }

  /// The last batch is filled up with its last iteration. That makes one copy of the body do for
  /// all, and its loads need no masks.
  Values emitBatches(Values totals) {
    Offsets offsets(emitter, loop, isSegment);
    Value zero = offsets.of(0);
    Value size = offsets.of(unroll);
    Value own = offsets.of(emitter.both(lane, emitter.constant(unroll - 1)));
    Value last = emitter.add(offsets.count(), offsets.of(-1));
    auto clamp = [&](Value offset) { return offsets.iterationAt(emitter.min(offset, last)); };
    ReadAhead ahead(loop);
    Values inits = totals;
    inits.append(ahead.emit(emitter, clamp(own), emitter.less(zero, offsets.count())));
    auto emitBatch = [&](Value first, ValueRange now) {
      Value left = emitter.sub(offsets.count(), first);
      JamStep step{.starts = {offsets.iterationAt(first)}, .masks = {Value()}, .repeats = true};
      for (unsigned instance = 1; instance < unroll; ++instance) {
        step.starts.push_back(clamp(emitter.add(first, offsets.of(instance))));
        step.masks.push_back(emitter.less(offsets.of(instance), left));
      }
      Value start = emitter.add(first, own);
      Values next = ahead.emit(emitter, clamp(emitter.add(start, size)), emitter.less(size, left));
      JamBatch batch{*byLane,      lane,
                     clamp(start), emitter.less(own, left),
                     batchStores,  ahead.pairWith(now.drop_front(totals.size()))};
      Values carried = accumulate(step, &batch, now.take_front(totals.size()));
      carried.append(next);
      return carried;
    };
    Values results = emitter.forLoop(zero, offsets.count(), size, inits, emitBatch);
    results.truncate(totals.size());
    return results;
  }

  Values emitLanesAlongSegment(const Values &totals) {
    Offsets offsets(emitter, loop, /*isSegment=*/true);
    Value apart = offsets.of(lanes);
    auto emitLaneStep = [&](Value first, ValueRange now) {
      JamStep step;
      for (unsigned instance = 0; instance < unroll; ++instance) {
        Value offset = emitter.add(first, emitter.mul(apart, offsets.of(instance)));
        step.starts.push_back(offsets.iterationAt(offset));
        step.masks.push_back(instance == 0 ? Value() : emitter.less(offset, offsets.count()));
      }
      return accumulate(step, nullptr, now);
    };
    return emitter.forLoop(offsets.of(lane), offsets.count(),
                           emitter.mul(apart, offsets.of(unroll)), totals, emitLaneStep);
  }

  Values emitSteps(Values totals) {
    Value begin = loop.getBegin();
    Value end = loop.getEnd();
    Value instanceLength = emitter.mul(lanes, vector);
    Value stride = emitter.mul(instanceLength, unroll);
    Value length = emitter.max(emitter.sub(end, begin), emitter.constant(0));
    Value rest = emitter.rem(length, stride);
    auto repeat = [&](Value from, Value to, unsigned instances, unsigned unmasked) {
      return emitter.forLoop(
          from, to, emitter.mul(instanceLength, instances), totals,
          [&](Value first, ValueRange now) { return emitStep(first, instances, unmasked, now); });
    };
    std::optional<int64_t> knownRest = getConstantIntValue(rest);
    // Lanes are there for short loops, which a second copy of the body would not speed up.
    if (spread == Spread::Lanes && !knownRest)
      return repeat(begin, end, unroll, 0);

    Value wholeEnd = emitter.add(begin, emitter.sub(length, rest));
    totals = repeat(begin, wholeEnd, unroll, unroll);
    if (knownRest == 0)
      return totals;
    if (knownRest) {
      int64_t each = *getConstantIntValue(instanceLength);
      return emitStep(wholeEnd, llvm::divideCeil(*knownRest, each), *knownRest / each, totals);
    }
    // A masked gather costs more than the few entries that are left.
    if (vector == 1 || !isCounted(loop)) {
      scalarBegin = wholeEnd;
      return totals;
    }
    return repeat(wholeEnd, end, 1, 0);
  }

  Value maskFrom(Value start) {
    if (vector == 1 || spread == Spread::Lanes)
      return emitter.less(start, loop.getEnd());
    Type i32 = emitter.getI32Type();
    Value left = emitter.min(emitter.sub(loop.getEnd(), start), emitter.constant(vector));
    return emitter.less(emitConsecutive(emitter, emitter.zero(i32), vector),
                        emitBroadcast(emitter, emitter.fromI64(left, i32), vector));
  }

  /// The first `unmasked` instances are known to lie before the end of the loop.
  Values emitStep(Value first, unsigned instances, unsigned unmasked, Values totals) {
    JamStep step{.vector = vector, .packs = packs && unmasked == instances && instances > 1};
    Value own = spread == Spread::Lanes ? emitter.add(first, emitter.mul(lane, vector)) : first;
    for (unsigned instance = 0; instance < instances; ++instance) {
      step.starts.push_back(emitter.add(own, emitter.mul(lanes, vector * instance)));
      step.masks.push_back(instance < unmasked ? Value() : maskFrom(step.starts.back()));
    }
    return accumulate(step, nullptr, std::move(totals));
  }

  Values accumulate(const JamStep &step, const JamBatch *batch, Values totals) {
    SmallVector<Values> terms = emitJammed(emitter, loop, variance, step, batch);
    std::optional<Weights> weights;
    if (weighs) {
      // A batch has computed each exponent in one lane, and only then shared it.
      auto shared = terms[0][0].getDefiningOp<iter::ShuffleOp>();
      weights = batch && shared
                    ? emitWeightsInLanes(emitter, totals[0], shared.getValue(), batch->mask, unroll)
                    : emitWeights(emitter, totals[0], terms[0], step.masks);
      rescale(*weights, totals);
    }
    for (auto [number, combiner] : llvm::drop_begin(llvm::enumerate(combiners), weighs ? 1 : 0))
      for (auto [instance, term, mask] : llvm::enumerate(terms[number], step.masks)) {
        Value &total = totals[number * totalCount + instance % totalCount];
        Value weighed =
            combiner == Combiner::ExpAdd ? weights->weigh(emitter, instance, term) : term;
        Value next = totalWidth() == vector
                         ? emitAccumulate(emitter, combiner, total, weighed)
                         : emitAccumulateElements(emitter, combiner, total, weighed);
        total = mask ? emitter.select(mask, next, total) : next;
      }
    return totals;
  }

  void rescale(const Weights &weights, Values &totals) {
    totals[0] = weights.largest;
    for (auto [combiner, total] : llvm::zip(combiners, totals))
      if (combiner == Combiner::ExpAdd)
        total = weights.rescale(emitter, total);
  }

  Value finish(Combiner combiner, ArrayRef<Value> totals) {
    Value total = combineAll(combiner, totals);
    // Unexpanded, it lets an unrolled loop around this one reduce its instances together.
    if (vector > 1 && spread == Spread::None)
      return iter::ReduceVectorOp::create(emitter, getElementTypeOrSelf(total), total, combiner);
    return spread == Spread::Lanes
               ? iter::ReduceLanesOp::create(emitter, total.getType(), total, combiner, 1)
               : total;
  }

  /// In the order in which a vector's elements are combined, so that totals which stand for its
  /// elements give the same bits.
  Value combineAll(Combiner combiner, ArrayRef<Value> all) {
    Values totals(all);
    while (totals.size() > 1) {
      size_t kept = llvm::divideCeil(totals.size(), 2);
      for (size_t number = kept; number < totals.size(); ++number)
        totals[number - kept] =
            emitCombine(emitter, combiner, totals[number - kept], totals[number]);
      totals.resize(kept);
    }
    return totals[0];
  }

  iter::ForOp loop;
  Emitter emitter;
  Variance variance;
  SmallVector<Combiner> combiners;
  Spread spread;
  unsigned vector;
  unsigned unroll;
  unsigned totalCount;
  bool weighs;
  bool packs;
  bool isSegment;
  Value lane, lanes;
  /// Where the steps end, if they leave the last iterations to a plain loop.
  Value scalarBegin;
  std::optional<Variance> byLane;
  bool batchStores = false;
};

Values emitPlainLoop(iter::ForOp loop) {
  Emitter emitter(loop.getLoc(), loop);
  Carried carried(loop.getCombinersAttr(), loop.getResultTypes(), loop.getInits());
  return emitter.forLoop(loop.getBegin(), loop.getEnd(), emitter.constant(1),
                         carried.first(emitter), [&](Value counter, ValueRange now) {
                           return carried.next(emitter, *loop.getBody(), {counter}, now);
                         });
}

} // namespace

void lowerCountedLoops(iter::NestOp nest, ScheduleAttr schedule, const TargetDescription &target,
                       bool vectorsFill) {
  DenseMap<int64_t, TileAttr> tiles = fitTiles(nest, schedule, target, vectorsFill);
  for (TileAttr tile : schedule.allTiles())
    if (tile.getPrefetch() != 0)
      for (iter::ForOp loop : countedLoopsOver(nest, tile.getLoop()))
        insertPrefetches(loop, tile.getPrefetch());
  eraseDeadCode(nest);

  // Inner loops first, so that a tile finds only plain loops to go through.
  nest.walk([&](iter::ForOp loop) {
    SmallVector<iter::ForOp> laneLoops;
    bool isInTile = false;
    for (auto outer = loop; (outer = outer->getParentOfType<iter::ForOp>());)
      if (TileAttr tile = tiles.lookup(variableOf(outer))) {
        isInTile = true;
        if (tile.getSpread() == Spread::Lanes)
          laneLoops.push_back(outer);
      }
    TileAttr tile = tiles.lookup(variableOf(loop));
    bool isPlain =
        !tile || (tile.getSpread() != Spread::Lanes && tile.getVector() * tile.getUnroll() == 1);
    loop.replaceAllUsesWith(isPlain ? emitPlainLoop(loop)
                                    : TiledLoop(loop, tile, schedule, laneLoops, isInTile).emit());
    loop.erase();
  });
  nest.walk([](iter::ReduceVectorOp op) {
    Emitter emitter(op.getLoc(), op);
    op->replaceAllUsesWith(emitVectorReductions(emitter, op.getCombiner(), Value(op.getValue())));
    op.erase();
  });
  if (!target.hasSubwarps)
    packWeights(nest);
}

} // namespace sparsa
