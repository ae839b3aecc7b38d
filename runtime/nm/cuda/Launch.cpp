#include "cuda/Driver.h"
#include "cuda/KernelText.h"
#include "nm/Devices.h"
#include "nm/cuda/Grid.h"

#include <unordered_map>

namespace sparsa::nm::gpu {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPtx[] = {
#embed "NmKernels.ptx"
    , 0};

template <typename Job>
void launch(const std::string &kernel, const Job &job, int64_t threads) {
  if (job.layout.rows == 0 || job.layout.columns == 0)
    return;
  thread_local std::unordered_map<std::string, cuda::Function> functions;
  auto found = functions.find(kernel);
  if (found == functions.end())
    found = functions.emplace(kernel, cuda::loadFunction(moduleOf(kernel), kernel)).first;
  void *parameter = const_cast<Job *>(&job);
  cuda::launchWithAddresses(found->second, partsIn(threads, kThreadsPerBlock), kThreadsPerBlock,
                            &parameter);
}

std::string sizesOf(const Layout &layout) {
  return std::to_string(layout.groupSize) + "x" + std::to_string(layout.elementBytes);
}

std::string patternAndSizeOf(const Layout &layout) {
  return std::to_string(layout.kept) + "of" + sizesOf(layout);
}

} // namespace

const char *moduleOf(const std::string &kernel) { return cuda::moduleOf(kPtx, kernel); }

void compress(const CompressJob &job) {
  launch("sparsaCompress" + patternAndSizeOf(job.layout), job, threadsToCompress(job.layout));
}

void decompress(const DecompressJob &job) {
  const char *stem = isWholeVectors(job.layout) ? "sparsaDecompress" : "sparsaDecompressRows";
  launch(stem + patternAndSizeOf(job.layout), job, threadsToDecompress(job.layout));
}

void pruneStrips(const PruneJob &job) {
  const char *stem = job.ranking.isMagnitude ? "sparsaPrune" : "sparsaPruneByScores";
  launch(stem + sizesOf(job.layout), job, threadsToPruneStrips(job.layout));
}

void pruneTiles(const PruneJob &job) {
  launch("sparsaPruneTiles", job, threadsToPruneTiles(job.layout));
}

} // namespace sparsa::nm::gpu
