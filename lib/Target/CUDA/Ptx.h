#pragma once

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir {
class Operation;
} // namespace mlir

namespace sparsa {

/// Marks a `gpu.module` as generated, and names the global that is to hold its PTX.
constexpr llvm::StringLiteral kPtxAttribute = "sparsa.ptx";

/// Translates a module of the LLVM and NVVM dialects, and throws if it needs a function that cannot
/// be found. The job that gives its PTX no longer needs MLIR, so any thread may run it, once.
using PtxJob = llvm::unique_function<std::string()>;
PtxJob preparePtx(mlir::Operation *module, llvm::StringRef chip);

/// Whether `preparePtx` can compile for `chip`.
bool isKnownGpu(llvm::StringRef chip);

} // namespace sparsa
