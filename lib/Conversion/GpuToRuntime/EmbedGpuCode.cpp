#include "Conversion/GpuToRuntime/Kernels.h"
#include "Dialect/Singularities.h"
#include "Target/CUDA/Ptx.h"
#include "Target/Target.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "sparsa/Passes.h"
#include "sparsa/Runtime/Threads.h"

using namespace mlir;

namespace sparsa {
namespace {

/// libdevice has no integer power, and MLIR's is a function of the host's module.
void expandIntegerPower(math::IPowIOp op) {
  Emitter emitter(op.getLoc(), op);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(emitter, op.getType(), value);
  };
  Value one = number(1);
  Value power = emitter.whileLoop(
      {one, op.getLhs(), op.getRhs()},
      [&](ValueRange state) { return emitter.negate(emitter.equal(state[2], number(0))); },
      [&](ValueRange state) {
        Value odd = emitter.equal(emitter.both(state[2], one), one);
        return Values{emitter.select(odd, emitter.mul(state[0], state[1]), state[0]),
                      emitter.mul(state[1], state[1]), emitter.shiftRight(state[2], one)};
      })[0];
  Value isUnit =
      emitter.either(emitter.equal(op.getLhs(), one), emitter.equal(op.getLhs(), number(-1)));
  Value vanishes = emitter.both(emitter.less(op.getRhs(), number(0)), emitter.negate(isUnit));
  op.replaceAllUsesWith(emitter.select(vanishes, number(0), power));
  op.erase();
}

/// PTX's `abs` may leave the sign of a NaN. LLVM would turn a mask that it can see back into that.
void expandAbsoluteValue(math::AbsFOp op) {
  Emitter emitter(op.getLoc(), op);
  unsigned width = getElementTypeOrSelf(op.getType()).getIntOrFloatBitWidth();
  auto opaque = LLVM::InlineAsmOp::create(
      emitter, TypeRange(emitter.getI64Type()), ValueRange(),
      "mov.b64 $0, " + std::to_string(llvm::maxIntN(width)) + ";", "=l", /*has_side_effects=*/false,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  Value mask = emitter.fromI64(opaque.getRes(), emitter.getIntegerType(width));
  if (auto vector = dyn_cast<VectorType>(op.getType()))
    mask = vector::BroadcastOp::create(emitter, vector.clone(mask.getType()), mask);
  Value bits = arith::BitcastOp::create(emitter, mask.getType(), op.getOperand());
  op.replaceAllUsesWith(
      arith::BitcastOp::create(emitter, op.getType(), emitter.both(bits, mask)).getResult());
  op.erase();
}

/// On its own, since these patterns cannot take operands that have already become structures.
LogicalResult expandComplexArithmetic(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateComplexToStandardConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
  target.addLegalOp<complex::CreateOp, complex::ImOp, complex::ReOp>();
  return applyPartialConversion(module, target, std::move(patterns));
}

LogicalResult convertToNvvm(gpu::GPUModuleOp module) {
  module.walk(expandIntegerPower);
  module.walk(expandAbsoluteValue);
  guardLogarithms(module);
  if (failed(expandComplexArithmetic(module)))
    return failure();
  guardAngles(module);
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  configureGpuToNVVMTypeConverter(types);
  RewritePatternSet patterns(context);
  // Preferred to LLVM's intrinsics, most of which NVPTX cannot lower.
  populateGpuToNVVMConversionPatterns(types, patterns, /*benefit=*/10);
  populateGpuWMMAToNVVMConversionPatterns(types, patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  populateComplexToLLVMConversionPatterns(types, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  index::populateIndexToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns);
  populateVectorToLLVMConversionPatterns(types, patterns, /*reassociateFPReductions=*/true);
  ub::populateUBToLLVMConversionPatterns(types, patterns);

  LLVMConversionTarget target(*context);
  configureGpuToNVVMConversionLegality(target);
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

/// Compiles modules on all threads, and gives each PTX to its global.
class Batch {
public:
  void add(LLVM::GlobalOp global, PtxJob job) {
    pending.push_back({global, std::move(job), {}});
    if (pending.size() == kMostPending)
      finish();
  }

  void finish() {
    parallelFor(std::ssize(pending),
                [&](int64_t number) { pending[number].ptx = pending[number].job() + '\0'; });
    for (Pending &each : pending) {
      Builder builder(each.global);
      each.global.setGlobalType(LLVM::LLVMArrayType::get(builder.getI8Type(), each.ptx.size()));
      each.global.setValueAttr(builder.getStringAttr(each.ptx));
      each.global.setLinkage(LLVM::Linkage::Internal);
    }
    pending.clear();
  }

private:
  /// Bounds the memory of a long program.
  static constexpr size_t kMostPending = 32;

  struct Pending {
    LLVM::GlobalOp global;
    PtxJob job;
    std::string ptx;
  };
  std::vector<Pending> pending;
};

struct EmbedGpuCodePass : PassWrapper<EmbedGpuCodePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmbedGpuCodePass)

  StringRef getArgument() const override { return "sparsa-embed-gpu-code"; }
  StringRef getDescription() const override { return "Replace GPU modules with PTX"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    insertKernelDialects(registry);
    insertCudaDialects(registry);
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    ModuleOp program = getOperation();
    SymbolTable symbols(program);
    Batch batch;
    for (auto module : llvm::make_early_inc_range(program.getOps<gpu::GPUModuleOp>())) {
      auto name = module->getAttrOfType<StringAttr>(kPtxAttribute);
      if (!name) {
        expandKernels(module);
        if (failed(convertToNvvm(module)) || failed(replaceWithBinary(module)))
          return signalPassFailure();
        continue;
      }
      if (failed(convertToNvvm(module)))
        return signalPassFailure();
      batch.add(symbols.lookup<LLVM::GlobalOp>(name),
                preparePtx(module, TargetAttr::of(program).getChip()));
      module.erase();
    }
    batch.finish();
  }
};

} // namespace

std::unique_ptr<Pass> createEmbedGpuCodePass() { return std::make_unique<EmbedGpuCodePass>(); }

} // namespace sparsa
