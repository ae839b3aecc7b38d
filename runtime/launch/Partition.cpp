#include "launch/Partition.h"

#include "core/Preparation.h"
#include "launch/GpuGrain.h"
#include "launch/Inspector.h"
#include "launch/Rows.h"
#include "launch/SegmentOrders.h"
#include "sparsa/Runtime/Threads.h"

namespace sparsa::launch {
namespace {

constexpr double kWorkPerWarpPart = 1024;
constexpr int64_t kSummedWarpParts = 2048;
/// Rows are sorted by length among so many. If they are alike, staying close matters more.
constexpr int64_t kSortWindow = 4096;
constexpr int64_t kSortWindowOfAlike = 128;

int64_t partsFor(double work, double workPerPart, int64_t most) {
  return static_cast<int64_t>(std::clamp(work / workPerPart, 1.0, static_cast<double>(most)));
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
  if (variant.grain != 0 || (call.isOnGpu() && !sums))
    return splitEvenly(partition, variant.grain);
  int64_t parts = call.isOnGpu() ? partsFor(call.work(), kWorkPerWarpPart, kSummedWarpParts)
                  : sums         ? partsFor(call.work(), kWorkPerThreadPart, kSummedThreadParts)
                                 : threadParts(call, variant);
  parts = std::min(parts, partition.items);
  if (parts > 1 && !call.isOnGpu() && variant.guide != kNoTensor && !variant.repeatsOuterLoops)
    return balanceByValues(partition, call.guideOf(variant), parts);
  splitEvenly(partition, ceilDiv(partition.items, std::max<int64_t>(parts, 1)));
}

void cutRows(const Call &call, const VariantSpec &variant, Partition &partition) {
  const Pattern &guide = call.guideOf(variant);
  int64_t grain = variant.grain;
  if (grain == 0 && call.isOnGpu()) {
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
  } else if (!alongPath && call.isOnGpu()) {
    bool alike = RowLengths::of(guide).areAlike();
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
  if (call.isOnGpu())
    return splitEvenly(partition, 1);
  if (!alongPath)
    return splitEvenly(partition, ceilDiv(partition.items, threadCount() * kPartsPerThread));
  partition.bounds = {partition.segments, &partition.segments->partBounds};
  partition.parts = std::ssize(*partition.bounds) - 1;
}

} // namespace

Partition partition(const Call &call, const VariantSpec &variant) {
  Partition made;
  made.lanes = variant.lanes;
  if (variant.items == Items::Coordinates) {
    made.items = call.iterations(variant.loops);
    cutRange(call, variant, made);
  } else if (variant.items == Items::Positions) {
    made.items = call.guideOf(variant).level(0).count;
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
