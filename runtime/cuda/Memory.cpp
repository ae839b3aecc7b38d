#include "cuda/Memory.h"

#include "core/OutOfMemory.h"
#include "core/Pool.h"
#include "cuda/Driver.h"
#include "cuda/GraphMemory.h"

#include <algorithm>

namespace sparsa::cuda {
namespace {

Address addressOf(const void *block) { return reinterpret_cast<Address>(block); }

void *obtain(size_t bytes) {
  const Driver &api = driver();
  Address address = 0;
  // The N:M kernels read the aligned vectors that hold their bytes, and an atomic addition to a
  // narrow number writes the whole word around it.
  constexpr size_t kVectorBytes = 16;
  size_t vectors = (bytes + kVectorBytes - 1) / kVectorBytes;
  Status status = api.cuMemAlloc_v2(&address, vectors * kVectorBytes);
  if (status == kOutOfMemory)
    return nullptr;
  api.check(status, "allocate GPU memory");
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

void giveBack(void *block) noexcept {
  // Destructors call this. A fault is left for the next call to report, since it is sticky, and at
  // exit the driver may already have freed everything.
  try {
    if (synchronizeAllStreams())
      driver().check(driver().cuMemFree_v2(addressOf(block)), "free GPU memory");
  } catch (const Error &) { // NOLINT(bugprone-empty-catch)
  }
}

// Never destroyed: the driver may have shut down by then.
Pool &pool() {
  static auto *const instance = new Pool({obtain, giveBack, false});
  return *instance;
}

void recordHeld(int64_t change) {
  if (Activity *activity = recording()) {
    activity->heldBytes += change;
    activity->peakBytes = std::max(activity->peakBytes, activity->heldBytes);
  }
}

} // namespace

void *allocate(size_t bytes) {
  recordHeld(static_cast<int64_t>(bytes));
  if (void *block = allocateForGraph(bytes))
    return block;
  freeBlocksOfDestroyedGraphs();
  if (void *block = pool().allocate(bytes, currentStream()))
    return block;
  throw OutOfMemory("out of memory: cannot allocate " + std::to_string(bytes) + " bytes on the " +
                    device().name + "; use a sparser format, a smaller input or the cpu target");
}

void release(void *block, size_t bytes, void *stream) noexcept {
  recordHeld(-static_cast<int64_t>(bytes));
  if (!releaseToGraph(block, stream))
    pool().release(block, bytes, stream);
}

void retire(void *block, size_t bytes) noexcept {
  // No stream has this address, so the block stays idle until the pool trims it.
  release(block, bytes, &pool());
}

void upload(void *to, const void *from, size_t bytes) {
  if (bytes == 0)
    return;
  const Driver &api = driver();
  api.check(api.cuMemcpyHtoDAsync_v2(addressOf(to), from, bytes, currentStream()),
            "copy to the GPU");
  synchronize();
  if (Activity *activity = recording())
    activity->bytesToDevice += bytes;
}

void download(void *to, const void *from, size_t bytes) {
  if (bytes == 0)
    return;
  const Driver &api = driver();
  api.check(api.cuMemcpyDtoHAsync_v2(to, addressOf(from), bytes, currentStream()),
            "copy from the GPU");
  synchronize();
  if (Activity *activity = recording())
    activity->bytesToHost += bytes;
}

void copy(void *to, const void *from, size_t bytes) {
  if (bytes == 0)
    return;
  const Driver &api = driver();
  api.check(api.cuMemcpyDtoDAsync_v2(addressOf(to), addressOf(from), bytes, currentStream()),
            "copy within the GPU");
}

void copyLines(void *to, size_t toPitch, const void *from, size_t fromPitch, size_t lineBytes,
               size_t lines) {
  if (lineBytes == 0 || lines == 0)
    return;
  const Driver &api = driver();
  LineCopy request{{.device = addressOf(from), .pitch = fromPitch},
                   {.device = addressOf(to), .pitch = toPitch},
                   lineBytes,
                   lines};
  api.check(api.cuMemcpy2DAsync_v2(&request, currentStream()), "copy within the GPU");
}

void fillZero(void *block, size_t bytes) {
  if (bytes == 0)
    return;
  const Driver &api = driver();
  api.check(api.cuMemsetD8Async(addressOf(block), 0, bytes, currentStream()), "clear GPU memory");
}

} // namespace sparsa::cuda
