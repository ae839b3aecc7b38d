// A row is what lies below one coordinate of a pattern's first level.
#pragma once

#include "sparsa/Runtime/Tensor.h"

namespace sparsa::launch {

/// A few parts for each thread let those that finish early help the others.
constexpr int64_t kPartsPerThread = 4;
/// What starting a row costs, in entries.
constexpr int64_t kRowCost = 4;

struct Row {
  /// Its position in the first level; for a run of equal coordinates, the first.
  int64_t outer = 0;
  /// Its positions in the second level.
  int64_t begin = 0;
  int64_t end = 0;
};

void forEachRow(const Pattern &pattern, const std::function<void(Row)> &visit);

struct RowLengths {
  int64_t rows = 0;
  int64_t total = 0;
  int64_t longest = 0;
  /// How many rows differ in length from the one before.
  int64_t changes = 0;
  double sumOfSquares = 0;

  /// Measured once for each pattern.
  static RowLengths of(const Pattern &pattern);
  double mean() const {
    return rows == 0 ? 0 : static_cast<double>(total) / static_cast<double>(rows);
  }
  bool areAlike() const { return static_cast<double>(longest) <= 4 * (mean() + 1); }
};

/// About how many values lie below the positions of the first level that come before `position`.
int64_t valuesBefore(const Pattern &pattern, int64_t position);

/// For each position of the last level, that of its parent, in 32 bits.
BufferPtr parentsOf(const Pattern &pattern);

} // namespace sparsa::launch
