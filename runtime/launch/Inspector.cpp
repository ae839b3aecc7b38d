#include "launch/Inspector.h"

#include "launch/GpuGrain.h"
#include "launch/Locality.h"
#include "launch/Rows.h"
#include "launch/Slices.h"
#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/Error.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace sparsa::launch {
namespace {

/// Loops over so few entries, on average, cost more to enter and leave than to run.
constexpr int64_t kShortRun = 4;
/// Row lengths that change more seldom than this are predicted well.
constexpr int64_t kRowsPerChange = 8;
/// Each row looks through the top of a direct workspace's tree, which these keys fill to 32 words.
constexpr int64_t kMostDirectKeys = int64_t{32} << (6 * kKeyTreeLevels);
/// So many keys for each thread count as no memory, however small the operands are.
constexpr int64_t kFewKeys = 1 << 16;

/// A lane gets through this many entries sooner than a second kernel could start.
constexpr int64_t kShortWalk = 16;
/// A block gets through so many keys of its bitmap in the time of one product.
constexpr double kKeysPerProduct = 128;
/// Of a spilled row's window. More leave room for fewer blocks, and fewer walk the row more often.
constexpr int64_t kLeastWindowWords = 1024;
constexpr int64_t kMostWindowWords = 8192;
/// A window is not made so small that a full row would need more.
constexpr int64_t kMostWindows = 16;
/// Rows without hubs sort a table sooner than they look through the words of more keys.
constexpr int64_t kMostKeysWithoutHubs = int64_t{1} << 22;

bool hasShortRuns(const Pattern &pattern) {
  return pattern.valueCount() < kShortRun * pattern.levels().rbegin()[1].count;
}

/// A table for each thread must not outgrow the operands, nor a bitmap the shared memory.
bool hasFewKeys(const Call &call) {
  int64_t keys = call.workspaceKeys();
  if (call.isOnGpu())
    return keys <= BitmapLayout::keysIn(cuda::device().sharedBytesPerBlock);
  return keys <= kMostDirectKeys && keys <= std::max(kFewKeys, 2 * call.entries() / threadCount());
}

bool hasRoom(const Call &call, const VariantSpec &variant) {
  return (!variant.direct || hasFewKeys(call)) &&
         (!variant.flat || call.guideOf(variant).levels().rbegin()[1].count <= UINT32_MAX);
}

/// Slices save little but the mispredicted ends of rows.
bool gainsFromSlices(const Pattern &pattern) {
  if (static_cast<double>(pattern.valueCount()) < kWorkPerThreadPart)
    return false;
  RowLengths lengths = RowLengths::of(pattern);
  return lengths.changes * kRowsPerChange > lengths.rows;
}

bool hasLongRows(const Call &call, const VariantSpec &variant) {
  RowLengths lengths = RowLengths::of(call.guideOf(variant));
  if (!variant.direct)
    return lengths.mean() >= variant.minRow;
  // In a square, each row is walked about as often as it is long.
  double products = std::max(std::pow(variant.minRow, 2),
                             static_cast<double>(call.workspaceKeys()) / kKeysPerProduct);
  return lengths.sumOfSquares >= products * static_cast<double>(lengths.rows);
}

bool suits(const Call &call, const VariantSpec &variant) {
  if (!canRun(call, variant) || std::ranges::any_of(variant.spreadLoops, [&](SpreadLoop loop) {
        return 2 * call.variableExtent(loop.variable) <= int64_t{loop.vector} * variant.lanes;
      }))
    return false;
  if (variant.minRow > 0 && !hasLongRows(call, variant))
    return false;
  if (variant.flat && !hasShortRuns(call.guideOf(variant)))
    return false;
  return !variant.evenRows || hasEvenRows(call, variant);
}

} // namespace

bool hasEvenRows(const Call &call, const VariantSpec &variant) {
  if (!call.isOnGpu() && call.work() < 2 * kWorkPerThreadPart)
    return true;
  RowLengths lengths = RowLengths::of(call.guideOf(variant));
  if (!call.isOnGpu())
    return lengths.longest * kSummedThreadParts <= 4 * lengths.total;
  return lengths.areAlike() &&
         lengths.longest <= std::max(2 * shareOfEntries(call, variant), kShortWalk * variant.lanes);
}

bool slicesAreDue(const Call &call, const VariantSpec &variant) {
  if (variant.slice == 0 || !canSlice(call.guideOf(variant)))
    return false;
  return variant.minUses == 0 || (gainsFromSlices(call.guideOf(variant)) &&
                                  call.earlierUses(variant.guide) >= variant.minUses);
}

int64_t windowKeys(const Call &call, const VariantSpec &variant) {
  int64_t allWords = call.workspaceKeys() / BitmapLayout::kWordBits + 1;
  int64_t words = kMostWindowWords;
  if (variant.guide != kNoTensor) {
    // In a square, no row has more products than the longest has, squared.
    int64_t longest = std::min(RowLengths::of(call.guideOf(variant)).longest, words);
    words =
        std::clamp(std::max(longest * longest, allWords / kMostWindows), kLeastWindowWords, words);
  }
  return std::min(words, allWords) * BitmapLayout::kWordBits;
}

int64_t bytesOfSpilledBitmaps(const Call &call, const VariantSpec &variant) {
  return BitmapLayout::bytesFor(windowKeys(call, variant)) +
         BitmapLayout::bytesFor(call.workspaceKeys() / BitmapLayout::kWordBits);
}

bool marksSpilledRows(const Call &call, const VariantSpec &variant) {
  // Hubs make rows too long for tables in shared memory, and those in global memory sort slowly.
  bool hasHubs = variant.guide != kNoTensor && !RowLengths::of(call.guideOf(variant)).areAlike();
  return (hasHubs || call.workspaceKeys() <= kMostKeysWithoutHubs) &&
         bytesOfSpilledBitmaps(call, variant) <= cuda::device().sharedBytesPerBlock;
}

bool canRun(const Call &call, const VariantSpec &variant) {
  return hasRoom(call, variant) && std::ranges::all_of(variant.spreadLoops, [&](SpreadLoop loop) {
           return call.variableExtent(loop.variable) % loop.vector == 0;
         });
}

const VariantSpec &chooseVariant(const Call &call) {
  const std::vector<VariantSpec> &variants = call.spec.variants;
  for (const VariantSpec &variant : variants)
    if (slicesAreDue(call, variant))
      return variant;
  auto chosen = std::find_if(variants.begin(), variants.end() - 1,
                             [&](const VariantSpec &variant) { return suits(call, variant); });
  if (!hasRoom(call, *chosen))
    throw Error("the operands of " + call.spec.name +
                " are too large for its schedule; leave its layout to the planner");
  return *chosen;
}

bool scatters(const Call &call) {
  int64_t rowBytes = 0;
  for (const Tensor &tensor : call.tensors)
    if (tensor.format().isDense() && !tensor.shape().empty() && tensor.shape()[0] > 0)
      rowBytes =
          std::max(rowBytes, static_cast<int64_t>(tensor.values()->bytes()) / tensor.shape()[0]);
  return std::ranges::any_of(call.tensors, [&](const Tensor &tensor) {
    return scattersWidely(tensor.pattern(), rowBytes);
  });
}

bool interleaves(const Call &call) {
  std::vector<const Pattern *> sparse;
  for (const Tensor &tensor : call.tensors)
    if (!tensor.format().isDense())
      sparse.push_back(&tensor.pattern());
  return sparse.size() == 2 && takeTurns(*sparse[0], *sparse[1]);
}

} // namespace sparsa::launch
