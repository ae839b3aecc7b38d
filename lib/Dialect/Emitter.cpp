#include "Dialect/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace sparsa {

void insertKernelDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, complex::ComplexDialect, iter::IterDialect,
                  memref::MemRefDialect, scf::SCFDialect, SparsaDialect,
                  sparse_tensor::SparseTensorDialect, tensor::TensorDialect>();
}

unsigned byteSizeOf(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.getNumElements() * byteSizeOf(vector.getElementType());
  if (auto pair = dyn_cast<ComplexType>(type))
    return 2 * byteSizeOf(pair.getElementType());
  return type.isIndex() ? 8 : llvm::PowerOf2Ceil(llvm::divideCeil(type.getIntOrFloatBitWidth(), 8));
}

std::optional<bool> knownTruth(Value condition) {
  if (std::optional<int64_t> value = getConstantIntValue(condition))
    return *value != 0;
  return std::nullopt;
}

void eraseDeadCode(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

Value Emitter::constant(int64_t value) { return arith::ConstantIntOp::create(*this, value, 64); }
Value Emitter::boolean(bool value) { return arith::ConstantOp::create(*this, getBoolAttr(value)); }

Value Emitter::zero(Type type) {
  if (auto pair = dyn_cast<ComplexType>(type)) {
    Attribute part = getZeroAttr(pair.getElementType());
    return complex::ConstantOp::create(*this, type, getArrayAttr({part, part}));
  }
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value Emitter::toI64(Value value) {
  if (value.getType().isIndex())
    return createOrFold<arith::IndexCastOp>(getI64Type(), value);
  return value.getType().isInteger(64) ? value : createOrFold<arith::ExtUIOp>(getI64Type(), value);
}

Value Emitter::fromI64(Value value, Type type) {
  if (type.isIndex())
    return createOrFold<arith::IndexCastOp>(type, value);
  return type.isInteger(64) ? value : createOrFold<arith::TruncIOp>(type, value);
}

Value Emitter::add(Value lhs, Value rhs) { return createOrFold<arith::AddIOp>(lhs, rhs); }
Value Emitter::sub(Value lhs, Value rhs) { return createOrFold<arith::SubIOp>(lhs, rhs); }
Value Emitter::mul(Value lhs, Value rhs) { return createOrFold<arith::MulIOp>(lhs, rhs); }
Value Emitter::div(Value lhs, Value rhs) { return createOrFold<arith::DivUIOp>(lhs, rhs); }
Value Emitter::rem(Value lhs, Value rhs) { return createOrFold<arith::RemUIOp>(lhs, rhs); }
Value Emitter::min(Value lhs, Value rhs) { return createOrFold<arith::MinSIOp>(lhs, rhs); }
Value Emitter::max(Value lhs, Value rhs) { return createOrFold<arith::MaxSIOp>(lhs, rhs); }
Value Emitter::either(Value lhs, Value rhs) { return createOrFold<arith::OrIOp>(lhs, rhs); }

Value Emitter::shiftRight(Value value, Value bits) {
  return createOrFold<arith::ShRUIOp>(value, bits);
}

Value Emitter::less(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, lhs, rhs);
}

Value Emitter::equal(Value lhs, Value rhs) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, lhs, rhs);
}

Value Emitter::both(Value lhs, Value rhs) {
  if (!lhs || !rhs || lhs == rhs)
    return lhs ? lhs : rhs;
  return createOrFold<arith::AndIOp>(lhs, rhs);
}

Value Emitter::negate(Value condition) {
  return createOrFold<arith::XOrIOp>(condition, boolean(true));
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  if (std::optional<bool> truth = knownTruth(condition))
    return *truth ? ifTrue : ifFalse;
  // Selects on complex numbers do not lower; their parts do.
  if (isa<ComplexType>(ifTrue.getType()))
    return complex::CreateOp::create(*this, ifTrue.getType(),
                                     select(condition, complex::ReOp::create(*this, ifTrue),
                                            complex::ReOp::create(*this, ifFalse)),
                                     select(condition, complex::ImOp::create(*this, ifTrue),
                                            complex::ImOp::create(*this, ifFalse)));
  return arith::SelectOp::create(*this, condition, ifTrue, ifFalse);
}

