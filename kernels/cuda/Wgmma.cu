// The 2:4 product for Hopper. One warp feeds a ring of stages through the copy engine, and one or
// two groups multiply them. Blocks stay resident and take one part of the result after another.
#include "Hopper.h"
#include "PlainOutput.h"
#include "WgmmaInstruction.h"

namespace sparsa::tuned {
namespace {

static_assert(kRows == 1, "more tokens serve a group better than more rows");

/// The tensor cores keep only about 14 bits when they add fp8 products, so each stage starts from
/// zero and is added in f32.
constexpr bool kAddsStagesItself = kElementBytes == 1 && !kIsInteger;
/// With few tokens a product is short, and its stage is better given back at once.
constexpr bool kOverlapsStages = kTokens >= 64 && !kAddsStagesItself;
static_assert(!kIsOutputPlain || kElementBytes == 2);
static_assert(!kAreInputsByDepth || (kElementBytes == 2 && kTokens >= kBoxTokens));
constexpr unsigned kStageInputBytes = kDepth * kInputTileBytes;
constexpr unsigned kStageRowBytes = kDepth * kTileBytes;

SPARSA_DEVICE void syncGroup(unsigned group) {
  if (group == 0)
    syncThreads<2>(kGroupThreads);
  else
    syncThreads<3>(kGroupThreads);
}

class Block {
public:
  SPARSA_DEVICE explicit Block(const WgmmaParameters &parameters)
      : in(parameters), groups(blockSize() / kGroupThreads), split(blockIndex() % in.splits),
        firstStage(in.weights.tilesInRow / kDepth * split / in.splits),
        endStage(in.weights.tilesInRow / kDepth * (split + 1) / in.splits) {}

  SPARSA_DEVICE void run() {
    unsigned producer = groups * kGroupThreads;
    if (threadIndex() == producer)
      prefetch(in.inputs);
    if (threadIndex() < in.stages) {
      initBarrier(full(threadIndex()), 1);
      initBarrier(empty(threadIndex()), kGroupThreads * groups);
      publishBarriers();
    }
    syncBlock();
    // The shuffle tells the assembler that the warp agrees, so addresses stay in uniform registers.
    unsigned group = __nvvm_shfl_sync_idx_i32(~0U, threadIndex() / kGroupThreads, 0, 31);
    if (group == groups) {
      if (isElected())
        forEachPart([&](Corner corner) SPARSA_INLINE { produce(corner); });
      syncWarp();
      if (in.splits > 1)
        meetCluster(); // Where the groups have left their sums.
    } else {
      forEachPart([&](Corner corner) SPARSA_INLINE { consume(corner, group); });
    }
    // Others may still read this block's sums.
    if (in.splits > 1)
      meetCluster();
  }

private:
  SPARSA_DEVICE Shared full(unsigned slot) const {
    return sharedBase() + in.barriersOffset + 2 * slot * kBarrierBytes;
  }
  SPARSA_DEVICE Shared empty(unsigned slot) const { return full(slot) + kBarrierBytes; }
  SPARSA_DEVICE Shared inputs() const { return sharedBase() + slot * kStageInputBytes; }
  SPARSA_DEVICE Shared weights(unsigned group) const {
    return sharedBase() + in.stages * kStageInputBytes + (slot * groups + group) * kStageRowBytes;
  }

  SPARSA_DEVICE Shared chunksOf(unsigned group, unsigned count) const {
    return sharedBase() + in.chunksOffset + group * count * Sums::kChunkBytes;
  }

  SPARSA_DEVICE void advance() {
    if (++slot == in.stages) {
      slot = 0;
      parity ^= 1;
    }
  }

  /// The parts that run at the same time form a squarish patch, whose operands L2 holds.
  template <typename Action>
  SPARSA_DEVICE void forEachPart(Action action) {
#pragma nounroll
    for (unsigned part = blockIndex() / in.splits; part < in.featureParts * in.tokenParts;
         part += gridSize() / in.splits) {
      unsigned bandStart = part / (in.band * in.tokenParts) * in.band;
      unsigned height = smaller(in.band, in.featureParts - bandStart);
      unsigned inBand = part - bandStart * in.tokenParts;
      unsigned block = bandStart + inBand % height;
      action(Corner{static_cast<int>(block * groups * kTileFeatures),
                    static_cast<int>(inBand / height * kTokens)});
    }
  }

