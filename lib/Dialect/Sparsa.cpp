#include "sparsa/Dialect/Sparsa.h"

#include "Dialect/Verify.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "sparsa/Runtime/Activation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace sparsa;

#include "sparsa/Dialect/SparsaDialect.defs.inc"
#include "sparsa/Dialect/SparsaEnums.defs.inc"
#define GET_ATTRDEF_CLASSES
#include "sparsa/Dialect/SparsaAttrs.defs.inc"
#define GET_OP_CLASSES
#include "sparsa/Dialect/SparsaOps.defs.inc"

void SparsaDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "sparsa/Dialect/SparsaAttrs.defs.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "sparsa/Dialect/SparsaOps.defs.inc"
      >();
}

TargetAttr TargetAttr::of(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto target = scope->getAttrOfType<TargetAttr>(kAttributeName))
      return target;
  return get(op->getContext(), "cpu", "x86-64-v3", "+avx2", false, "", "auto");
}

ArrayRef<int64_t> ScheduleAttr::cutLoops() const {
  return getLoops() ? getLoops().asArrayRef() : ArrayRef<int64_t>();
}

SmallVector<TileAttr> ScheduleAttr::allTiles() const {
  if (!getTiles())
    return {};
  return llvm::to_vector(getTiles().getAsRange<TileAttr>());
}

TileAttr ScheduleAttr::tileOf(unsigned variable) const {
  for (TileAttr tile : allTiles())
    if (tile.getLoop() == variable)
      return tile;
  return {};
}

Value KernelOp::getRoot() { return getBody()->getTerminator()->getOperand(0); }

void KernelOp::setRoot(Value root) { getBody()->getTerminator()->setOperand(0, root); }

AffineMap KernelOp::getResultMap() { return getShapeMap().getSliceMap(0, getType().getRank()); }

AffineMap RoutineOp::getResultMap() { return getShapeMap().getSliceMap(0, getType().getRank()); }

LogicalResult RoutineOp::verify() {
  if (getShapeMap().getNumResults() != getShape().size() ||
      getType().getRank() > std::ssize(getShape()))
    return emitOpError("needs a shape map from its extents to its shape, the result's first");
  SmallVector<int> uses(getExtents().size());
  for (auto [type, map] : {std::pair(getLeft().getType(), getLeftMap()),
                           {getRight().getType(), getRightMap()},
                           {getType(), getResultMap()}}) {
    if (map.getNumDims() != uses.size() || map.getNumResults() != type.getRank() ||
        type.getRank() < 1 || type.getRank() > 2 || !map.isProjectedPermutation())
      return emitOpError("needs matrices or vectors whose subscripts are distinct indices");
    for (unsigned dimension = 0; dimension < type.getRank(); ++dimension)
      ++uses[map.getDimPosition(dimension)];
  }
  if (getLeft().getType().getRank() != 2 || getRight().getType().getRank() != getType().getRank() ||
      llvm::any_of(uses, [](int count) { return count != 0 && count != 2; }))
    return emitOpError("must be a product of a matrix with a matrix or a vector");
  bool isSampled = getRoutine() == Routine::Sampled || getRoutine() == Routine::SampledBlocks;
  bool needsBase = isSampled || getAdded();
  if (getAdded() && getRoutine() == Routine::SampledBlocks)
    return emitOpError("cannot add to the blocks that it samples");
  if (static_cast<bool>(getBase()) != needsBase || (getMultiplied() && !isSampled))
    return emitOpError(
        "takes a base exactly when it samples or adds, and multiplies only a sample");
  if (getActivation() > static_cast<uint8_t>(Activation::Silu) ||
      ((getBias() || getActivation() != 0) && getRoutine() != Routine::Tuned &&
       getRoutine() != Routine::Blocks))
    return emitOpError("takes a bias or one of the activations only if it is tuned");
  return success();
}

LogicalResult ExpSumsOp::verify() {
  if (!llvm::all_equal(getOperandTypes()) ||
      !llvm::equal(getSums().getTypes(), getFactors().getTypes()))
    return emitOpError("must have one result for each factor, all of the exponent's type");
  return success();
}

LogicalResult PruneOp::verify() {
  auto source = cast<RankedTensorType>(getSource().getType());
  auto encoding = sparse_tensor::getSparseTensorEncoding(getType());
  if (source.getEncoding() || !encoding || !isNOutOfMLT(encoding.getLvlTypes().back()) ||
      cast<RankedTensorType>(getType()).dropEncoding() != source)
    return emitOpError("takes a dense matrix to the same type in an N:M format");
  return success();
}

LogicalResult KernelOp::verify() {
  if (failed(verifyFrame(*this)))
    return failure();
  if (!getBody()->mightHaveTerminator() || getBody()->getTerminator()->getNumOperands() != 1 ||
      getRoot().getType() != getType().getElementType())
    return emitOpError("must yield one element of its result");
  return verifySchedules(*this, getSchedulesAttr(), getResultMap(), getCombiner() == Combiner::Add);
}
