// The runtime's own GPU code. It is compiled to PTX without a CUDA toolkit, and embedded.
// Kernels are loaded one by one, so none may call a function that is not inlined.

#define SPARSA_HOST_DEVICE __attribute__((host, device))
#define SPARSA_DEVICE __attribute__((device))
#define SPARSA_KERNEL extern "C" __attribute__((global))
#define SPARSA_BLOCK_SHARED __attribute__((shared))

SPARSA_DEVICE static unsigned threadIndex() { return __nvvm_read_ptx_sreg_tid_x(); }
SPARSA_DEVICE static unsigned blockSize() { return __nvvm_read_ptx_sreg_ntid_x(); }
SPARSA_DEVICE static long blockIndex() { return __nvvm_read_ptx_sreg_ctaid_x(); }
SPARSA_DEVICE static void syncBlock() { __syncthreads(); }
SPARSA_DEVICE static void syncWarp() { __nvvm_bar_warp_sync(~0U); }
SPARSA_DEVICE static unsigned lanesWithSame(unsigned value) {
  return __nvvm_match_any_sync_i32(~0U, value);
}

#define SPARSA_STEP(Name)                                                                          \
  SPARSA_KERNEL void sparsaStep##Name(Name step, int64_t count) {                                  \
    if (int64_t index = blockIndex() * blockSize() + threadIndex(); index < count)                 \
        [[clang::always_inline]]                                                                   \
      step(index);                                                                                 \
  }

#include "core/levels/CompressedSteps.h"
#include "core/levels/DenseSteps.h"
#include "core/levels/LooseCompressedSteps.h"
#include "core/levels/SingletonSteps.h"
#include "core/levels/StructuredSteps.h"
#include "cuda/KernelParameters.h"
#include "mgpu/Steps.h"
#include "nm/Steps.h"

namespace sparsa::cuda {

SPARSA_DEVICE static uint64_t combine(ScanKind kind, uint64_t left, uint64_t right) {
  if (kind == ScanKind::ExclusiveSum)
    return left + right;
  return left > right ? left : right;
}

SPARSA_KERNEL void sparsaScanTiles(ScanTiles scan) {
  SPARSA_BLOCK_SHARED uint64_t upTo[kBlockThreads];
  unsigned thread = threadIndex();
  int64_t first = blockIndex() * kScanTile + int64_t{thread} * kScanItemsPerThread;
  uint64_t items[kScanItemsPerThread];
  uint64_t total = 0;
  for (int item = 0; item < kScanItemsPerThread; ++item) {
    items[item] = first + item < scan.count ? scan.data[first + item] : 0;
    total = combine(scan.kind, total, items[item]);
  }
  upTo[thread] = total;
  syncBlock();
  for (unsigned distance = 1; distance < kBlockThreads; distance *= 2) {
    total = combine(scan.kind, total, thread >= distance ? upTo[thread - distance] : 0);
    syncBlock();
    upTo[thread] = total;
    syncBlock();
  }
  if (scan.totals != nullptr && thread == kBlockThreads - 1)
    scan.totals[blockIndex()] = total;
  if (!scan.writesData)
    return;
  uint64_t before = combine(scan.kind, scan.carries != nullptr ? scan.carries[blockIndex()] : 0,
                            thread > 0 ? upTo[thread - 1] : 0);
  for (int item = 0; item < kScanItemsPerThread; ++item) {
    uint64_t after = combine(scan.kind, before, items[item]);
    if (first + item < scan.count)
      scan.data.store(first + item, scan.kind == ScanKind::InclusiveMaximum ? after : before);
    before = after;
  }
}

// A warp goes through its tile in order, and ranks equal digits by lane, so dealing is stable.
SPARSA_KERNEL void sparsaDealTiles(DealTiles deal) {
  constexpr unsigned kWarps = kBlockThreads / kWarpThreads;
  SPARSA_BLOCK_SHARED int64_t cursorsOfWarp[kWarps][kDigitValues];
  unsigned lane = threadIndex() % kWarpThreads;
  int64_t *cursors = cursorsOfWarp[threadIndex() / kWarpThreads];
  int64_t tile = blockIndex() * kWarps + threadIndex() / kWarpThreads;
  if (tile >= deal.tiles)
    return;
  bool counts = deal.output.keys == nullptr;
  for (unsigned digit = lane; digit < kDigitValues; digit += kWarpThreads)
    cursors[digit] = counts ? 0 : deal.cursors[digit * deal.tiles + tile];
  syncWarp();
  int64_t end = tile + 1 == deal.tiles ? deal.count : (tile + 1) * kSortTile;
  for (int64_t first = tile * kSortTile; first < end; first += kWarpThreads) {
    bool hasKey = first + lane < end;
    uint64_t key = hasKey ? deal.input.keys[first + lane] : 0;
    unsigned digit =
        hasKey ? static_cast<unsigned>(key >> deal.shift) % kDigitValues : kDigitValues;
    unsigned peers = lanesWithSame(digit);
    int rank = __builtin_popcount(peers & ((1U << lane) - 1));
    int64_t target = hasKey ? cursors[digit] + rank : 0;
    syncWarp();
    if (hasKey && rank == 0)
      cursors[digit] = target + __builtin_popcount(peers);
    syncWarp();
    if (hasKey && !counts) {
      deal.output.keys[target] = key;
      deal.output.payloads[target] = deal.input.payloads[first + lane];
    }
  }
  if (counts)
    for (unsigned digit = lane; digit < kDigitValues; digit += kWarpThreads)
      deal.cursors[digit * deal.tiles + tile] = cursors[digit];
}

} // namespace sparsa::cuda