Value Emitter::affine(AffineExpr expression, ValueRange dimensions) {
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return dimensions[dimension.getPosition()];
  if (auto number = dyn_cast<AffineConstantExpr>(expression))
    return constant(number.getValue());
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Value lhs = affine(binary.getLHS(), dimensions);
  Value rhs = affine(binary.getRHS(), dimensions);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return add(lhs, rhs);
  case AffineExprKind::Mul:
    return mul(lhs, rhs);
  case AffineExprKind::FloorDiv:
    return createOrFold<arith::FloorDivSIOp>(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return createOrFold<arith::CeilDivSIOp>(lhs, rhs);
  default:
    return sub(lhs, mul(createOrFold<arith::FloorDivSIOp>(lhs, rhs), rhs));
  }
}

Value Emitter::provided(ParameterSource source, Type element, unsigned number) {
  Type type = element ? Type(MemRefType::get({ShapedType::kDynamic}, element)) : getI64Type();
  return iter::ProvidedOp::create(*this, type, static_cast<unsigned>(source) + number);
}

Value Emitter::load(Value buffer, Value position) {
  return iter::LoadOp::create(*this, cast<MemRefType>(buffer.getType()).getElementType(), buffer,
                              position, Value());
}

void Emitter::store(Value value, Value buffer, Value position) {
  iter::StoreOp::create(*this, value, buffer, position, Value(), CombinerAttr());
}

Values Emitter::branch(Value condition, TypeRange types, function_ref<Values()> ifTrue,
                       function_ref<Values()> ifFalse) {
  if (std::optional<bool> truth = knownTruth(condition))
    return *truth ? ifTrue() : ifFalse();
  auto op =
      scf::IfOp::create(*this, types, condition, /*addThenBlock=*/true, /*addElseBlock=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  scf::YieldOp::create(*this, ifTrue());
  setInsertionPointToStart(op.elseBlock());
  scf::YieldOp::create(*this, ifFalse());
  return op.getResults();
}

Value Emitter::choose(Value condition, function_ref<Value()> ifTrue, Value ifFalse) {
  return branch(
      condition, ifFalse.getType(), [&] { return Values{ifTrue()}; },
      [&] { return Values{ifFalse}; })[0];
}

void Emitter::onlyIf(Value condition, function_ref<void()> body) {
  std::optional<bool> truth = condition ? knownTruth(condition) : true;
  if (truth == false)
    return;
  InsertionGuard guard(*this);
  if (!truth)
    setInsertionPointToStart(scf::IfOp::create(*this, condition).thenBlock());
  body();
}

Values Emitter::whileLoop(ValueRange inits, function_ref<Value(ValueRange)> condition,
                          function_ref<Values(ValueRange)> body) {
  auto op = scf::WhileOp::create(*this, TypeRange(inits), inits);
  SmallVector<Location> locations(inits.size(), getLoc());
  InsertionGuard guard(*this);
  ValueRange tested = createBlock(&op.getBefore(), {}, TypeRange(inits), locations)->getArguments();
  scf::ConditionOp::create(*this, condition(tested), tested);
  ValueRange carried = createBlock(&op.getAfter(), {}, TypeRange(inits), locations)->getArguments();
  scf::YieldOp::create(*this, body(carried));
  return op.getResults();
}

Value Emitter::bisect(Value begin, Value end, function_ref<Value(Value)> isBefore) {
  return whileLoop(
      {begin, end}, [&](ValueRange span) { return less(span[0], span[1]); },
      [&](ValueRange span) {
        Value middle = shiftRight(add(span[0], span[1]), constant(1));
        Value before = isBefore(middle);
        return Values{select(before, add(middle, 1), span[0]), select(before, span[1], middle)};
      })[0];
}

Values Emitter::forLoop(Value begin, Value end, Value step, ValueRange inits,
                        function_ref<Values(Value, ValueRange)> body) {
  std::optional<int64_t> first = getConstantIntValue(begin);
  std::optional<int64_t> last = getConstantIntValue(end);
  std::optional<int64_t> stride = getConstantIntValue(step);
  if (first && last && *first >= *last)
    return inits;
  if (first && last && stride && *first + *stride >= *last)
    return body(begin, inits);
  auto op = scf::ForOp::create(*this, begin, end, step, inits,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  scf::YieldOp::create(*this, body(op.getInductionVar(), op.getRegionIterArgs()));
  return op.getResults();
}

void Emitter::forEach(Value begin, Value end, function_ref<void(Value)> body) {
  forLoop(begin, end, constant(1), {}, [&](Value counter, ValueRange) {
    body(counter);
    return Values();
  });
}

} // namespace sparsa
