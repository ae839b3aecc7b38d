#pragma once

#include "Dialect/Emitter.h"

namespace sparsa {

/// A loop's iterations, counted from its first. Those of a segment fit 32 bits, which halves the
/// instructions that a GPU spends on them.
class Offsets {
public:
  using Value = mlir::Value;

  Offsets(Emitter &emitter, iter::ForOp loop, bool isSegment)
      : emitter(emitter), begin(loop.getBegin()), type(emitter.getIntegerType(isSegment ? 32 : 64)),
        length(of(emitter.sub(loop.getEnd(), begin))) {}

  Value count() const { return length; }
  Value of(Value number) const { return emitter.fromI64(number, type); }
  Value of(int64_t number) const { return of(emitter.constant(number)); }
  Value iterationAt(Value offset) const { return emitter.add(emitter.toI64(offset), begin); }

private:
  Emitter &emitter;
  Value begin;
  mlir::Type type;
  Value length;
};

} // namespace sparsa
