#include "Conversion/IterToLoops/ReadAhead.h"

using namespace mlir;

namespace sparsa {

ReadAhead::ReadAhead(iter::ForOp loop) {
  for (iter::LoadOp load : loop.getBody()->getOps<iter::LoadOp>()) {
    Operation *buffer = load.getBuffer().getDefiningOp();
    if (load.getPosition() == loop.getInductionVar() && !load.getMask() &&
        isa<iter::CoordinatesOp, iter::ValuesOp>(buffer) &&
        buffer->getOperand(0) == loop.getTensor())
      loads.push_back(load);
  }
}

Values ReadAhead::emit(Emitter &emitter, Value position, Value mask) const {
  return llvm::map_to_vector(loads, [&](iter::LoadOp load) -> Value {
    Value buffer = emitter.clone(*load.getBuffer().getDefiningOp())->getResult(0);
    return iter::LoadOp::create(emitter, load.getType(), buffer, position, mask);
  });
}

void ReadAhead::prefetch(Emitter &emitter, Value position, bool withValues) const {
  for (iter::LoadOp load : loads)
    if (Operation *buffer = load.getBuffer().getDefiningOp();
        withValues || isa<iter::CoordinatesOp>(buffer))
      iter::PrefetchOp::create(emitter, emitter.clone(*buffer)->getResult(0), position);
}

SmallVector<std::pair<Value, Value>> ReadAhead::pairWith(ValueRange loaded) const {
  SmallVector<std::pair<Value, Value>> pairs;
  for (auto [load, value] : llvm::zip_equal(loads, loaded))
    pairs.emplace_back(load->getResult(0), value);
  return pairs;
}

} // namespace sparsa
