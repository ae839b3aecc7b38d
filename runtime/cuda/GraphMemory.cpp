#include "cuda/GraphMemory.h"

#include "cuda/Driver.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>

namespace sparsa::cuda {
namespace {

using CaptureId = uint64_t;

/// Learning of a graph's end costs each replay 1.5 us, which is much for a small one. So graphs
/// that take little memory keep it for good, until together they have a fixed allowance.
constexpr size_t kMostBytesOfUnwatched = 4 << 20;
constexpr size_t kUnwatchedAllowance = 64 << 20;
/// The least that the driver hands out.
constexpr size_t kLeastBlockBytes = 512;

struct Block {
  CaptureId capture;
  size_t bytes;
  bool isInUse = true;
  /// The stream that last used it.
  const void *stream = nullptr;
};

struct Graphs {
  std::mutex mutex;
  std::map<void *, Block> blocks;
  /// These two spare programs that capture nothing the lock.
  std::atomic<bool> hasBlocks = false;
  std::atomic<bool> mayHaveGarbage = false;

  /// The driver reports a graph's end from a thread of its own, perhaps while a call of ours waits
  /// for it. No call to the driver is therefore made under this lock.
  std::mutex livingMutex;
  std::set<CaptureId> living;
  /// The bytes of each living graph whose end goes unseen.
  std::map<CaptureId, size_t> unwatched;
  size_t unwatchedBytes = 0;

  bool isLiving(CaptureId capture) {
    std::scoped_lock lock(livingMutex);
    return living.contains(capture);
  }
};

// Never destroyed: a graph may outlive static objects.
Graphs &graphs() {
  static auto *const instance = new Graphs;
  return *instance;
}

void noteDestroyed(void *capture) {
  std::scoped_lock lock(graphs().livingMutex);
  graphs().living.erase(reinterpret_cast<CaptureId>(capture));
  graphs().mayHaveGarbage = true;
}

/// Counts new memory of a capture. Returns true once, when the capture has come to need watching.
bool outgrowsAllowance(CaptureId capture, size_t bytes) {
  Graphs &all = graphs();
  std::scoped_lock lock(all.livingMutex);
  if (!all.living.insert(capture).second && !all.unwatched.contains(capture))
    return false;
  bytes = std::max(bytes, kLeastBlockBytes);
  size_t own = all.unwatched[capture] += bytes;
  all.unwatchedBytes += bytes;
  if (own <= kMostBytesOfUnwatched && all.unwatchedBytes <= kUnwatchedAllowance)
    return false;
  all.unwatchedBytes -= own;
  all.unwatched.erase(capture);
  return true;
}

void watch(const Driver &api, Handle graph, CaptureId capture) {
  constexpr unsigned kNoDestructorSync = 1, kMoveReference = 1;
  Handle watcher = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver hands it back untouched.
  auto *payload = reinterpret_cast<void *>(capture);
  api.check(api.cuUserObjectCreate(&watcher, payload, noteDestroyed, 1, kNoDestructorSync),
            "tie memory to a CUDA graph");
  api.check(api.cuGraphRetainUserObject(graph, watcher, 1, kMoveReference),
            "tie memory to a CUDA graph");
}

/// By default a capture forbids allocation, lest the caller expect a replay to repeat it.
void *obtainDuringCapture(const Driver &api, size_t bytes) {
  constexpr int kRelaxed = 2;
  int mode = kRelaxed;
  api.check(api.cuThreadExchangeStreamCaptureMode(&mode), "allocate during a capture");
  Address address = 0;
  Status status = api.cuMemAlloc_v2(&address, std::max<size_t>(bytes, 1));
  api.check(api.cuThreadExchangeStreamCaptureMode(&mode), "allocate during a capture");
  api.check(status, "allocate GPU memory for a CUDA graph");
  return reinterpret_cast<void *>(address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace

void *allocateForGraph(size_t bytes) {
  Handle stream = currentStream();
  // The legacy stream cannot be captured.
  if (stream == nullptr)
    return nullptr;
  constexpr int kActive = 1;
  const Driver &api = driver();
  int status = 0;
  CaptureId capture = 0;
  Handle graph = nullptr;
  api.check(api.cuStreamGetCaptureInfo_v2(stream, &status, &capture, &graph, nullptr, nullptr),
            "inspect the CUDA stream");
  if (status != kActive)
    return nullptr;

  std::scoped_lock lock(graphs().mutex);
  for (auto &[address, block] : graphs().blocks)
    if (!block.isInUse && block.capture == capture && block.stream == stream &&
        block.bytes >= bytes && block.bytes / 2 <= bytes) {
      block.isInUse = true;
      return address;
    }
  if (outgrowsAllowance(capture, bytes))
    watch(api, graph, capture);
  void *address = obtainDuringCapture(api, bytes);
  graphs().blocks.emplace(address, Block{capture, bytes});
  graphs().hasBlocks = true;
  return address;
}

bool releaseToGraph(void *block, const void *stream) noexcept {
  if (!graphs().hasBlocks)
    return false;
  std::scoped_lock lock(graphs().mutex);
  auto found = graphs().blocks.find(block);
  if (found == graphs().blocks.end())
    return false;
  found->second.isInUse = false;
  found->second.stream = stream;
  if (!graphs().isLiving(found->second.capture))
    graphs().mayHaveGarbage = true;
  return true;
}

void freeBlocksOfDestroyedGraphs() {
  if (!graphs().mayHaveGarbage || !synchronizeAllStreams())
    return;
  graphs().mayHaveGarbage = false;
  const Driver &api = driver();
  std::scoped_lock lock(graphs().mutex);
  std::erase_if(graphs().blocks, [&](const auto &entry) {
    const auto &[address, block] = entry;
    if (block.isInUse || graphs().isLiving(block.capture))
      return false;
    api.check(api.cuMemFree_v2(reinterpret_cast<Address>(address)), "free GPU memory");
    return true;
  });
  graphs().hasBlocks = !graphs().blocks.empty();
}

} // namespace sparsa::cuda
