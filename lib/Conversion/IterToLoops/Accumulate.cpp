#include "Conversion/IterToLoops/Accumulate.h"

#include "Conversion/IterToLoops/Exponentials.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace sparsa {

Value emitAccumulate(Emitter &emitter, Combiner combiner, Value total, Value term) {
  Value combined = emitCombine(emitter, combiner, total, term);
  auto sum = combined.getDefiningOp<arith::AddFOp>();
  if (auto product = term.getDefiningOp<arith::MulFOp>(); sum && product) {
    sum.setFastmath(arith::FastMathFlags::contract);
    product.setFastmath(product.getFastmath() | arith::FastMathFlags::contract);
  }
  return combined;
}

Value emitAccumulateElements(Emitter &emitter, Combiner combiner, Value total, Value terms) {
  auto product = terms.getDefiningOp<arith::MulFOp>();
  for (int64_t element = 0; element < cast<VectorType>(terms.getType()).getNumElements();
       ++element) {
    auto of = [&](Value all) -> Value { return vector::ExtractOp::create(emitter, all, element); };
    // A product must be as narrow as the sum to fuse with it.
    Value factor = of(product ? product.getLhs() : terms);
    total = emitAccumulate(emitter, combiner, total,
                           product ? arith::MulFOp::create(emitter, factor, of(product.getRhs()),
                                                           product.getFastmath())
                                   : factor);
  }
  return total;
}

Values emitCopy(Emitter &emitter, Block &block, ValueRange arguments) {
  IRMapping copies;
  copies.map(block.getArguments(), arguments);
  for (Operation &op : block.without_terminator())
    emitter.clone(op, copies);
  return llvm::map_to_vector(block.getTerminator()->getOperands(),
                             [&](Value value) { return copies.lookupOrDefault(value); });
}

Values Carried::first(Emitter &emitter) const {
  Values values = inits;
  for (auto [combiner, type] : llvm::zip(combiners, types))
    values.push_back(emitIdentity(emitter, combiner, type));
  return values;
}

Values Carried::next(Emitter &emitter, Block &body, Values arguments, ValueRange now) const {
  if (combiners.empty())
    llvm::append_range(arguments, now);
  Values yielded = emitCopy(emitter, body, arguments);
  std::optional<Weights> weights;
  if (llvm::is_contained(combiners, Combiner::ExpAdd))
    weights = emitWeights(emitter, now[0], yielded[0], Value());
  for (auto [combiner, total, term] : llvm::zip(combiners, now, yielded)) {
    if (combiner == Combiner::ExpAdd)
      term = emitAccumulate(emitter, combiner, weights->rescale(emitter, total),
                            weights->weigh(emitter, 0, term));
    else
      term = emitAccumulate(emitter, combiner, total, term);
  }
  if (weights)
    yielded[0] = weights->largest;
  return yielded;
}

} // namespace sparsa
