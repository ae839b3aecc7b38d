#include "Conversion/IterToLoops/Jam.h"

#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/ReduceVectors.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace sparsa {
namespace {

constexpr unsigned kCacheLineBytes = 64;

class Jammer {
public:
  Jammer(Emitter &emitter, const Variance &variance, const JamStep &step, const JamBatch *batch)
      : emitter(emitter), variance(variance), step(step), batch(batch), count(step.starts.size()) {}

  SmallVector<Values> emit(iter::ForOp loop) {
    instances[loop.getInductionVar()] = step.starts;
    if (batch) {
      inLanes[loop.getInductionVar()] = batch->start;
      inLanes.insert_range(batch->loaded);
    }
    for (Operation &op : loop.getBody()->without_terminator())
      if (op.getNumResults() != 1 || !inLanes.contains(op.getResult(0)))
        emit(&op);
    return llvm::map_to_vector(loop.getBody()->getTerminator()->getOperands(),
                               [&](Value value) { return allOf(value); });
  }

private:
  void emit(Operation *op) {
    bool diverges = variance.diverges(op) || (batch && batch->byLane.diverges(op));
    if (diverges && involvesIteration(op))
      return emitApart(op);
    if (!involvesIteration(op) || isSharedCarry(op, variance)) {
      emitter.clone(*op, shared);
      return;
    }
    if (op->getNumRegions() != 0)
      return emitShared(op);
    if (auto reduce = dyn_cast<iter::ReduceVectorOp>(op)) {
      instances[reduce] =
          emitVectorReductions(emitter, reduce.getCombiner(), allOf(reduce.getValue()));
      if (step.packs)
        packed.insert(reduce);
      return;
    }
    if (emitPacked(op))
      return;
    if (auto prefetch = dyn_cast<iter::PrefetchOp>(op); prefetch && step.vector > 1)
      return variance.isConsecutive(prefetch.getPosition()) ? prefetchLines(prefetch)
                                                            : prefetchEach(prefetch);
    if (auto store = dyn_cast<iter::StoreOp>(op);
        store && step.vector > 1 && !variance.isConsecutive(store.getPosition()))
      return storeEach(store);
    if (batch && emitInLanes(op))
      return;
    for (unsigned instance = 0; instance < count; ++instance) {
      Operation *copy = emitInstance(op, instance);
      for (auto [original, result] : llvm::zip(op->getResults(), copy->getResults()))
        instances[original].push_back(result);
    }
  }

