#include "Conversion/IterToLoops/Outline.h"

#include "Conversion/IterToLoops/Accumulate.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"
#include "sparsa/Runtime/Error.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace sparsa {
namespace {

Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

/// Memory holds whole bytes, and knows no `index`.
Type storedTypeOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return type;
  return withElement(type, IntegerType::get(type.getContext(), 8 * byteSizeOf(element)));
}

Value resize(Emitter &emitter, Value value, Type type) {
  Type from = getElementTypeOrSelf(value);
  Type to = getElementTypeOrSelf(type);
  if (from == to)
    return value;
  if (from.isIndex() || to.isIndex())
    return arith::IndexCastOp::create(emitter, type, value);
  if (from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth())
    return arith::ExtUIOp::create(emitter, type, value);
  return arith::TruncIOp::create(emitter, type, value);
}

Value partOf(Emitter &emitter, Value pair, unsigned part) {
  return part == 0 ? Value(complex::ReOp::create(emitter, pair))
                   : complex::ImOp::create(emitter, pair);
}

Value makeComplex(Emitter &emitter, Type type, function_ref<Value(unsigned)> part) {
  Value real = part(0);
  return complex::CreateOp::create(emitter, type, real, part(1));
}

class Outliner {
public:
  Outliner(ScheduleAttr schedule, EntryCode &entry, LaunchOperands &operands, Emitter &host)
      : schedule(schedule), entry(entry), operands(operands), host(host), emitter(host) {}

  void outline(iter::NestOp nest) {
    SetVector<Value> captured;
    getUsedValuesDefinedAbove(nest.getRegion(), captured);
    emitter.setInsertionPointToStart(nest.getBody());
    for (Value value : captured)
      if (!isa<RankedTensorType>(value.getType()))
        replaceAllUsesInRegionWith(value, import(value), nest.getRegion());

    Block &body = entry.body();
    body.getOperations().splice(body.getTerminator()->getIterator(),
                                nest.getBody()->getOperations(), nest.getBody()->begin(),
                                std::prev(nest.getBody()->end()));
    SmallVector<Operation *> ops;
    body.walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      lower(op);
    eraseDeadCode(body.getParentOp());
  }

private:
  Value word(Parameter parameter) {
    auto *known = llvm::find_if(words, [&](const auto &pair) { return pair.first == parameter; });
    return known != words.end() ? known->second
                                : words.emplace_back(parameter, entry.word(parameter)).second;
  }

  TeamCode &team() {
    if (!entry.team())
      throw Error("a kernel shares memory between lanes, which only a GPU can");
    return *entry.team();
  }

  /// The kernel's copy of one of the host's scalars.
  Value import(Value value) {
    Type type = value.getType();
    if (Operation *op = value.getDefiningOp(); op && op->hasTrait<OpTrait::ConstantLike>())
      return emitter.clone(*op)->getResult(0);
    if (isa<ComplexType>(type))
      return makeComplex(emitter, type,
                         [&](unsigned part) { return import(partOf(host, value, part)); });
    if (!type.isIntOrIndexOrFloat() || byteSizeOf(type) > sizeof(uint64_t)) {
      emitError(value.getLoc()) << "a kernel cannot take a value of type " << type
                                << "; pass tensors, and scalars of up to 64 bits";
      throw Error("a kernel cannot take one of its operands");
    }
    Value bits = word({ParameterSource::Scalar, kNoTensor, operands.numberOfScalar(value)});
    if (!isa<FloatType>(type))
      return emitter.fromI64(bits, type);
    bits = emitter.fromI64(bits, emitter.getIntegerType(type.getIntOrFloatBitWidth()));
    return arith::BitcastOp::create(emitter, type, bits);
  }