  /// One thread's instructions are slow enough to starve the groups, so the loop holds few.
  SPARSA_DEVICE void produce(Corner corner) {
    uint64_t policy = cachePolicy(in.tokenParts == 1);
    // Past the last row, any weights will do.
    auto rowOf = [&](unsigned group) SPARSA_INLINE {
      uint64_t row = smaller(corner.feature / kTileFeatures + group, in.weights.rows - 1);
      return in.weights.data + (row * in.weights.tilesInRow + firstStage * kDepth) * kTileBytes;
    };
    const unsigned char *first = rowOf(0), *second = rowOf(1);
#pragma nounroll
    for (unsigned stage = firstStage; stage < endStage; ++stage, advance()) {
      wait(empty(slot), parity ^ 1);
      expectBytes(full(slot), kStageInputBytes + groups * kStageRowBytes);
      copyBytes(weights(0), first, kStageRowBytes, full(slot), policy);
      if (groups == 2)
        copyBytes(weights(1), second, kStageRowBytes, full(slot), policy);
      first += kStageRowBytes;
      second += kStageRowBytes;
#pragma unroll
      for (unsigned tile = 0; tile < kDepth; ++tile) {
        Shared to = inputs() + tile * kInputTileBytes;
        unsigned k = (stage * kDepth + tile) * (kLineBytes / kElementBytes);
        if constexpr (kAreInputsByDepth) {
#pragma unroll
          for (unsigned box = 0; box < kTokens / kBoxTokens; ++box)
            copyBox(to + box * kBoxBytes, in.inputs, corner.token + box * kBoxTokens, k,
                    full(slot));
        } else {
          copyBox(to, in.inputs, k, corner.token, full(slot));
        }
      }
    }
  }

  SPARSA_DEVICE void consume(Corner corner, unsigned group) {
    corner.feature += group * kTileFeatures;
    constexpr bool kHasSpareRegisters = kTokens <= 64;
    FeatureTerms terms;
    if (kHasSpareRegisters)
      terms.load(in.output, corner, split == 0);
    Sums sums;
    multiply(sums, group);
    if (!kHasSpareRegisters)
      terms.load(in.output, corner, split == 0);
    if constexpr (kIsOutputPlain)
      storePlainly(sums, chunksOf(group, 1), in.output, corner, terms,
                   [&]() SPARSA_INLINE { syncGroup(group); });
    else
      store(sums, group, corner, terms);
  }

  /// Tells the producer that this thread is done with a stage.
  SPARSA_DEVICE void release(unsigned used) const { arrive(empty(used)); }

  SPARSA_DEVICE void multiply(Sums &sums, unsigned group) {
    if constexpr (kOverlapsStages)
      return multiplyOverlapped(sums, group);
    Sums ofStage;
    SumRegisters &target = (kAddsStagesItself ? ofStage : sums).registers[0];
#pragma nounroll
    for (unsigned stage = firstStage; stage < endStage; ++stage, advance()) {
      startStage(target, group);
      awaitProducts<0>();
      pin(target);
      release(slot);
      if (kAddsStagesItself) {
#pragma unroll
        for (unsigned index = 0; index < Sums::kRegisters; ++index) {
          uint32_t &sum = sums.registers[0][index];
          sum = bitsOf(asFloat(sum) + asFloat(target[index]));
        }
      }
    }
  }

