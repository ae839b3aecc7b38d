// `wgmma.mma_async.sp` on operands in shared memory.
#pragma once

#include "Sums.h"

// Applies F to binary literals that count a thread's registers, with S() between them.
#define SPARSA_TWO(F, S, n) F(n##0) S() F(n##1)
#define SPARSA_FOUR(F, S, n) SPARSA_TWO(F, S, n##0) S() SPARSA_TWO(F, S, n##1)
#define SPARSA_REGISTERS_16(F, S, n) SPARSA_FOUR(F, S, n##0) S() SPARSA_FOUR(F, S, n##1)
#define SPARSA_REGISTERS_32(F, S, n)                                                               \
  SPARSA_REGISTERS_16(F, S, n##0) S() SPARSA_REGISTERS_16(F, S, n##1)
#define SPARSA_REGISTERS_64(F, S, n)                                                               \
  SPARSA_REGISTERS_32(F, S, n##0) S() SPARSA_REGISTERS_32(F, S, n##1)
#define SPARSA_REGISTERS_128(F, S, n)                                                              \
  SPARSA_REGISTERS_64(F, S, n##0) S() SPARSA_REGISTERS_64(F, S, n##1)
#define SPARSA_REGISTERS_256(F, S, n)                                                              \
  SPARSA_REGISTERS_128(F, S, n##0) S() SPARSA_REGISTERS_128(F, S, n##1)
#define SPARSA_NAME(n) "%[d" #n "]"
#define SPARSA_NAME_GAP() ", "
#define SPARSA_OPERAND(n) [d##n] "+r"(sums[n])
#define SPARSA_COMMA() ,
#define SPARSA_SUM_NAMES                                                                           \
  SPARSA_PASTE(SPARSA_REGISTERS_, SPARSA_TOKENS)(SPARSA_NAME, SPARSA_NAME_GAP, 0b)
#define SPARSA_SUM_OPERANDS                                                                        \
  SPARSA_PASTE(SPARSA_REGISTERS_, SPARSA_TOKENS)(SPARSA_OPERAND, SPARSA_COMMA, 0b)

#if SPARSA_ELEMENT_BYTES == 2
#define SPARSA_MODIFIERS ", 1, 1, 0, %[byDepth]"
#elif SPARSA_IS_INTEGER
#define SPARSA_MODIFIERS ""
#else
#define SPARSA_MODIFIERS ", 1, 1"
#endif

namespace sparsa::tuned {

using SumRegisters = uint32_t[Sums::kRegisters];

constexpr unsigned kDescriptorUnit = 16;

/// A place as a descriptor counts it, without the block's rank in its cluster.
SPARSA_DEVICE uint32_t startOf(Shared address) { return (address & 0x3ffff) / kDescriptorUnit; }

SPARSA_DEVICE uint64_t describe(uint32_t start, unsigned leadingBytes, unsigned strideBytes,
                                bool isSwizzled) {
  uint64_t descriptor;
  asm("mov.b64 %0, {%1, %2};"
      : "=l"(descriptor)
      : "r"(start + (leadingBytes / kDescriptorUnit << 16)),
        "r"(strideBytes / kDescriptorUnit | unsigned{isSwizzled} << 30));
  return descriptor;
}

/// Adds one step of a tile of weights times a tile of inputs to `sums`, or replaces them.
template <unsigned Step>
SPARSA_DEVICE void startProduct(SumRegisters &sums, uint32_t weights, uint32_t inputs,
                                uint32_t metadata, bool adds) {
  constexpr unsigned kInputStepBytes = (kAreInputsByDepth ? kBoxBytes : kLineBytes) / kStepsInTile;
  uint64_t left = describe(weights + Step * kStepValueBytes / kDescriptorUnit, 128, 256, false);
  uint64_t right = describe(inputs + Step * kInputStepBytes / kDescriptorUnit,
                            kAreInputsByDepth ? kBoxBytes : 16, 8 * kLineBytes, true);
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %[adds], 0;\n"
               "wgmma.mma_async.sp.sync.aligned.m64n" SPARSA_TEXT(SPARSA_TOKENS)
                   SPARSA_DEPTH SPARSA_TYPES
               " {" SPARSA_SUM_NAMES
               "}, %[left], %[right], %[metadata], %[selector], adds" SPARSA_MODIFIERS "; }"
               : SPARSA_SUM_OPERANDS
               : [left] "l"(left), [right] "l"(right), [metadata] "r"(metadata),
                 [selector] "n"(kElementBytes == 2 ? Step : 0), [adds] "r"(int{adds}),
                 [byDepth] "n"(int{kAreInputsByDepth})
               : "memory");
}

/// Keeps the compiler from moving a use of the registers across this place.
SPARSA_DEVICE void pin(SumRegisters &sums) { asm volatile("" : SPARSA_SUM_OPERANDS::"memory"); }

SPARSA_DEVICE void beginProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
SPARSA_DEVICE void commitProducts() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
/// Returns once no more than the last `Running` commits are under way.
template <unsigned Running>
SPARSA_DEVICE void awaitProducts() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Running) : "memory");
}

} // namespace sparsa::tuned
