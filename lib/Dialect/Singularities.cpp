#include "Dialect/Singularities.h"

#include "Dialect/Emitter.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace sparsa {

void guardAngles(Operation *root) {
  root->walk([](math::Atan2Op op) {
    if (isa<TensorType>(op.getType()))
      return;
    Emitter emitter(op.getLoc(), op);
    auto constant = [&](unsigned number) {
      auto element = cast<FloatType>(getElementTypeOrSelf(op.getType()));
      return createScalarOrSplatConstant(emitter, op.getLoc(), op.getType(),
                                         APFloat(element.getFloatSemantics(), number));
    };
    auto isZero = [&](Value value) -> Value {
      return arith::CmpFOp::create(emitter, arith::CmpFPredicate::OEQ, value, constant(0));
    };
    Value x = op.getRhs();
    Value isOrigin = isZero(x);
    isOrigin = arith::AndIOp::create(emitter, isOrigin, isZero(op.getLhs()));
    Value unit = math::CopySignOp::create(emitter, constant(1), x);
    op.getRhsMutable().set(arith::SelectOp::create(emitter, isOrigin, unit, x));
  });
}

void guardLogarithms(Operation *root) {
  root->walk([](complex::Log1pOp op) {
    Emitter emitter(op.getLoc(), op);
    auto part = cast<FloatType>(op.getType().getElementType());
    auto constant = [&](double number) {
      return arith::ConstantOp::create(emitter, emitter.getFloatAttr(part, number));
    };
    Value pole = complex::CreateOp::create(emitter, op.getType(), constant(-1), emitter.zero(part));
    Value isPole = complex::EqualOp::create(emitter, op.getComplex(), pole);
    Value plain = emitter.clone(*op)->getResult(0);
    Value real = complex::ReOp::create(emitter, plain);
    real = emitter.select(isPole, constant(-std::numeric_limits<double>::infinity()), real);
    op.replaceAllUsesWith(Value(complex::CreateOp::create(emitter, op.getType(), real,
                                                          complex::ImOp::create(emitter, plain))));
    op.erase();
  });
}

} // namespace sparsa
