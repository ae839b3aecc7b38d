#include "launch/GpuGrain.h"

#include "launch/Rows.h"
#include "sparsa/Runtime/Cuda.h"

#include <algorithm>
#include <bit>

namespace sparsa::launch {
namespace {

constexpr int64_t kMinGpuGrain = 32;
constexpr int64_t kMaxGpuGrain = 256;
/// A block gets through so many entries of a row sooner than a second kernel could start.
constexpr int64_t kMinBlockGrain = 4096;

int64_t partsOfSegment(const Call &call, const VariantSpec &variant) {
  return std::max<int64_t>(call.iterations(variant.partLoops), 1);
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
  if (RowLengths::of(call.guideOf(variant)).areAlike()) {
    int64_t bytes = 0;
    for (const CarrySpec &carry : variant.carries)
      bytes += carry.bytes * call.iterations(carry.loops);
    most = std::max(most, bytes / partsOfSegment(call, variant)) / 2;
  }
  return std::max(2 * kMinGpuGrain, std::min(share, most));
}

} // namespace

int64_t shareOfEntries(const Call &call, const VariantSpec &variant) {
  const cuda::DeviceInfo &device = cuda::device();
  int64_t running = int64_t{device.multiprocessors} * device.threadsPerMultiprocessor / 2;
  int64_t entries = call.guideOf(variant).valueCount();
  return static_cast<int64_t>(std::bit_floor<uint64_t>(entries * variant.lanes / running));
}

int64_t gpuGrain(const Call &call, const VariantSpec &variant) {
  const Pattern &guide = call.guideOf(variant);
  int64_t positions = std::max<int64_t>(RowLengths::of(guide).total, 1);
  int64_t each = guide.valueCount() / positions / partsOfSegment(call, variant);
  return ceilDiv(entriesOfSegment(call, variant), std::max<int64_t>(each, 1));
}

} // namespace sparsa::launch
