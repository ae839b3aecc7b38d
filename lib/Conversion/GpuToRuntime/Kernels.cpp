#include "Conversion/GpuToRuntime/Kernels.h"

#include "Conversion/LoopsToLlvm/Expand.h"
#include "Target/CUDA/Ptx.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "sparsa/Dialect/Sparsa.h"
#include "sparsa/Runtime/Error.h"

using namespace mlir;

namespace sparsa {

static constexpr unsigned kWarpSize = 32;

unsigned versionOfChip(StringRef chip) {
  unsigned version = 0;
  return chip.consume_front("sm_") && !chip.consumeInteger(10, version) ? version : 0;
}

void expandKernels(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateGpuRewritePatterns(patterns);
  populateGpuSubgroupIdPatterns(patterns);
  populateGpuBreakDownSubgroupReducePatterns(patterns);
  populateGpuLowerSubgroupReduceToShufflePatterns(patterns, kWarpSize);
  populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, kWarpSize);
  expandOperations(module, std::move(patterns));
}

static bool usesClusters(gpu::GPUModuleOp module) {
  return module
      .walk([](Operation *op) {
        return op->getName().getStringRef().contains("cluster") ? WalkResult::interrupt()
                                                                : WalkResult::advance();
      })
      .wasInterrupted();
}

static NVVM::NVVMTargetAttr ownTargetOf(gpu::GPUModuleOp module) {
  if (ArrayAttr targets = module.getTargetsAttr())
    for (Attribute attribute : targets)
      if (auto own = dyn_cast<NVVM::NVVMTargetAttr>(attribute);
          own && versionOfChip(own.getChip()) >= kOldestChip)
        return own;
  return {};
}

StringRef chipOf(gpu::GPUModuleOp module) {
  if (NVVM::NVVMTargetAttr own = ownTargetOf(module))
    return own.getChip();
  if (TargetAttr program = TargetAttr::of(module); program.isCuda())
    return program.getChip();
  // The driver compiles PTX for any later chip, so the oldest that will do needs no GPU to be
  // known.
  return usesClusters(module) ? "sm_90" : "sm_80";
}

LogicalResult replaceWithBinary(gpu::GPUModuleOp module) {
  NVVM::NVVMTargetAttr target = ownTargetOf(module);
  if (!target)
    target = NVVM::NVVMTargetAttr::get(module.getContext(), /*optLevel=*/2, "nvptx64-nvidia-cuda",
                                       chipOf(module));
  std::string ptx;
  try {
    ptx = preparePtx(module, target.getChip())();
  } catch (const Error &error) {
    return emitError(module.getLoc(), error.what());
  }
  OpBuilder builder(module);
  auto object = builder.getAttr<gpu::ObjectAttr>(target, gpu::CompilationTarget::Assembly,
                                                 builder.getStringAttr(ptx), DictionaryAttr(),
                                                 gpu::KernelTableAttr());
  gpu::BinaryOp::create(builder, module.getLoc(), module.getName(), /*offloadingHandler=*/nullptr,
                        builder.getArrayAttr(object));
  module.erase();
  return success();
}

gpu::ObjectAttr objectForCuda(gpu::BinaryOp binary) {
  auto handler = dyn_cast_if_present<gpu::SelectObjectAttr>(binary.getOffloadingHandlerAttr());
  Attribute wanted = handler ? handler.getTarget() : Attribute();
  auto number = dyn_cast_if_present<IntegerAttr>(wanted);
  for (auto [position, attribute] : llvm::enumerate(binary.getObjects())) {
    auto object = cast<gpu::ObjectAttr>(attribute);
    bool isWanted =
        number ? number.getValue() == position : !wanted || wanted == object.getTarget();
    if (isWanted && isa<NVVM::NVVMTargetAttr>(object.getTarget()) &&
        object.getFormat() != gpu::CompilationTarget::Offload)
      return object;
  }
  return {};
}

} // namespace sparsa
