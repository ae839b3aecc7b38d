#include "Target/CUDA/Ptx.h"

#include "Target/Optimize.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "sparsa/Runtime/Error.h"
#include "sparsa/Runtime/Locations.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace sparsa {

static void initializeGpuTarget() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
}

namespace {
/// A chip that LLVM 22 does not know. It gets the code of an older one under its own header.
struct NewerChip {
  StringLiteral name, compiledAs, ptxVersion;
};
} // namespace

static const NewerChip *findNewerChip(StringRef name) {
  static constexpr NewerChip chips[] = {
      {"sm_107", "sm_100", "9.4"}, {"sm_107f", "sm_100f", "9.4"}, {"sm_107a", "sm_100f", "9.4"}};
  const NewerChip *found = find_if(chips, [&](const NewerChip &chip) { return chip.name == name; });
  return found == std::end(chips) ? nullptr : found;
}

static std::string withHeaderOf(const NewerChip &chip, StringRef ptx) {
  return Regex("^\\.version [0-9.]+\n\\.target [a-z0-9_]+", Regex::Newline)
      .sub((".version " + chip.ptxVersion + "\n.target " + chip.name).str(), ptx);
}

bool isKnownGpu(StringRef chip) {
  initializeGpuTarget();
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  std::unique_ptr<MCSubtargetInfo> subtarget(
      TargetRegistry::lookupTarget(triple, error)->createMCSubtargetInfo(triple, "", ""));
  return subtarget->isCPUStringValid(chip) || findNewerChip(chip);
}

/// LLVM answers the first, and the driver links the others.
static bool isProvided(StringRef function) {
  return is_contained({"__nvvm_reflect", "__assertfail", "free", "malloc", "vprintf"}, function);
}

static const Function *findUnresolved(const Module &module) {
  for (const Function &function : module)
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty() &&
        !isProvided(function.getName()))
      return &function;
  return nullptr;
}

static void linkLibdevice(Module &module, StringRef wanted) {
  std::vector<std::filesystem::path> found = findNvidiaFiles({"nvvm/libdevice/libdevice.10.bc"});
  if (found.empty())
    throw Error("a GPU kernel needs " + wanted.str() +
                " from libdevice, which is not installed; install the Python package nvidia-nvvm, "
                "as sparsa[cuda] does, or set CUDA_HOME to a CUDA toolkit");
  std::string path = found.front();
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> library = getLazyIRFileModule(path, diagnostic, module.getContext());
  if (!library)
    throw Error(path + " cannot be read: " + diagnostic.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    throw Error(path + " cannot be linked");
  for (GlobalObject &symbol : module.global_objects()) {
    auto *function = dyn_cast<Function>(&symbol);
    if (!symbol.isDeclaration() && !(function && function->hasKernelCallingConv()))
      symbol.setLinkage(GlobalValue::InternalLinkage);
  }
}

static std::string emitPtx(Module &module, TargetMachine &machine) {
  optimize(module, machine);
  SmallString<0> ptx;
  raw_svector_ostream stream(ptx);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  passes.run(module);
  return std::string(ptx);
}

PtxJob preparePtx(mlir::Operation *module, StringRef chip) {
  if (!isKnownGpu(chip))
    throw Error("unknown GPU '" + chip.str() + "'; give a chip such as sm_80 or sm_90");
  if (const NewerChip *newer = findNewerChip(chip))
    return [newer, job = preparePtx(module, newer->compiledAs)]() mutable {
      return withHeaderOf(*newer, job());
    };
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  std::unique_ptr<TargetMachine> machine(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, chip, "", TargetOptions(), std::nullopt));
  // The context owns the module.
  auto context = std::make_unique<LLVMContext>();
  Module *translated = mlir::translateModuleToLLVMIR(module, *context).release();
  if (!translated)
    throw Error("a GPU kernel cannot be translated to LLVM IR");
  translated->setTargetTriple(triple);
  translated->setDataLayout(machine->createDataLayout());
  if (const Function *wanted = findUnresolved(*translated))
    linkLibdevice(*translated, wanted->getName());
  if (const Function *missing = findUnresolved(*translated))
    throw Error("a GPU kernel needs the function " + missing->getName().str() +
                ", which libdevice does not have");
  return [context = std::move(context), machine = std::move(machine), translated] {
    return emitPtx(*translated, *machine);
  };
}

} // namespace sparsa
