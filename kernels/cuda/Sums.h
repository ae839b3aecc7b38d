// The accumulators of a group of four warps, which `mma.sp` and `wgmma.sp` lay out alike.
#pragma once

#include "Finish.h"

// CMakeLists.txt compiles each kernel once for each type and shape, which these macros name.
#define SPARSA_QUOTE(text) #text
#define SPARSA_TEXT(macro) SPARSA_QUOTE(macro)
#define SPARSA_JOIN(a, b) a##b
#define SPARSA_PASTE(a, b) SPARSA_JOIN(a, b)

#if SPARSA_ELEMENT_BYTES == 2
#define SPARSA_DEPTH "k32"
#else
#define SPARSA_DEPTH "k64"
#endif
#if SPARSA_IS_INTEGER
#define SPARSA_SUM "s32"
#else
#define SPARSA_SUM "f32"
#endif
#define SPARSA_TYPES "." SPARSA_SUM "." SPARSA_TEXT(SPARSA_TYPE) "." SPARSA_TEXT(SPARSA_TYPE)

namespace sparsa::tuned {

constexpr unsigned kElementBytes = SPARSA_ELEMENT_BYTES;
constexpr bool kIsInteger = SPARSA_IS_INTEGER;
/// A group multiplies this many rows of tiles by this many tokens, this many tiles deep at a time.
constexpr unsigned kRows = SPARSA_ROWS;
constexpr unsigned kTokens = SPARSA_TOKENS;
constexpr unsigned kDepth = SPARSA_STAGE_DEPTH;
/// The kernel's `Form`.
constexpr bool kAreInputsByDepth = SPARSA_INPUTS_BY_DEPTH;
constexpr bool kIsOutputPlain = SPARSA_PLAIN_OUTPUT;
constexpr unsigned kTileBytes = tileBytes(kElementBytes);
constexpr unsigned kInputTileBytes = kTokens * kLineBytes;

/// The register that describes the weights of `step`. For 16-bit types it serves both steps.
SPARSA_DEVICE Shared metadataOf(Shared tile, unsigned step) {
  unsigned word = threadIndex() % kGroupThreads + (kElementBytes == 1 ? step * kGroupThreads : 0);
  return tile + kTileValueBytes + word * 4;
}

struct Corner {
  int feature;
  int token;
};

/// Where a thread's register lies in its row of tiles.
SPARSA_DEVICE unsigned featureOf(unsigned index) {
  return threadIndex() % kGroupThreads / 32 * 16 + threadIndex() % 32 / 4 + index / 2 % 2 * 8;
}
SPARSA_DEVICE unsigned tokenOf(unsigned index) {
  return index / 4 * 8 + threadIndex() % 4 * 2 + index % 2;
}

SPARSA_DEVICE float scaleAt(const Scales &scales, unsigned index, int count) {
  return scales.data == nullptr
             ? 1
             : __nvvm_ldg_f(scales.data + smaller(index, count - 1) * scales.stride);
}

/// The scales and the biases of a thread's features.
struct FeatureTerms {
  float scale[kRows][2];
  float bias[kRows][2];

  SPARSA_DEVICE void load(const Output &output, Corner corner, bool isFirstSplit) {
#pragma unroll
    for (unsigned row = 0; row < kRows; ++row) {
#pragma unroll
      for (unsigned half = 0; half < 2; ++half) {
        unsigned feature = corner.feature + row * kTileFeatures + featureOf(2 * half);
        scale[row][half] = scaleAt(output.featureScale, feature, output.features);
        bias[row][half] = output.bias != nullptr && isFirstSplit
                              ? asFloat(loadWide(output.bias, output.biasType,
                                                 smaller(feature, output.features - 1)))
                              : 0;
      }
    }
  }
};

struct Sums {
  static constexpr unsigned kRegisters = kTokens / 2;
  static constexpr unsigned kChunkWidth = chunkTokensOf(kTokens);
  static constexpr unsigned kChunksInRow = kTokens / kChunkWidth;
  static constexpr unsigned kChunks = kRows * kChunksInRow;
  static constexpr unsigned kChunkBytes = chunkBytesOf(kTokens);
  static constexpr unsigned kPiecesInChunk = kTileFeatures * kChunkWidth / kPiece;

  uint32_t registers[kRows][kRegisters] = {};

  /// Scales `count` chunks from `first` on, and leaves them at `buffer` in the layout of the
  /// result.
  SPARSA_DEVICE void stage(unsigned first, unsigned count, Shared buffer, const Output &output,
                           Corner corner, const FeatureTerms &terms) const {
    unsigned tokenStride = output.byToken ? (kTileFeatures + kChunkPadding) * 4 : 4;
    unsigned featureStride = output.byToken ? 4 : (kChunkWidth + kChunkPadding) * 4;
#pragma unroll
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
      if (chunk - first >= count)
        continue;
      unsigned row = chunk / kChunksInRow;
      unsigned start = chunk % kChunksInRow * kChunkWidth;
      static_assert(kChunkWidth <= 32, "each lane holds the scale of one token");
      float tokenScale =
          kElementBytes == 1
              ? scaleAt(output.tokenScale, corner.token + start + threadIndex() % 32, output.tokens)
              : 1;
#pragma unroll
      for (unsigned index = 0; index < kChunkWidth / 2; ++index) {
        uint32_t bits = registers[row][start / 2 + index];
        // Or the compiler would scale all chunks ahead of the loop, in registers that it lacks.
        asm volatile("" : "+r"(bits));
        float sum = kIsInteger ? static_cast<float>(static_cast<int>(bits)) : asFloat(bits);
        unsigned half = index / 2 % 2;
        if (kElementBytes == 1)
          sum *= terms.scale[row][half] *
                 __nvvm_shfl_sync_idx_f32(~0U, tokenScale, tokenOf(index), 31);
        if (!kIsInteger || output.type != ElementType::I32)
          bits = bitsOf(sum + terms.bias[row][half]);
        storeShared(buffer + (chunk - first) * kChunkBytes + tokenOf(index) * tokenStride +
                        featureOf(index) * featureStride,
                    bits);
      }
    }
  }

  /// Finishes the staged piece `number`, whose sums `load` fetches given their offset in the
  /// buffer.
  template <typename Load>
  static SPARSA_DEVICE void finishPiece(unsigned first, unsigned number, const Output &output,
                                        void *data, Corner corner, Load load) {
    unsigned chunk = first + number / kPiecesInChunk;
    unsigned element = number % kPiecesInChunk * kPiece;
    unsigned line = output.byToken ? element / kTileFeatures : element / kChunkWidth;
    unsigned along = output.byToken ? element % kTileFeatures : element % kChunkWidth;
    int feature =
        corner.feature + chunk / kChunksInRow * kTileFeatures + (output.byToken ? along : line);
    int token = corner.token + chunk % kChunksInRow * kChunkWidth + (output.byToken ? line : along);
    if (feature >= output.features || token >= output.tokens)
      return;
    unsigned lineWords = (output.byToken ? kTileFeatures : kChunkWidth) + kChunkPadding;
    Span span = output.byToken
                    ? Span{int64_t{token} * output.features + feature, output.features - feature}
                    : Span{int64_t{feature} * output.tokens + token, output.tokens - token};
    finish(load((chunk - first) * kChunkBytes + (line * lineWords + along) * 4), output, data,
           span);
  }
};

} // namespace sparsa::tuned
