// What the tensor-core kernels and the host agree on. They compute y(token, feature) as the sum
// over k of w(feature, k) * x(token, k), where the weights w are 2:4 along k.
#pragma once

#include "sparsa/Runtime/Activation.h"
#include "sparsa/Runtime/ElementType.h"

#include <array>

namespace sparsa::tuned {

/// The weights are cut into tiles of 64 features by 128 dense bytes, which follow each other along
/// k. A tile is copied to shared memory as it is, and feeds two instructions. It holds the kept
/// values as [instruction 2][features 8][half 2][feature 8][16 bytes], and then their positions as
/// one metadata register for each of 128 threads (16-bit types), or two (8-bit types).
constexpr unsigned kTileFeatures = 64;
constexpr unsigned kLineBytes = 128;
constexpr unsigned kStepsInTile = 2;
constexpr unsigned kStepValueBytes = 2048;
constexpr unsigned kTileValueBytes = kStepsInTile * kStepValueBytes;
constexpr unsigned tileBytes(unsigned elementBytes) {
  return kTileValueBytes + 1024 / elementBytes;
}
/// Zeros fill the rows of tiles up to a multiple of this, which the depth of every stage divides.
constexpr unsigned kTileMultiple = 2;

/// Four warps, which together multiply tiles.
constexpr unsigned kGroupThreads = 128;

/// Sums leave through shared memory in chunks of 64 features by at most 32 tokens.
constexpr unsigned kChunkTokens = 32;
constexpr unsigned kChunkPadding = 4;
constexpr unsigned chunkTokensOf(unsigned tokens) {
  return tokens < kChunkTokens ? tokens : kChunkTokens;
}
constexpr unsigned chunkBytesOf(unsigned tokens) {
  return kTileFeatures * (chunkTokensOf(tokens) + kChunkPadding) * 4;
}
/// The neighbouring elements of the result that one thread finishes.
constexpr unsigned kPiece = 8;

/// One number for each feature or token, or with a stride of 0 for all. Absent if `data` is null.
struct Scales {
  const float *data = nullptr;
  unsigned stride = 1;
};

/// result = activation(sum * featureScale * tokenScale + bias + addend), rounded once.
struct Output {
  void *data = nullptr;
  /// Of the type and the layout of the result, or null. It may be the result.
  const void *addend = nullptr;
  int features = 0;
  int tokens = 0;
  /// For 8-bit types only.
  Scales featureScale, tokenScale;
  /// One for each feature, or null.
  const void *bias = nullptr;
  ElementType biasType = ElementType::F32;
  /// F16, BF16 or F32; or I32 for sums of integers, which then take only an addend.
  ElementType type = ElementType::F32;
  Activation activation = Activation::None;
  /// The features of a token lie side by side, rather than the tokens of a feature.
  bool byToken = true;
};

struct Tiles {
  const unsigned char *data = nullptr;
  unsigned rows = 0;
  unsigned tilesInRow = 0;
};

/// A box of inputs that are stored k by k has 64 tokens and 64 values of k.
constexpr unsigned kBoxTokens = 64;
constexpr unsigned kBoxBytes = 64 * kLineBytes;

/// A CUtensorMap.
struct alignas(64) TensorMap {
  std::array<uint64_t, 16> opaque;
};

struct WgmmaParameters {
  TensorMap inputs;
  Tiles weights;
  Output output;
  unsigned stages;
  /// The blocks of a cluster, each with a part of k.
  unsigned splits;
  /// How many clusters cover the features and the tokens, and how many along the features are
  /// taken before the next tokens.
  unsigned featureParts, tokenParts, band;
  unsigned chunksOffset, barriersOffset;
};

/// As many as leave room for two blocks in the shared memory of an sm_80.
constexpr unsigned mmaStages(unsigned rows, unsigned tokens) { return rows * tokens > 128 ? 3 : 4; }

struct MmaParameters {
  /// Token by token, in lines that are multiples of 16 bytes.
  const unsigned char *inputs;
  int64_t inputLineBytes;
  Tiles weights;
  /// With several splits, each writes a result of its own, one after the other.
  Output output;
  unsigned splits, tokenParts;
};

struct SumSplitsParameters {
  const uint32_t *partial;
  unsigned splits;
  Output output;
};

/// Cuts a row-major N:M matrix into tiles.
struct TilingParameters {
  const void *values;
  const unsigned char *indices;
  int64_t rows, groupsInRow, indexBitsInRow;
  unsigned indexBits, kept, groupSize, elementBytes;
  unsigned char *tiles;
  unsigned tilesInRow;
};

/// Writes tiles of a 16-bit type as a row-major matrix.
struct UntilingParameters {
  Tiles tiles;
  uint16_t *dense;
  int64_t rows, columns;
};

/// Copies inputs into lines of `lineLength` elements for each token, with zeros after them.
struct AlignParameters {
  const void *from;
  void *to;
  int64_t tokens, depth, lineLength;
  unsigned elementBytes;
  bool byToken;
};
constexpr unsigned kAlignTile = 32;
constexpr unsigned kHelperThreads = 256;

} // namespace sparsa::tuned
