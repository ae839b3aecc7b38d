// The ways in which a part holds the values of an `iter.workspace`.
#pragma once

#include "Dialect/Emitter.h"

namespace sparsa {

/// Emits its code wherever the emitter that it was made with stands.
class Table {
public:
  virtual ~Table() = default;
  virtual void scatter(iter::ScatterOp op, std::optional<Combiner> combiner) = 0;
  /// Copies `visit` for each key and value, and leaves the table empty. While entries are only
  /// counted, it may be given any value, and any key of the last level.
  virtual void drain(mlir::Block &visit) = 0;
};

/// `row` of `ParameterSource::Counts` holds where each part's slots begin.
std::unique_ptr<Table> makeHashTable(Emitter &emitter, mlir::Type element, unsigned row,
                                     Phase phase);
/// The slots that a hash table needs for so many keys.
mlir::Value emitHashTableSize(Emitter &emitter, mlir::Value keys);
/// Where the search for a key begins, in a table of that size whose last slot is `mask`.
mlir::Value emitFirstSlot(Emitter &emitter, mlir::Value key, mlir::Value mask);

std::unique_ptr<Table> makeDirectTable(Emitter &emitter, mlir::Type element, mlir::Value keyCount,
                                       Phase phase);

} // namespace sparsa