  /// Of an operation that names a number or a buffer.
  Parameter parameterOf(Operation *op) {
    if (auto provided = dyn_cast<iter::ProvidedOp>(op)) {
      uint64_t source =
          std::min(provided.getSource(), static_cast<uint64_t>(ParameterSource::Carry));
      return {static_cast<ParameterSource>(source), kNoTensor,
              static_cast<unsigned>(provided.getSource() - source)};
    }
    auto level = op->getAttrOfType<IntegerAttr>("level");
    return {isa<iter::SizeOp>(op)          ? ParameterSource::LevelSize
            : isa<iter::CountOp>(op)       ? ParameterSource::LevelCount
            : isa<iter::PositionsOp>(op)   ? ParameterSource::Positions
            : isa<iter::CoordinatesOp>(op) ? ParameterSource::Coordinates
                                           : ParameterSource::Values,
            operands.numberOfTensor(op->getOperand(0)),
            level ? static_cast<unsigned>(level.getInt()) : 0};
  }

  Value address(Value buffer, Type element, Value position) {
    Parameter parameter = parameterOf(buffer.getDefiningOp());
    Value base = parameter.source == ParameterSource::SharedMemory
                     ? team().sharedMemory(emitter)
                     : entry.pointer(emitter, word(parameter));
    auto advance = [&](Value from, Value by) -> Value {
      return LLVM::GEPOp::create(emitter, withElement(by.getType(), base.getType()),
                                 getElementTypeOrSelf(storedTypeOf(element)), from, by);
    };
    // A lane's place in a row and a segment's start stay the same through a loop. Added first, they
    // leave each access one multiply-add.
    auto sum = position.getDefiningOp<arith::AddIOp>();
    if (sum && schedule.getLanes() > 1 &&
        isa_and_present<arith::MulIOp, arith::ExtUIOp>(sum.getLhs().getDefiningOp()))
      return advance(advance(base, sum.getRhs()), sum.getLhs());
    return advance(base, position);
  }

  Use useOf(Value buffer) {
    Parameter parameter = parameterOf(buffer.getDefiningOp());
    if (parameter.source == ParameterSource::Segments)
      return Use::Streamed;
    if (parameter.tensor < 0)
      return Use::Written;
    auto type = cast<RankedTensorType>(operands.tensors()[parameter.tensor].getType());
    return type.getEncoding() && parameter.source != ParameterSource::Positions ? Use::Streamed
                                                                                : Use::ReadOnly;
  }

  Value partPosition(Value position, unsigned part) {
    return emitter.add(emitter.mul(position, 2), part);
  }

  Value load(Type type, Value buffer, Value position, Value mask) {
    if (auto pair = dyn_cast<ComplexType>(type))
      return makeComplex(emitter, type, [&](unsigned part) {
        return load(pair.getElementType(), buffer, partPosition(position, part), mask);
      });
    Value stored = entry.load(emitter, storedTypeOf(type), address(buffer, type, position), mask,
                              useOf(buffer));
    return resize(emitter, stored, type);
  }

  void store(Value value, Value buffer, Value position, Value mask, bool adds) {
    Type type = value.getType();
    if (isa<ComplexType>(type)) {
      for (unsigned part : {0, 1})
        store(partOf(emitter, value, part), buffer, partPosition(position, part), mask, adds);
      return;
    }
    value = resize(emitter, value, storedTypeOf(type));
    Value target = address(buffer, type, position);
    if (adds)
      emitter.onlyIf(mask, [&] { entry.atomicAdd(emitter, value, target); });
    else
      entry.store(emitter, value, target, mask);
  }

  void lowerStore(iter::StoreOp op) {
    Value mask = op.getMask();
    // All lanes have the same value, and one of them is enough.
    if (schedule.getLanes() != 1 && !op.getPerLane())
      mask = emitter.both(mask, emitter.equal(word({ParameterSource::Lane}), emitter.constant(0)));
    Value value = op.getValue();
    bool isAtomic = op.getCombiner() && schedule.getCombine() == Combine::Atomic;
    if (op.getCombiner() && !isAtomic)
      value = emitAccumulate(emitter, *op.getCombiner(),
                             load(value.getType(), op.getBuffer(), op.getPosition(), mask), value);
    store(value, op.getBuffer(), op.getPosition(), mask, isAtomic);
  }

