// The lanes of a sub-warp or of a block, where they fill one workspace together.
#pragma once

#include "Dialect/Emitter.h"

namespace sparsa {

/// Elements of a buffer, from `first` on.
class Array {
public:
  Array(Emitter &emitter, mlir::Value buffer, mlir::Value first)
      : emitter(&emitter), buffer(buffer), first(first) {}
  /// In the block's shared memory.
  static Array shared(Emitter &emitter, mlir::Type element, mlir::Value firstByte);

  mlir::Value load(mlir::Value index) const;
  void store(mlir::Value value, mlir::Value index) const;

  // Integers are i64 outside the array, and not negative. Atomics return what was there.
  mlir::Value loadInteger(mlir::Value index) const;
  void storeInteger(mlir::Value value, mlir::Value index) const;
  mlir::Value atomic(Atomic kind, mlir::Value value, mlir::Value index) const;

private:
  mlir::Value narrow(mlir::Value value) const;

  Emitter *emitter;
  mlir::Value buffer, first;
};

class Team {
public:
  Team(Emitter &emitter, unsigned size)
      : emitter(emitter), size(size), lane(emitter.provided(ParameterSource::Lane)) {}

  void wait() const { iter::BarrierOp::create(emitter); }
  /// The lanes take the numbers below `count` in turn, and then wait for each other.
  void forEach(mlir::Value count, llvm::function_ref<void(mlir::Value)> body) const;
  void once(llvm::function_ref<void()> body) const;

  struct Fill {
    llvm::function_ref<void(iter::ScatterOp)> scatter;
    /// Whether a key must be scattered by one lane at a time, in the order of the loops.
    bool isOrdered = false;
    /// Told the length of each loop over keys. Returns whether the lane should run it.
    llvm::function_ref<mlir::Value(mlir::Value)> admit;
  };
  /// Emits the loops that fill `workspace`, shared among the lanes, which then wait for each other.
  void fill(iter::WorkspaceOp workspace, const Fill &how) const;

  /// Each lane asks for the start of another loop over keys, which `fill` would wait for in turn.
  void prefetch(iter::WorkspaceOp workspace, bool withValues) const;

  Emitter &emitter;
  const unsigned size;
  const mlir::Value lane;
};

/// The row of `ParameterSource::Counts` that says where each spilled row's slots begin.
constexpr unsigned kSpillRow = 2;

/// The row of the result that a workspace holds.
mlir::Value rowOf(iter::WorkspaceOp workspace);

void emitTeamHashTable(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule,
                       Phase phase);
/// What the hash tables of one block take.
unsigned sharedBytesOfHashTables(ScheduleAttr schedule, mlir::Type element);

void emitTeamBitmap(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule,
                    Phase phase);

} // namespace sparsa
