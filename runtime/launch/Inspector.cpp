#include "launch/Inspector.h"

#include "core/Preparation.h"
#include "launch/Locality.h"
#include "launch/Rows.h"
#include "launch/SegmentOrders.h"
#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/Error.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace sparsa::launch {
namespace {

/// Less work than this does not repay waking a thread.
constexpr double kWorkPerThreadPart = 16384;
/// Where the cut decides the order of a sum, the number of parts must not depend on the threads.
constexpr int64_t kSummedThreadParts = 128;
/// Loops over so few entries, on average, cost more to enter and leave than to run.
constexpr int64_t kShortRun = 4;
/// Row lengths that change more seldom than this are predicted well.
constexpr int64_t kRowsPerChange = 8;
/// Each row looks through the top of a direct workspace's tree, which these keys fill to 32 words.
constexpr int64_t kMostDirectKeys = int64_t{32} << (6 * kKeyTreeLevels);
/// So many keys for each thread count as no memory, however small the operands are.
constexpr int64_t kFewKeys = 1 << 16;

constexpr double kWorkPerWarpPart = 1024;
constexpr int64_t kSummedWarpParts = 2048;
constexpr int64_t kMinGpuGrain = 32;
constexpr int64_t kMaxGpuGrain = 256;
/// A block gets through so many entries of a row sooner than a second kernel could start.
constexpr int64_t kMinBlockGrain = 4096;
/// Rows are sorted by length among so many. If they are alike, staying close matters more.
constexpr int64_t kSortWindow = 4096;
constexpr int64_t kSortWindowOfAlike = 128;
/// A lane gets through this many entries sooner than a second kernel could start.
constexpr int64_t kShortWalk = 16;
/// A block gets through so many keys of its bitmap in the time of one product.
constexpr double kKeysPerProduct = 128;
/// Each window of a bitmap walks the row's products again.
constexpr int64_t kMostWindows = 16;

bool onGpu(const Call &call) { return call.spec.device == Device::Cuda; }

const Pattern &guideOf(const Call &call, const VariantSpec &variant) {
  return call.tensors[variant.guide].pattern();
}

int64_t partsFor(double work, double workPerPart, int64_t most) {
  return static_cast<int64_t>(std::clamp(work / workPerPart, 1.0, static_cast<double>(most)));
}

int64_t partsOfSegment(const Call &call, const VariantSpec &variant) {
  return std::max<int64_t>(call.iterations(variant.partLoops), 1);
}

bool areAlike(RowLengths lengths) {
  return static_cast<double>(lengths.longest) <= 4 * (lengths.mean() + 1);
}

/// The most entries for each part that still fill half the GPU's threads, which is about as many as
/// their registers let run at once.
int64_t shareOfEntries(const Call &call, const VariantSpec &variant) {
  const cuda::DeviceInfo &device = cuda::device();
  int64_t running = int64_t{device.multiprocessors} * device.threadsPerMultiprocessor / 2;
  int64_t entries = guideOf(call, variant).valueCount();
  return static_cast<int64_t>(std::bit_floor<uint64_t>(entries * variant.lanes / running));
}

int64_t entriesOfSegment(const Call &call, const VariantSpec &variant) {
  int64_t share = shareOfEntries(call, variant);
  if (variant.items == Items::Bins)
    return std::max(kMinBlockGrain, share);
  // Short segments balance better, since a long one that starts late finishes alone.
  if (variant.carries.empty())
    return std::max(kMinGpuGrain, std::min(share, kMaxGpuGrain) / 2);
  int64_t most = kMaxGpuGrain;
  // Here all rows would be split, so their carries must stay well under their entries' size.
  if (areAlike(RowLengths::of(guideOf(call, variant)))) {
    int64_t bytes = 0;
    for (const CarrySpec &carry : variant.carries)
      bytes += carry.bytes * call.iterations(carry.loops);
    most = std::max(most, bytes / partsOfSegment(call, variant)) / 2;
  }
  return std::max(2 * kMinGpuGrain, std::min(share, most));
}

/// A position may stand for a block or a fibre of entries.
int64_t gpuGrain(const Call &call, const VariantSpec &variant) {
  const Pattern &guide = guideOf(call, variant);
  int64_t positions = std::max<int64_t>(RowLengths::of(guide).total, 1);
  int64_t each = guide.valueCount() / positions / partsOfSegment(call, variant);
  return ceilDiv(entriesOfSegment(call, variant), std::max<int64_t>(each, 1));
}

bool hasEvenRows(const Call &call, const VariantSpec &variant) {
  if (!onGpu(call) && call.work() < 2 * kWorkPerThreadPart)
    return true;
  RowLengths lengths = RowLengths::of(guideOf(call, variant));
  if (!onGpu(call))
    return lengths.longest * kSummedThreadParts <= 4 * lengths.total;
  return areAlike(lengths) &&
         lengths.longest <= std::max(2 * shareOfEntries(call, variant), kShortWalk * variant.lanes);
}

bool hasShortRuns(const Pattern &pattern) {
  return pattern.valueCount() < kShortRun * pattern.levels().rbegin()[1].count;
}

/// A table for each thread must not outgrow the operands, nor a bitmap the shared memory.
bool hasFewKeys(const Call &call) {
  int64_t keys = call.workspaceKeys();
  if (onGpu(call))
    return keys <= windowKeys(call);
  return keys <= kMostDirectKeys && keys <= std::max(kFewKeys, 2 * call.entries() / threadCount());
}

bool hasRoom(const Call &call, const VariantSpec &variant) {
  return (!variant.direct || hasFewKeys(call)) &&
         (!variant.flat || guideOf(call, variant).levels().rbegin()[1].count <= UINT32_MAX);
}

/// Slices save little but the mispredicted ends of rows.
bool gainsFromSlices(const Pattern &pattern) {
  if (static_cast<double>(pattern.valueCount()) < kWorkPerThreadPart)
    return false;
  RowLengths lengths = RowLengths::of(pattern);
  return lengths.changes * kRowsPerChange > lengths.rows;
}

bool slicesAreDue(const Call &call, const VariantSpec &variant) {
  if (variant.slice == 0 || !canSlice(guideOf(call, variant)))
    return false;
  return variant.minUses == 0 || (gainsFromSlices(guideOf(call, variant)) &&
                                  call.earlierUses(variant.guide) >= variant.minUses);
}

bool hasLongRows(const Call &call, const VariantSpec &variant) {
  RowLengths lengths = RowLengths::of(guideOf(call, variant));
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
  if (variant.flat && !hasShortRuns(guideOf(call, variant)))
    return false;
  return !variant.evenRows || hasEvenRows(call, variant);
}

void splitEvenly(Partition &partition, int64_t grain) {
  partition.grain = std::max<int64_t>(grain, 1);
  partition.parts = ceilDiv(partition.items, partition.grain);
}

void balanceByValues(Partition &partition, const Pattern &guide, int64_t parts) {
  partition.parts = parts;
  partition.bounds = prepared<std::vector<int64_t>>(guide, "b" + std::to_string(parts), [&] {
    auto costBefore = [&](int64_t item) { return valuesBefore(guide, item) + kRowCost * item; };
    int64_t share = ceilDiv(costBefore(partition.items), parts);
    std::vector<int64_t> bounds(parts + 1, partition.items);
    bounds[0] = 0;
    for (int64_t part = 1; part < parts; ++part) {
      int64_t low = bounds[part - 1];
      for (int64_t high = partition.items; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (costBefore(middle) < part * share)
          low = middle + 1;
        else
          high = middle;
      }
      bounds[part] = low;
    }
    return bounds;
  });
}

int64_t threadParts(const Call &call, const VariantSpec &variant) {
  int64_t threads = threadCount();
  int64_t most = variant.repeatsOuterLoops || threads == 1 ? threads : threads * kPartsPerThread;
  int64_t parts = partsFor(call.work(), kWorkPerThreadPart, most);
  return parts > threads ? parts / threads * threads : parts;
}

void cutRange(const Call &call, const VariantSpec &variant, Partition &partition) {
  bool sums = !variant.carries.empty();
  if (variant.grain != 0 || (onGpu(call) && !sums))
    return splitEvenly(partition, variant.grain);
  int64_t parts = onGpu(call) ? partsFor(call.work(), kWorkPerWarpPart, kSummedWarpParts)
                  : sums      ? partsFor(call.work(), kWorkPerThreadPart, kSummedThreadParts)
                              : threadParts(call, variant);
  parts = std::min(parts, partition.items);
  if (parts > 1 && !onGpu(call) && variant.guide != kNoTensor && !variant.repeatsOuterLoops)
    return balanceByValues(partition, guideOf(call, variant), parts);
  splitEvenly(partition, ceilDiv(partition.items, std::max<int64_t>(parts, 1)));
}

void cutRows(const Call &call, const VariantSpec &variant, Partition &partition) {
  const Pattern &guide = guideOf(call, variant);
  int64_t grain = variant.grain;
  if (grain == 0 && onGpu(call)) {
    grain = gpuGrain(call, variant);
  } else if (grain == 0) {
    RowLengths lengths = RowLengths::of(guide);
    grain = 1 + (lengths.rows + lengths.total) /
                    partsFor(call.work(), kWorkPerThreadPart, kSummedThreadParts);
  }
  bool alongPath = variant.items == Items::MergePath;
  // Rows that another variant would leave whole stay whole, so that slices change no sum.
  bool splitsRows = variant.slice == 0 || variant.grain != 0 || !hasEvenRows(call, variant);
  if (variant.items == Items::Bins) {
    partition.segments = cutIntoBins(guide, grain, variant.block);
    partition.bins = &partition.segments->bins;
  } else if (!alongPath && onGpu(call)) {
    bool alike = areAlike(RowLengths::of(guide));
    partition.segments = cutForSubwarps(guide, grain, alike ? kSortWindowOfAlike : kSortWindow);
  } else if (!alongPath) {
    partition.segments = cutByPosition(guide, grain);
  } else if (slicesAreDue(call, variant)) {
    partition.slices = slicesOf(guide, {grain, splitsRows}, variant.slice);
    partition.segments = {partition.slices, &partition.slices->rest};
  } else {
    partition.segments = cutByMergePath(guide, {grain, splitsRows});
  }
  partition.items = checkedExtent(partition.segments->count, call.iterations(variant.partLoops));
  if (onGpu(call))
    return splitEvenly(partition, 1);
  if (!alongPath)
    return splitEvenly(partition, ceilDiv(partition.items, threadCount() * kPartsPerThread));
  partition.bounds = {partition.segments, &partition.segments->partBounds};
  partition.parts = std::ssize(*partition.bounds) - 1;
}

} // namespace