  bool involvesIteration(Operation *op) {
    auto varies = [&](Value value) { return variance.varies(value); };
    return op
        ->walk([&](Operation *inner) {
          return isa<iter::StoreOp>(inner) || llvm::any_of(inner->getOperands(), varies)
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  }

  /// Of a value that is consecutive, only the first element.
  Value firstOf(Value value, unsigned instance) {
    if (inLanes.contains(value) && !instances.contains(value))
      share(value);
    auto found = instances.find(value);
    return found != instances.end() ? found->second[instance] : shared.lookupOrDefault(value);
  }

  Value vectorOf(Value value, unsigned instance) {
    Value first = firstOf(value, instance);
    if (!variance.varies(value))
      return emitBroadcast(emitter, first, step.vector);
    return variance.isConsecutive(value) ? emitConsecutive(emitter, first, step.vector) : first;
  }

  Values allOf(Value value) {
    return llvm::map_to_vector(llvm::seq(count), [&](unsigned n) { return vectorOf(value, n); });
  }

  Value joinMasks(Value own, Value ofStep) {
    if (own && ofStep && own.getType() != ofStep.getType())
      own = emitBroadcast(emitter, own, step.vector);
    return emitter.both(own, ofStep);
  }

  /// Restricts a load or a store to where `mask` holds.
  void restrict(Operation *op, Value mask) {
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPoint(op);
    if (auto load = dyn_cast<iter::LoadOp>(op); load && mask && !step.repeats)
      load.getMaskMutable().assign(joinMasks(load.getMask(), mask));
    if (auto store = dyn_cast<iter::StoreOp>(op); store && mask)
      store.getMaskMutable().assign(joinMasks(store.getMask(), mask));
  }

  Operation *copyWith(Operation *op, function_ref<Value(OpOperand &)> operand) {
    Values operands = llvm::map_to_vector(op->getOpOperands(), operand);
    Operation *copy = emitter.clone(*op);
    copy->setOperands(operands);
    return copy;
  }

  Operation *emitInstance(Operation *op, unsigned instance) {
    bool isAccess = isa<iter::LoadOp, iter::StoreOp, iter::PrefetchOp>(op);
    bool staysScalar = op->getNumResults() == 1 && variance.isConsecutive(op->getResult(0));
    if (auto locate = dyn_cast<iter::LocateOp>(op); locate && !staysScalar) {
      Value row =
          emitter.mul(vectorOf(locate.getParent(), instance), vectorOf(locate.getSize(), instance));
      return arith::AddIOp::create(emitter, row, vectorOf(locate.getCoordinate(), instance));
    }
    Operation *copy = copyWith(op, [&](OpOperand &operand) {
      bool isStored = isa<iter::StoreOp>(op) && operand.getOperandNumber() == 0;
      Value value = operand.get();
      return staysScalar || (isAccess && !isStored) ? firstOf(value, instance)
                                                    : vectorOf(value, instance);
    });
    for (Value result : copy->getResults())
      result.setType(widened(result.getType(), staysScalar ? 1 : step.vector));
    restrict(copy, step.masks[instance]);
    return copy;
  }

  /// LLVM sees through taking a vector apart and putting it together again.
  bool emitPacked(Operation *op) {
    auto store = dyn_cast<iter::StoreOp>(op);
    if (llvm::none_of(op->getOperands(), [&](Value value) { return packed.contains(value); }) ||
        !(store ? variance.isConsecutive(store.getPosition()) && !store.getMask() : canWiden(op)))
      return false;
    Operation *copy = copyWith(op, [&](OpOperand &operand) -> Value {
      if (store && operand.getOperandNumber() != 0)
        return firstOf(operand.get(), 0);
      return vector::FromElementsOp::create(emitter, widened(operand.get().getType(), count),
                                            allOf(operand.get()));
    });
    for (auto [original, result] : llvm::zip(op->getResults(), copy->getResults())) {
      result.setType(widened(result.getType(), count));
      packed.insert(original);
      for (int64_t instance = 0; instance < count; ++instance)
        instances[original].push_back(vector::ExtractOp::create(emitter, result, instance));
    }
    return true;
  }

  void prefetchLines(iter::PrefetchOp op) {
    unsigned bytes = step.vector * byteSizeOf(getElementTypeOrSelf(op.getBuffer()));
    for (unsigned instance = 0; instance < count;
         instance += llvm::divideCeil(kCacheLineBytes, bytes))
      emitInstance(op, instance);
  }

  /// Of whole vectors only.
  void storeEach(iter::StoreOp op) {
    for (auto [values, positions] : llvm::zip(allOf(op.getValue()), allOf(op.getPosition())))
      for (int64_t element = 0; element < step.vector; ++element) {
        Value value = vector::ExtractOp::create(emitter, values, element);
        iter::StoreOp::create(emitter, value, shared.lookupOrDefault(op.getBuffer()),
                              vector::ExtractOp::create(emitter, positions, element), Value(),
                              op.getCombinerAttr());
      }
  }

  void prefetchEach(iter::PrefetchOp op) {
    for (Value positions : allOf(op.getPosition()))
      for (int64_t element = 0; element < step.vector; ++element)
        iter::PrefetchOp::create(emitter, shared.lookupOrDefault(op.getBuffer()),
                                 vector::ExtractOp::create(emitter, positions, element));
  }

  /// Control flow that differs between instances runs for one after the other.
  void emitApart(Operation *op) {
    SetVector<Value> inputs(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    for (unsigned instance = 0; instance < count; ++instance) {
      IRMapping copies;
      for (Value input : inputs)
        copies.map(input, firstOf(input, instance));
      Value mask = step.masks[instance];
      Values results = emitter.branch(
          mask ? mask : emitter.boolean(true), op->getResultTypes(),
          [&] { return Values(emitter.clone(*op, copies)->getResults()); },
          [&] {
            return llvm::map_to_vector(op->getResultTypes(),
                                       [&](Type type) { return emitter.zero(type); });
          });
      for (auto [original, result] : llvm::zip(op->getResults(), results))
        instances[original].push_back(result);
    }
  }

  /// `values`, with all instances of each whose counterpart in `targets` varies.
  Values expand(ValueRange values, ValueRange targets) {
    Values expanded;
    size_t controls = values.size() - targets.size();
    for (auto [number, value] : llvm::enumerate(values)) {
      if (number >= controls && variance.varies(targets[number - controls]))
        expanded.append(allOf(value));
      else
        expanded.push_back(firstOf(value, 0));
    }
    return expanded;
  }

  SmallVector<Type> expandTypes(ValueRange values) {
    SmallVector<Type> types;
    for (Value value : values) {
      if (variance.varies(value))
        types.append(count, widened(value.getType(), step.vector));
      else
        types.push_back(value.getType());
    }
    return types;
  }

  void bind(ValueRange originals, ValueRange expanded) {
    for (Value original : originals) {
      if (variance.varies(original))
        instances[original] = expanded.take_front(count);
      else
        shared.map(original, expanded.front());
      expanded = expanded.drop_front(variance.varies(original) ? count : 1);
    }
  }

  /// An `scf.if`, `scf.for` or `scf.while` that all instances go through together.
  void emitShared(Operation *op) {
    auto repeat = dyn_cast<scf::WhileOp>(op);
    ValueRange carried = repeat ? ValueRange(repeat.getBeforeArguments()) : op->getResults();
    Operation *copy = emitter.OpBuilder::create(
        op->getLoc(), op->getName().getIdentifier(),
        expand(op->getOperands(), isa<scf::IfOp>(op) ? ValueRange() : carried),
        expandTypes(op->getResults()), op->getAttrs(), {}, emptyRegions(op->getNumRegions()));
    OpBuilder::InsertionGuard guard(emitter);
    for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions()))
      for (Block &block : from) {
        SmallVector<Type> types = expandTypes(block.getArguments());
        bind(block.getArguments(),
             emitter.createBlock(&to, {}, types, SmallVector<Location>(types.size(), op->getLoc()))
                 ->getArguments());
        for (Operation &inner : block.without_terminator())
          emit(&inner);
        Operation *last = block.getTerminator();
        Values passed =
            expand(last->getOperands(),
                   isa<scf::ConditionOp>(last) ? ValueRange(op->getResults()) : carried);
        emitter.clone(*last)->setOperands(passed);
      }
    bind(op->getResults(), copy->getResults());
  }

  static SmallVector<std::unique_ptr<Region>> emptyRegions(unsigned count) {
    SmallVector<std::unique_ptr<Region>> regions;
    while (regions.size() < count)
      regions.push_back(std::make_unique<Region>());
    return regions;
  }

  /// Has each lane run `op` for one instance, if all that it needs is there.
  bool emitInLanes(Operation *op) {
    if (auto reduce = dyn_cast<iter::ReduceLanesOp>(op); reduce && reduce.getStride() == 1) {
      inLanes[reduce] = reduceTogether(allOf(reduce.getValue()), reduce.getCombiner());
      return true;
    }
    auto store = dyn_cast<iter::StoreOp>(op);
    bool isAvailable = llvm::all_of(op->getOperands(), [&](Value value) {
      return !batch->byLane.varies(value) &&
             (inLanes.contains(value) || !instances.contains(value));
    });
    // A vector would take a shuffle for each element.
    if (!isAvailable || isa<iter::ShuffleOp, iter::ReduceLanesOp, vector::BroadcastOp>(op) ||
        (store && (!batch->stores || store.getPerLane())))
      return false;
    Value mask = batch->mask;
    if (store)
      mask = emitter.both(mask, emitter.less(batch->lane, emitter.constant(count)));
    Operation *copy = copyWith(op, [&](OpOperand &operand) {
      return inLanes.lookup_or(operand.get(), shared.lookupOrDefault(operand.get()));
    });
    restrict(copy, mask);
    if (store)
      cast<iter::StoreOp>(copy).setPerLane(true);
    for (auto [original, result] : llvm::zip(op->getResults(), copy->getResults()))
      inLanes[original] = result;
    return true;
  }

  /// Reduces n values over the lanes in n - 1 shuffles: at each distance, a lane hands over the
  /// half that its partner will keep.
  Value reduceTogether(Values values, Combiner combiner) {
    for (unsigned half = count / 2; half > 0; half /= 2) {
      Value keepsLow =
          emitter.equal(emitter.both(batch->lane, emitter.constant(half)), emitter.constant(0));
      for (unsigned n = 0; n < half; ++n) {
        Value given = emitter.select(keepsLow, values[n + half], values[n]);
        values[n] = emitCombine(
            emitter, combiner, emitter.select(keepsLow, values[n], values[n + half]),
            iter::ShuffleOp::create(emitter, given.getType(), given, half, /*butterfly=*/true));
      }
    }
    return iter::ReduceLanesOp::create(emitter, values[0].getType(), values[0], combiner, count);
  }

  /// Gives every lane each instance of a value that one lane has.
  void share(Value value) {
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPointAfterValue(inLanes[value]);
    // A narrow coordinate takes half the shuffles of a wide one.
    auto widening = value.getDefiningOp<arith::ExtUIOp>();
    Values all;
    for (unsigned instance = 0; instance < count; ++instance) {
      if (widening)
        all.push_back(
            arith::ExtUIOp::create(emitter, value.getType(), firstOf(widening.getIn(), instance)));
      else
        all.push_back(iter::ShuffleOp::create(emitter, value.getType(), inLanes[value], instance,
                                              /*butterfly=*/false));
    }
    instances[value] = all;
  }

  Emitter &emitter;
  const Variance &variance;
  const JamStep &step;
  const JamBatch *batch;
  unsigned count;
  IRMapping shared;
  DenseMap<Value, Values> instances;
  DenseMap<Value, Value> inLanes;
  DenseSet<Value> packed;
};

} // namespace

bool isSharedCarry(Operation *op, const Variance &variance) {
  auto store = dyn_cast<iter::StoreOp>(op);
  return store && store.getBuffer().getDefiningOp<iter::ProvidedOp>() &&
         llvm::none_of(op->getOperands(), [&](Value value) { return variance.varies(value); });
}

bool canWiden(Operation *op) {
  auto isElement = [](Type type) { return type.isIntOrIndexOrFloat(); };
  return OpTrait::hasElementwiseMappableTraits(op) && !isa<math::IPowIOp, math::FPowIOp>(op) &&
         llvm::all_of(op->getOperandTypes(), isElement) &&
         llvm::all_of(op->getResultTypes(), isElement);
}

Type widened(Type element, unsigned vector) {
  return vector == 1 ? element : VectorType::get(vector, element);
}

Value emitBroadcast(Emitter &emitter, Value value, unsigned vector) {
  if (vector == 1)
    return value;
  return emitter.createOrFold<vector::BroadcastOp>(widened(value.getType(), vector), value);
}

Value emitConsecutive(Emitter &emitter, Value first, unsigned vector) {
  if (vector == 1)
    return first;
  auto offsets = llvm::map_to_vector(llvm::seq(vector), [&](unsigned offset) {
    return APInt(first.getType().getIntOrFloatBitWidth(), offset);
  });
  auto all = DenseElementsAttr::get(VectorType::get(vector, first.getType()), offsets);
  return emitter.add(emitBroadcast(emitter, first, vector),
                     arith::ConstantOp::create(emitter, all));
}

SmallVector<Values> emitJammed(Emitter &emitter, iter::ForOp loop, const Variance &variance,
                               const JamStep &step, const JamBatch *batch) {
  return Jammer(emitter, variance, step, batch).emit(loop);
}

} // namespace sparsa
