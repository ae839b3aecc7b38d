#include "sparsa/Passes.h"

#include "Conversion/GpuToRuntime/GpuToRuntime.h"
#include "Conversion/LoopsToLlvm/Expand.h"
#include "Conversion/LoopsToLlvm/Extremes.h"
#include "Dialect/Singularities.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "sparsa/Dialect/Sparsa.h"

using namespace mlir;

namespace sparsa {

static bool holdsComplexArithmetic(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return isa_and_present<complex::ComplexDialect>(op->getDialect()) ? WalkResult::interrupt()
                                                                          : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Calls of libm for the functions that LLVM has no exact intrinsic for.
static RewritePatternSet libmPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  RewritePatternSet all(context);
  populateMathToLibmConversionPatterns(all);
  for (std::unique_ptr<RewritePattern> &pattern : all.getNativePatterns())
    if (llvm::is_contained({"math.acosh", "math.asinh", "math.atanh", "math.cbrt", "math.erf",
                            "math.erfc", "math.expm1", "math.log1p"},
                           pattern->getRootKind()->getStringRef()))
      patterns.add(std::move(pattern));
  return patterns;
}

/// MLIR frees a loop body's stack memory after each iteration, but LLVM only on return.
static void hoistStackMemory(func::FuncOp function) {
  function.walk([&](memref::AllocaOp alloca) {
    if (alloca->getNumOperands() == 0 && alloca->getParentOp() != function)
      alloca->moveBefore(&function.front(), function.front().begin());
  });
}

/// Hints for passes that never run, such as `bufferization.access`. LLVM's translation would warn
/// of each.
static void dropForeignAttributes(func::FuncOp function) {
  auto filter = [](ArrayRef<NamedAttribute> attributes) {
    return llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
      return attribute.getName().strref().starts_with("llvm.");
    });
  };
  for (unsigned number = 0; number < function.getNumArguments(); ++number)
    function.setArgAttrs(number, filter(function_interface_impl::getArgAttrs(function, number)));
  for (unsigned number = 0; number < function.getNumResults(); ++number)
    function.setResultAttrs(number,
                            filter(function_interface_impl::getResultAttrs(function, number)));
}

static LogicalResult convertToLlvm(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter types(context);
  RewritePatternSet patterns(context);
  embedGpuBinaries(module);
  addGpuToRuntimePatterns(types, patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  cf::populateAssertToLLVMConversionPattern(types, patterns);
  index::populateIndexToLLVMConversionPatterns(types, patterns);
  populateComplexToLLVMConversionPatterns(types, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(types, patterns);
  populateFuncToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns, /*approximateLog1p=*/false);
  // Reassociated, a vector's lanes are summed as a tree: a fixed order, and a short one.
  populateVectorToLLVMConversionPatterns(types, patterns, /*reassociateFPReductions=*/true);
  ub::populateUBToLLVMConversionPatterns(types, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

namespace {

struct LoopsToLlvm : PassWrapper<LoopsToLlvm, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LoopsToLlvm)

  StringRef getArgument() const override { return "sparsa-loops-to-llvm"; }
  StringRef getDescription() const override { return "Lower the host's code to the LLVM dialect"; }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<affine::AffineDialect, arith::ArithDialect, cf::ControlFlowDialect,
                    func::FuncDialect, LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                    scf::SCFDialect, ub::UBDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    OpPassManager rareCases(ModuleOp::getOperationName());
    bool isComplex = holdsComplexArithmetic(module);
    if (isComplex) {
      guardLogarithms(module);
      rareCases.addPass(createConvertComplexToStandardPass());
    }
    if (holds<math::IPowIOp, math::FPowIOp>(module))
      rareCases.addPass(createConvertMathToFuncs());
    if (failed(runPipeline(rareCases, module)))
      return signalPassFailure();
    if (isComplex)
      guardAngles(module);

    approximateExponentials(module);
    expandOperations(module, libmPatterns(&getContext()));
    expandExtremes(module);
    module.walk(hoistStackMemory);
    module.walk(dropForeignAttributes);
    if (failed(convertToLlvm(module)))
      signalPassFailure();
    // MLIR's own tools would refuse an attribute of a dialect that they do not know.
    module->removeAttr(TargetAttr::kAttributeName);
  }
};

} // namespace

std::unique_ptr<Pass> createLoopsToLlvmPass() { return std::make_unique<LoopsToLlvm>(); }

} // namespace sparsa
