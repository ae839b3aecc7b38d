#include "Conversion/IterToLoops/FitTiles.h"

#include "Analysis/NestShape.h"
#include "Conversion/IterToLoops/Jam.h"
#include "Dialect/Combiner.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace sparsa {
namespace {

struct Rules {
  const TargetDescription &target;
  bool vectorsFill;
  bool atomic;
  /// Whether a vector may be stored element by element.
  bool scatters = false;
};

bool isVectorElement(Type type) { return type.isIntOrIndexOrFloat(); }

/// A level whose subscript is a plain index has that index's size, which whole vectors fill.
bool isAligned(iter::ForOp loop, Value position) {
  auto locate = position.getDefiningOp<iter::LocateOp>();
  return (locate ? locate.getCoordinate() : position) == loop.getInductionVar();
}

bool canVectorize(Operation *op, iter::ForOp loop, const Variance &variance, const Rules &rules) {
  auto isWhole = [&](Value position) {
    return variance.isConsecutive(position) &&
           (!rules.target.alignsVectors || isAligned(loop, position));
  };
  auto varies = [&](Value value) { return variance.varies(value); };
  if (isSharedCarry(op, variance))
    return true;
  if (auto store = dyn_cast<iter::StoreOp>(op))
    return !rules.atomic && (rules.scatters || isWhole(store.getPosition())) &&
           isVectorElement(store.getValue().getType());
  if (!llvm::all_of(llvm::make_filter_range(op->getResults(), varies),
                    [](Value result) { return isVectorElement(result.getType()); }))
    return false;
  if (llvm::none_of(op->getOperands(), varies) ||
      isa<iter::ForOp, iter::LocateOp, iter::PrefetchOp, iter::YieldOp>(op) ||
      isa<scf::SCFDialect>(op->getDialect()))
    return true;
  if (auto load = dyn_cast<iter::LoadOp>(op))
    return isWhole(load.getPosition()) || !rules.target.alignsVectors;
  return canWiden(op);
}

bool canVectorize(iter::ForOp loop, unsigned vector, Rules rules) {
  if (sumsExponentials(loop.getCombinersAttr()))
    return false;
  rules.scatters = !rules.target.alignsVectors && isZeroInteger(loop.getBegin()) &&
                   getConstantIntValue(loop.getEnd()) == vector;
  if (rules.target.alignsVectors) {
    std::optional<int64_t> end = getConstantIntValue(loop.getEnd());
    if (!isCounted(loop) || !isZeroInteger(loop.getBegin()) ||
        !(end ? *end % vector == 0 : rules.vectorsFill))
      return false;
  }
  Variance variance = Variance::byIteration(loop);
  bool fits = !variance.divergesAnywhere() && llvm::all_of(loop.getResultTypes(), isVectorElement);
  loop.getBody()->walk([&](Operation *op) { fits &= canVectorize(op, loop, variance, rules); });
  return fits;
}

/// Lanes do not wait for each other's stores, so an element that is updated again and again has to
/// stay with one lane.
bool keepsLanesApart(iter::ForOp loop, const Rules &rules) {
  bool updates = false;
  loop.walk([&](iter::StoreOp store) { updates |= store.getCombiner().has_value(); });
  return !updates || rules.atomic || (isCounted(loop) && isZeroInteger(loop.getBegin()));
}

/// Whether all lanes get to `loop` together.
bool isConvergent(iter::ForOp loop, const Variance &lanes) {
  for (Operation *op = loop; op; op = op->getParentOp())
    if (lanes.diverges(op))
      return false;
  return true;
}

/// Whether `outer` leaves `inner` alone when it is tiled, so that both can have vectors or lanes.
bool ignores(iter::ForOp outer, iter::ForOp inner) {
  if (!outer->isProperAncestor(inner))
    return true;
  Variance variance = Variance::byIteration(outer);
  return isReduction(inner) && isConvergent(inner, variance) &&
         llvm::none_of(inner.getResults(), [&](Value result) { return variance.varies(result); });
}

bool areIndependent(ArrayRef<iter::ForOp> some, ArrayRef<iter::ForOp> others) {
  return llvm::all_of(some, [&](iter::ForOp one) {
    return llvm::all_of(
        others, [&](iter::ForOp other) { return ignores(one, other) && ignores(other, one); });
  });
}

} // namespace

SmallVector<iter::ForOp> countedLoopsOver(iter::NestOp nest, int64_t variable) {
  return llvm::map_to_vector(loopsOver(nest, variable), llvm::CastTo<iter::ForOp>);
}

DenseMap<int64_t, TileAttr> fitTiles(iter::NestOp nest, ScheduleAttr schedule,
                                     const TargetDescription &target, bool vectorsFill) {
  DenseMap<int64_t, TileAttr> fitted;
  // Entries have to be appended in order.
  if (nest.getStore() == Store::Assemble)
    return fitted;
  Rules rules{target, vectorsFill, schedule.getCombine() == Combine::Atomic};
  SmallVector<iter::ForOp> laneLoops;
  SmallVector<iter::ForOp> vectorLoops;
  for (Spread spread : {Spread::Lanes, Spread::Batch, Spread::None})
    for (TileAttr tile : schedule.allTiles()) {
      SmallVector<iter::ForOp> loops = countedLoopsOver(nest, tile.getLoop());
      auto all = [&](auto test) { return llvm::all_of(loops, test); };
      if (tile.getSpread() != spread ||
          !all([](iter::ForOp loop) { return loop.getInits().empty(); }))
        continue;
      if (spread == Spread::Lanes) {
        if (!areIndependent(loops, laneLoops) ||
            !all([&](iter::ForOp loop) { return keepsLanesApart(loop, rules); }))
          continue;
        laneLoops.append(loops);
      } else if (spread == Spread::Batch) {
        Variance lanes = Variance::byLane(nest, laneLoops);
        if (!all([&](iter::ForOp loop) { return isConvergent(loop, lanes); }))
          continue;
      }
      bool vectorizes =
          tile.getVector() > 1 && areIndependent(loops, vectorLoops) &&
          all([&](iter::ForOp loop) { return canVectorize(loop, tile.getVector(), rules); });
      if (vectorizes)
        vectorLoops.append(loops);
      // Copies of control flow that cannot overlap would only cost compile time.
      bool overlaps = spread == Spread::Batch || all([](iter::ForOp loop) {
                        return !Variance::byIteration(loop).divergesAnywhere();
                      });
      fitted[tile.getLoop()] = TileAttr::get(nest.getContext(), tile.getLoop(), spread,
                                             vectorizes ? tile.getVector() : 1,
                                             overlaps ? tile.getUnroll() : 1, tile.getPrefetch());
    }
  return fitted;
}

} // namespace sparsa
