// A bitmap in a block's shared memory that knows how many of its bits come before each.
#pragma once

#include "Conversion/IterToLoops/Team.h"

namespace sparsa {

class RankedBits {
public:
  using Value = mlir::Value;

  /// Takes what `BitmapLayout` says for `capacity` bits, from the 32-bit word `first` on.
  RankedBits(const Team &team, Value first, Value capacity);
  /// The word after its last.
  Value end() const { return last; }

  /// Empties the first `size` bits, and has the lanes `mark` some. Returns how many are then set.
  Value fill(Value size, llvm::function_ref<void()> markAll);
  void mark(Value place) const;

  /// Numbers the set bits from `first` on, and tells `each` the number and the place of each.
  /// `numberOf` may be used once the lanes have waited for each other.
  void number(Value first, llvm::function_ref<void(Value, Value)> each = {}) const;
  Value numberOf(Value place) const;

private:
  Array arrayAt(Value word) const;
  Value wordOf(Value place) const;
  Value bitOf(Value place) const;
  Value forOwnWords(Value first, llvm::function_ref<Value(Value word, Value count)> body) const;
  Value sumOverLanes(Value own);

  const Team &team;
  Emitter &emitter;
  /// `before` counts the bits that come before each word.
  Array ofWarps, words, before;
  Value last;
  /// The lane's run of words, and the bits before it.
  Value ownBegin, ownEnd, beforeOwn;
};

} // namespace sparsa