int64_t windowKeys(const Call &call) {
  return std::clamp<int64_t>(call.workspaceKeys(), 1,
                             BitmapLayout::keysIn(cuda::device().sharedBytesPerBlock));
}

bool marksSpilledRows(const Call &call, const VariantSpec &variant) {
  // Hubs make rows too long for tables in shared memory, and those in global memory sort slowly.
  bool hasHubs = variant.guide != kNoTensor && !areAlike(RowLengths::of(guideOf(call, variant)));
  return call.workspaceKeys() <= (hasHubs ? kMostWindows : 1) * windowKeys(call);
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

Partition partition(const Call &call, const VariantSpec &variant) {
  Partition made;
  made.lanes = variant.lanes;
  if (variant.items == Items::Coordinates) {
    made.items = call.iterations(variant.loops);
    cutRange(call, variant, made);
  } else if (variant.items == Items::Positions) {
    made.items = guideOf(call, variant).level(0).count;
    cutRange(call, variant, made);
    // Operands other than the guide may have entries.
    made.parts = std::max<int64_t>(made.parts, 1);
  } else if (variant.items == Items::MergedRows) {
    made.items = call.variableExtent(variant.loops[0]);
    for (int tensor : variant.merged)
      made.items += call.tensors[tensor].pattern().level(1).count;
    cutRange(call, variant, made);
  } else if (variant.items != Items::Whole) {
    cutRows(call, variant, made);
  }
  return made;
}

} // namespace sparsa::launch
