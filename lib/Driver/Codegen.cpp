#include "Driver/Codegen.h"

#include "Target/CPU/OrderedExtremes.h"
#include "Target/Optimize.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "sparsa/Runtime/Error.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace llvm;

namespace sparsa {

void initializeHostTarget() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
  });
}

static std::unique_ptr<TargetMachine> createMachine(const Chip &cpu) {
  initializeHostTarget();
  Triple triple(sys::getProcessTriple());
  std::string error;
  return std::unique_ptr<TargetMachine>(
      TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, cpu.name, cpu.features, TargetOptions(), Reloc::PIC_,
                                CodeModel::Small, CodeGenOptLevel::Default));
}

static void prepareSymbols(llvm::Module &module) {
  for (GlobalObject &symbol : module.global_objects()) {
    StringRef name = symbol.getName();
    bool exported = name == kEntrySymbol || name == kUnloadSymbol;
    if (!symbol.isDeclaration() && !symbol.hasAppendingLinkage() && !exported)
      symbol.setLinkage(GlobalValue::InternalLinkage);
  }
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    // The runtime's errors unwind through generated code.
    function.setUWTableKind(UWTableKind::Default);
    function.addFnAttr("prefer-vector-width", "512");
  }
}

/// Without a handler, LLVM ends the process at an error.
static void collectErrors(const DiagnosticInfo *diagnostic, void *errors) {
  if (diagnostic->getSeverity() != DS_Error)
    return;
  raw_string_ostream stream(*static_cast<std::string *>(errors));
  DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
}

std::string generateHostCode(mlir::ModuleOp module, const Chip &cpu, CodeKind kind) {
  std::unique_ptr<TargetMachine> machine = createMachine(cpu);
  std::string errors;
  LLVMContext context;
  context.setDiagnosticHandlerCallBack(collectErrors, &errors);
  module->setAttr("llvm.data_layout",
                  mlir::StringAttr::get(module.getContext(),
                                        machine->createDataLayout().getStringRepresentation()));
  std::unique_ptr<llvm::Module> translated = mlir::translateModuleToLLVMIR(module, context);
  if (!translated)
    throw Error("the program cannot be translated to LLVM IR");
  translated->setTargetTriple(machine->getTargetTriple());
  prepareSymbols(*translated);
  for (llvm::Function &function : *translated)
    orderExtremes(function);
  optimize(*translated, *machine);

  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               kind == CodeKind::Object ? CodeGenFileType::ObjectFile
                                                        : CodeGenFileType::AssemblyFile);
  passes.run(*translated);
  if (!errors.empty())
    throw Error("LLVM cannot compile the program: " + errors);
  return std::string(code);
}

} // namespace sparsa
