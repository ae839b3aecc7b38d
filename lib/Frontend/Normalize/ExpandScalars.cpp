#include "Frontend/Normalize/Steps.h"

#include "Dialect/Singularities.h"
#include "Frontend/Normalize/Builders.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace sparsa {

static const llvm::fltSemantics &semanticsOf(Value value) {
  return cast<FloatType>(getElementTypeOrSelf(value)).getFloatSemantics();
}

static Value constantLike(IrBuilder &builder, Value like, const APFloat &number) {
  return createScalarOrSplatConstant(builder, builder.getLoc(), like.getType(), number);
}

static Value compareMagnitude(IrBuilder &builder, Value value, arith::CmpFPredicate predicate,
                              const APFloat &bound) {
  return arith::CmpFOp::create(builder, predicate, math::AbsFOp::create(builder, value),
                               constantLike(builder, value, bound));
}

static Value expand(math::ClampFOp op, IrBuilder &builder) {
  return arith::MaximumFOp::create(
      builder, arith::MinimumFOp::create(builder, op.getValue(), op.getMax()), op.getMin());
}

static Value expand(math::IsInfOp op, IrBuilder &builder) {
  return compareMagnitude(builder, op.getOperand(), arith::CmpFPredicate::OEQ,
                          APFloat::getInf(semanticsOf(op.getOperand())));
}

static Value expand(math::IsNormalOp op, IrBuilder &builder) {
  Value x = op.getOperand();
  Value isLarge = compareMagnitude(builder, x, arith::CmpFPredicate::OGE,
                                   APFloat::getSmallestNormalized(semanticsOf(x)));
  Value isFinite =
      compareMagnitude(builder, x, arith::CmpFPredicate::OLT, APFloat::getInf(semanticsOf(x)));
  return arith::AndIOp::create(builder, isLarge, isFinite);
}

/// The real part is the low half.
static Value expand(complex::BitcastOp op, IrBuilder &builder) {
  Value source = op.getOperand();
  if (source.getType() == op.getType())
    return source;
  bool packs = isa<ComplexType>(source.getType());
  auto pair = cast<ComplexType>(packs ? source.getType() : op.getType());
  Type part = pair.getElementType();
  Type half = builder.getIntegerType(part.getIntOrFloatBitWidth());
  Type whole = builder.getIntegerType(2 * part.getIntOrFloatBitWidth());
  Value shift = arith::ConstantIntOp::create(builder, whole, part.getIntOrFloatBitWidth());
  auto bitcast = [&](Type type, Value value) {
    return builder.createOrFold<arith::BitcastOp>(type, value);
  };
  if (packs) {
    auto widen = [&](Value value) {
      return arith::ExtUIOp::create(builder, whole, bitcast(half, value));
    };
    Value low = widen(complex::ReOp::create(builder, source));
    Value high = widen(complex::ImOp::create(builder, source));
    return bitcast(op.getType(),
                   arith::OrIOp::create(builder, low, arith::ShLIOp::create(builder, high, shift)));
  }
  auto narrow = [&](Value value) {
    return bitcast(part, arith::TruncIOp::create(builder, half, value));
  };
  Value bits = bitcast(whole, source);
  Value real = narrow(bits);
  return complex::CreateOp::create(builder, pair, real,
                                   narrow(arith::ShRUIOp::create(builder, bits, shift)));
}

/// Whether `x / c` or `max(x, c)` keeps zeros is known only if `c` is written as a constant.
static void foldConstant(Operation *op, IrBuilder &builder) {
  auto isConstant = [](Value value) {
    return value.getType().isIntOrIndexOrFloat() && value.getDefiningOp<arith::ConstantOp>();
  };
  SmallVector<Value> results;
  if (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) && op->getNumOperands() > 0 &&
      llvm::all_of(op->getOperands(), isConstant) && succeeded(builder.tryFold(op, results)) &&
      !results.empty())
    replace(op, results);
}

void expandScalars(ModuleOp module) {
  guardAngles(module);
  for (Operation *op : collect<Operation *>(module)) {
    IrBuilder builder(op->getLoc(), op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<math::ClampFOp, math::IsInfOp, math::IsNormalOp, complex::BitcastOp>([&](auto known) {
          if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
            replace(op, expand(known, builder));
        })
        .Default([&](Operation *) { foldConstant(op, builder); });
  }
}

} // namespace sparsa
