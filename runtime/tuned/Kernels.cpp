#include "tuned/Kernels.h"

#include "cuda/Driver.h"
#include "kernels/cuda/Parameters.h"
#include "sparsa/Runtime/Error.h"

#include <map>

namespace sparsa::tuned {
namespace {

#include "TunedKernels.inc"

const cuda::Function &loaded(const char *ptx, const char *name, bool needsSharedMemory) {
  // The forms of a kernel share its name, and the helpers their text.
  thread_local std::map<std::pair<const char *, const char *>, cuda::Function> functions;
  if (auto found = functions.find({ptx, name}); found != functions.end())
    return found->second;
  cuda::Function function = cuda::loadFunction(ptx, name);
  if (needsSharedMemory)
    cuda::allowSharedBytes(function, cuda::device().sharedBytesPerBlock);
  return functions.emplace(std::pair(ptx, name), std::move(function)).first->second;
}

} // namespace

std::span<const Kernel> kernelTable() { return kKernels; }

const cuda::Function &functionOf(const Kernel &kernel, Form form) {
  return loaded(kernel.ptxOf(form), kernel.name, true);
}

const cuda::Function &blockFunction(BlockJob job, ElementType type, unsigned side) {
  for (const BlockKernel &kernel : kBlockKernels)
    if (kernel.job == job && kernel.type == type && kernel.side == side)
      return loaded(kernel.ptx, kernel.name, false);
  throw Error("tensor cores multiply blocks only of f16 or bf16");
}

void launchHelper(const char *name, const void *parameters, int64_t blocks) {
  void *address = const_cast<void *>(parameters);
  cuda::launchWithAddresses(loaded(kHelpers, name, false), blocks, kHelperThreads, &address);
}

} // namespace sparsa::tuned