  /// Targets shuffle 32 bits at a time.
  Value shuffle(Value value, unsigned lane, bool butterfly) {
    Type type = value.getType();
    if (isa<ComplexType>(type))
      return makeComplex(emitter, type, [&](unsigned part) {
        return shuffle(partOf(emitter, value, part), lane, butterfly);
      });
    Type stored = storedTypeOf(type);
    Type bits = emitter.getIntegerType(8 * byteSizeOf(type));
    value = emitter.createOrFold<LLVM::BitcastOp>(bits, resize(emitter, value, stored));
    Value result = emitter.zero(bits);
    for (unsigned first = 0; first < bits.getIntOrFloatBitWidth(); first += 32) {
      Value shift = arith::ConstantIntOp::create(emitter, bits, first);
      Value piece = resize(emitter, emitter.shiftRight(value, shift), emitter.getI32Type());
      piece = resize(emitter, entry.shuffle(emitter, piece, lane, butterfly), bits);
      result = emitter.either(result, emitter.createOrFold<arith::ShLIOp>(piece, shift));
    }
    return resize(emitter, emitter.createOrFold<LLVM::BitcastOp>(stored, result), type);
  }

  Value reduceLanes(iter::ReduceLanesOp op) {
    Value total = op.getValue();
    for (unsigned distance = op.getStride(); distance < schedule.getLanes(); distance *= 2)
      total = emitCombine(emitter, op.getCombiner(), total, shuffle(total, distance, true));
    return total;
  }

  void lower(Operation *op) {
    if (isa<memref::AllocaOp>(op)) {
      // LLVM keeps a variable in a register only if it is allocated first thing.
      Block &first = op->getParentOfType<FunctionOpInterface>().front();
      return op->moveBefore(&first, first.begin());
    }
    bool namesBuffer = op->getNumResults() == 1 && isa<MemRefType>(op->getResult(0).getType());
    if (!isa<iter::IterDialect>(op->getDialect()) || namesBuffer)
      return;
    emitter.setInsertionPoint(op);
    Value result =
        TypeSwitch<Operation *, Value>(op)
            .Case([&](iter::LoadOp read) {
              return load(read.getType(), read.getBuffer(), read.getPosition(), read.getMask());
            })
            .Case([&](iter::StoreOp write) { return lowerStore(write), Value(); })
            .Case([&](iter::AtomicOp change) {
              return team().atomic(
                  emitter, change.getKind(), change.getValue(),
                  address(change.getBuffer(), change.getType(), change.getPosition()));
            })
            .Case([&](iter::BarrierOp) { return team().barrier(emitter), Value(); })
            .Case([&](iter::PrefetchOp ask) {
              Type element = getElementTypeOrSelf(ask.getBuffer());
              Type bytes = emitter.getIntegerType(8 * byteSizeOf(element));
              return entry.prefetch(emitter, address(ask.getBuffer(), bytes, ask.getPosition())),
                     Value();
            })
            .Case([&](iter::LocateOp at) {
              return emitter.add(emitter.mul(at.getParent(), at.getSize()), at.getCoordinate());
            })
            .Case([&](iter::ShuffleOp from) {
              return shuffle(from.getValue(), from.getLane(), from.getButterfly());
            })
            .Case([&](iter::ReduceLanesOp reduce) { return reduceLanes(reduce); })
            .Default([&](Operation *number) { return word(parameterOf(number)); });
    if (result)
      op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }

  ScheduleAttr schedule;
  EntryCode &entry;
  LaunchOperands &operands;
  Emitter &host;
  Emitter emitter;
  SmallVector<std::pair<Parameter, Value>> words;
};

} // namespace

void outline(iter::NestOp nest, ScheduleAttr schedule, EntryCode &entry, LaunchOperands &operands,
             Emitter &host) {
  Outliner(schedule, entry, operands, host).outline(nest);
}

} // namespace sparsa