  /// Starts each stage before the last has ended. A product reads its metadata while it runs, so
  /// stages go in pairs, with registers of their own.
  SPARSA_DEVICE void multiplyOverlapped(Sums &sums, unsigned group) {
    unsigned running = 0;
    auto step = [&](bool isFirst) SPARSA_INLINE {
      startStage(sums.registers[0], group);
      awaitProducts<1>();
      if (!isFirst)
        release(running);
      running = slot;
      advance();
    };
    pin(sums.registers[0]);
    unsigned stage = firstStage;
#pragma nounroll
    for (; stage + 1 < endStage; stage += 2) {
      step(stage == firstStage);
      step(false);
    }
    if (stage < endStage)
      step(stage == firstStage);
    awaitProducts<0>();
    pin(sums.registers[0]);
    release(running);
  }

  SPARSA_DEVICE void startStage(SumRegisters &sums, unsigned group) const {
    wait(full(slot), parity);
    Shared tiles = weights(group);
    uint32_t metadata[kDepth][kStepsInTile];
#pragma unroll
    for (unsigned tile = 0; tile < kDepth; ++tile) {
      metadata[tile][0] = loadShared(metadataOf(tiles + tile * kTileBytes, 0));
      metadata[tile][1] = kElementBytes == 2 ? metadata[tile][0]
                                             : loadShared(metadataOf(tiles + tile * kTileBytes, 1));
    }
    if (!kOverlapsStages)
      pin(sums);
    beginProducts();
#pragma unroll
    for (unsigned tile = 0; tile < kDepth; ++tile) {
      uint32_t left = startOf(tiles) + tile * kTileBytes / kDescriptorUnit;
      uint32_t right = startOf(inputs()) + tile * kInputTileBytes / kDescriptorUnit;
      startProduct<0>(sums, left, right, metadata[tile][0], !kAddsStagesItself || tile > 0);
      startProduct<1>(sums, left, right, metadata[tile][1], true);
    }
    commitProducts();
  }

  /// Alone, a block sends its chunks one by one through memory beside the ring, which is filling
  /// with the next part. Splits have one part each: they leave all chunks in place of the ring, and
  /// each adds up a share of the pieces in the order of k.
  SPARSA_DEVICE void store(const Sums &sums, unsigned group, Corner corner,
                           const FeatureTerms &terms) const {
    bool isSplit = in.splits > 1;
    unsigned batch = isSplit ? Sums::kChunks : 1;
    Shared buffer = chunksOf(group, batch);
    auto loadPiece = [&](unsigned offset) SPARSA_INLINE {
      auto from = [&](unsigned other) SPARSA_INLINE {
        Shared address = inBlock(buffer + offset, other);
        return pieceOf(loadClusterWords(address), loadClusterWords(address + 16));
      };
      if (!isSplit)
        return pieceOf(loadSharedWords(buffer + offset), loadSharedWords(buffer + offset + 16));
      bool areIntegers = kIsInteger && in.output.type == ElementType::I32;
      Piece piece = from(0);
      piece.add(from(1), areIntegers);
#pragma nounroll
      for (unsigned other = 2; other < in.splits; ++other)
        piece.add(from(other), areIntegers);
      return piece;
    };
#pragma nounroll
    for (unsigned first = 0; first < Sums::kChunks; first += batch) {
      if (isSplit)
        syncThreads<1>(groups * kGroupThreads);
      else
        syncGroup(group);
      sums.stage(first, batch, buffer, in.output, corner, terms);
      if (isSplit)
        syncCluster();
      else
        syncGroup(group);
#pragma nounroll
      for (unsigned piece = split * kGroupThreads + threadIndex() % kGroupThreads;
           piece < batch * Sums::kPiecesInChunk; piece += in.splits * kGroupThreads)
        Sums::finishPiece(first, piece, in.output, in.output.data, corner, loadPiece);
    }
  }

  const WgmmaParameters &in;
  unsigned groups, split, firstStage, endStage;
  unsigned slot = 0;
  unsigned parity = 0;
};

} // namespace

SPARSA_KERNEL(2 * kGroupThreads + 32, kTokens <= 64 ? 2 : 1)
void SPARSA_KERNEL_NAME(const __attribute__((grid_constant)) WgmmaParameters parameters) {
  Block(parameters).run();
}

} // namespace sparsa::tuned
