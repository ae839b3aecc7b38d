#include "Dialect/Verify.h"

using namespace mlir;

namespace sparsa {

bool separatesOutputs(AffineMap resultMap, int64_t variable) {
  if (resultMap.getNumDims() == 0)
    return false;
  AffineExpr index = getAffineDimExpr(variable % resultMap.getNumDims(), resultMap.getContext());
  return llvm::is_contained(resultMap.getResults(), index);
}

LogicalResult verifySchedules(Operation *op, ArrayAttr schedules, AffineMap resultMap, bool adds) {
  if (!schedules)
    return success();
  for (auto schedule : schedules.getAsRange<ScheduleAttr>()) {
    ArrayRef<int64_t> loops = schedule.cutLoops();
    if (schedule.getCombine() == Combine::Atomic) {
      if (!adds)
        return op->emitOpError("can combine atomically only where it adds to its result");
      continue;
    }
    if (schedule.getCombine() == Combine::Carry)
      loops = loops.drop_back();
    for (int64_t variable : loops)
      if (!separatesOutputs(resultMap, variable))
        return op->emitOpError("writes exclusively, but parts of loop ")
               << variable << " may share an output; combine by 'carry' or 'atomic'";
  }
  return success();
}

LogicalResult TileAttr::verify(function_ref<InFlightDiagnostic()> emitError, unsigned loop,
                               Spread spread, unsigned vector, unsigned unroll, unsigned prefetch) {
  if (!llvm::isPowerOf2_32(vector) || vector > 64 || unroll == 0 || unroll > 32)
    return emitError() << "a vector is a power of two up to 64, and unrolling is 1 to 32";
  if (spread == Spread::Batch && (vector != 1 || !llvm::isPowerOf2_32(unroll)))
    return emitError() << "a batch is a power of two of single iterations";
  return success();
}

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError, Unit unit, Cut cut,
                                   DenseI64ArrayAttr loops, Combine combine, unsigned lanes,
                                   unsigned grain, unsigned block, ArrayAttr tiles, bool evenRows,
                                   unsigned minRow, unsigned slice, unsigned minUses, bool flat,
                                   bool direct) {
  if ((unit == Unit::Serial) != (!loops || loops.empty()))
    return emitError() << "a schedule cuts loops exactly when its unit is not serial";
  if (combine == Combine::Carry && (cut == Cut::Coordinate || unit == Unit::Serial))
    return emitError() << "carries need a cut by position or merge path";
  bool hasBins = unit == Unit::Block && cut == Cut::Position;
  if (unit == Unit::Block && (lanes != block || !llvm::isPowerOf2_32(block)))
    return emitError() << "a block has all its threads as lanes, and they are a power of two";
  if (unit != Unit::Block &&
      (lanes > 32 || !llvm::isPowerOf2_32(lanes) || (lanes != 1 && unit != Unit::Subwarp)))
    return emitError() << "only a sub-warp has lanes, and they are a power of two up to 32";
  if (slice != 0 && (cut != Cut::MergePath || slice > 64 || !llvm::isPowerOf2_32(slice)))
    return emitError() << "slices need a cut by merge path, and a power of two of up to 64 rows";
  if (block % 32 != 0 || block > 1024)
    return emitError() << "a block is a multiple of 32 threads, up to 1024";
  for (Attribute element : tiles ? tiles.getValue() : ArrayRef<Attribute>()) {
    auto tile = dyn_cast<TileAttr>(element);
    if (!tile)
      return emitError() << "expected a tile, not " << element;
    if (tile.getSpread() != Spread::None && unit != Unit::Subwarp &&
        !(hasBins && tile.getSpread() == Spread::Lanes))
      return emitError() << "only a sub-warp can spread a loop, or a block its rows";
    if (tile.getSpread() == Spread::Batch && tile.getUnroll() > lanes)
      return emitError() << "a batch needs a lane for each iteration";
  }
  return success();
}

} // namespace sparsa
