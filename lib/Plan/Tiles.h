// How the loops inside one part use vectors and lanes.
#pragma once

#include "Analysis/KernelModel.h"
#include "Analysis/NestShape.h"
#include "Plan/Preferences.h"

namespace sparsa {

struct Tiling {
  unsigned lanes = 1;
  llvm::SmallVector<mlir::Attribute> tiles;
  /// The least mean row length that it suits.
  unsigned minRow = 0;
};

class TileChooser {
public:
  TileChooser(const KernelModel &model, iter::NestOp nest, const Preferences &preferences);

  /// The variable along which dense tensors are contiguous, if one is.
  std::optional<int64_t> width() const { return contiguous; }
  /// How many rows fill a vector.
  unsigned sliceRows() const;

  /// For parts that are cut along `cut`. There are several where the best depends on the operands.
  llvm::SmallVector<Tiling> choose(llvm::ArrayRef<int64_t> cut, bool atomic, bool evenRows) const;

private:
  void findWidths();
  std::optional<int64_t> extentOf(int64_t variable) const;
  TileAttr vectorsAlong(int64_t variable, bool atomic) const;
  TileAttr lanesAlongInner(int64_t variable, unsigned lanes) const;
  std::optional<int64_t> walkedOffset() const;
  bool canSpread(int64_t variable, bool atomic) const;
  Tiling forVectorsAlongWidth(bool atomic) const;
  Tiling forVectorsAlongEntries() const;
  llvm::SmallVector<Tiling> forLanesAlongWidth(llvm::ArrayRef<int64_t> cut, bool atomic) const;
  llvm::SmallVector<Tiling> forLanesAlongEntries(llvm::ArrayRef<int64_t> cut, bool atomic,
                                                 bool evenRows) const;
  TileAttr tile(int64_t variable, Spread spread, unsigned vector, unsigned unroll,
                unsigned prefetch = 0) const;

  const KernelModel &model;
  mutable iter::NestOp nest;
  const Preferences &preferences;
  std::optional<int64_t> contiguous;
  /// Other such variables, which are reduced for each entry.
  Variables innerWidths;
  /// The innermost loop over what a level stores.
  iter::ForOp entries;
  unsigned elementBytes = 1;
};

} // namespace sparsa
