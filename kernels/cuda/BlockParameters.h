// What the kernels for block-sparse matrices and the host agree on.
#pragma once

#include "Parameters.h"

namespace sparsa::tuned {

/// Blocks of `height` by `width` in compressed rows, each stored row by row.
struct BlockPattern {
  const void *positions, *coordinates;
  unsigned positionBits, coordinateBits;
  unsigned height, width;
  /// Of the matrix, which the last blocks may overhang.
  unsigned rows, columns;
};

/// A dense operand. Its lines are multiples of 16 bytes, padded with zeros.
struct Lines {
  const uint16_t *data;
  int64_t length;
};

/// A group multiplies some rows of blocks by so many tokens. Its warps each take a share of the
/// depth, and leave their sums in shared memory, in lines of `kBlockPitch` floats.
constexpr unsigned kBlockTokens = 64;
constexpr unsigned kBlockPitch = kBlockTokens + 4;
constexpr unsigned kGroupWarps = kGroupThreads / 32;

struct BlockProductParameters {
  BlockPattern pattern;
  const uint16_t *weights;
  Lines inputs;
  /// A line of the inputs is a token, rather than one value of k.
  bool areInputsByToken;
  Output output;
  unsigned tokenParts;
};

/// Each value of the blocks is the product of a line of `left` and one of `right`. A warp computes
/// a square tile of one block.
struct BlockSampleParameters {
  BlockPattern pattern;
  Lines left, right;
  /// One for each value, or null.
  const uint16_t *factors;
  ElementType factorType;
  float *values;
  int64_t blocks;
  unsigned tilesDown, tilesAcross;
};

} // namespace sparsa::tuned
