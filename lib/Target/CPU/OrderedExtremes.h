// Chains of f32 vector minima and maxima, taken on integers.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace sparsa {

/// x86 needs five instructions, on its busiest ports, for an extreme that passes NaN on and orders
/// the zeros. Integer keys need three, on any port, and a reduction stays in keys until its end.
void orderExtremes(llvm::Function &function);

} // namespace sparsa
