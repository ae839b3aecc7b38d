// All parts of a block have equally many lanes, so its threads take the same branches here.
// Those without a part have exited, and neither shuffles nor barriers wait for them.
#include "Conversion/IterToLoops/Steps.h"

#include "Dialect/Combiner.h"

using namespace mlir;

namespace sparsa {

static Value reduceInWarp(Emitter &emitter, Combiner combiner, Value total, Value lanes) {
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    auto withPartner = [&] {
      return emitCombine(
          emitter, combiner, total,
          iter::ShuffleOp::create(emitter, total.getType(), total, distance, /*butterfly=*/true));
    };
    total = emitter.choose(emitter.less(emitter.constant(distance), lanes), withPartner, total);
  }
  return total;
}

static Value reduceOverWarps(Emitter &emitter, Combiner combiner, Value ofWarp, Value lanes) {
  Value warpLanes = emitter.constant(kWarpLanes);
  Value thread = emitter.provided(ParameterSource::Thread);
  Value ofWarps = emitter.provided(ParameterSource::SharedMemory, ofWarp.getType());
  iter::StoreOp::create(emitter, ofWarp, ofWarps, emitter.div(thread, warpLanes),
                        emitter.equal(emitter.rem(thread, warpLanes), emitter.constant(0)),
                        CombinerAttr())
      .setPerLane(true);
  iter::BarrierOp::create(emitter);
  Value first =
      emitter.div(emitter.sub(thread, emitter.provided(ParameterSource::Lane)), warpLanes);
  Value end = emitter.add(first, emitter.div(lanes, warpLanes));
  Values total = emitter.forLoop(
      emitter.add(first, 1), end, emitter.constant(1), emitter.load(ofWarps, first),
      [&](Value warp, ValueRange now) {
        return Values{emitCombine(emitter, combiner, now[0], emitter.load(ofWarps, warp))};
      });
  // The next reduction has the same memory.
  iter::BarrierOp::create(emitter);
  return total[0];
}

void lowerReductionsInBins(iter::NestOp nest) {
  nest.walk([](iter::ReduceLanesOp op) {
    Emitter emitter(op.getLoc(), op);
    Value lanes = emitter.provided(ParameterSource::LaneCount);
    Value ofWarp = reduceInWarp(emitter, op.getCombiner(), op.getValue(), lanes);
    op.replaceAllUsesWith(emitter.choose(
        emitter.less(emitter.constant(kWarpLanes), lanes),
        [&] { return reduceOverWarps(emitter, op.getCombiner(), ofWarp, lanes); }, ofWarp));
    op.erase();
  });
}

} // namespace sparsa
