#include "cuda/Kernels.h"

#include "core/Sizes.h"
#include "cuda/Driver.h"
#include "cuda/KernelParameters.h"
#include "cuda/KernelText.h"

#include <array>
#include <unordered_map>

namespace sparsa::cuda {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPtx[] = {
#embed "Kernels.ptx"
    , 0};

const Function &functionNamed(const char *name) {
  thread_local std::unordered_map<const char *, Function> functions;
  auto found = functions.find(name);
  if (found == functions.end())
    found = functions.emplace(name, loadFunction(moduleOf(kPtx, name), name)).first;
  return found->second;
}

} // namespace

void launchStep(const char *name, const void *step, int64_t count) {
  if (count <= 0)
    return;
  std::array<void *, 2> parameters = {const_cast<void *>(step), &count};
  launchWithAddresses(functionNamed(name), divideUp(count, kBlockThreads), kBlockThreads,
                      parameters.data());
}

void launchBlocks(const char *name, const void *parameters, int64_t blocks) {
  void *address = const_cast<void *>(parameters);
  launchWithAddresses(functionNamed(name), blocks, kBlockThreads, &address);
}

const char *runtimePtx() { return kPtx; }

} // namespace sparsa::cuda
