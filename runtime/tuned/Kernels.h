// The embedded modules of kernels/cuda.
#pragma once

#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/ElementType.h"

#include <array>

namespace sparsa::tuned {

enum class Instruction : uint8_t { Wgmma, Mma };

/// A kernel is compiled for each form apart, as the driver would take twice as long over one for
/// all.
struct Form {
  /// They are stored k by k.
  bool areInputsByDepth = false;
  /// As PlainOutput.h needs it.
  bool isOutputPlain = false;
};

struct Kernel {
  Instruction instruction;
  ElementType type;
  /// What a group multiplies at a time: rows of tiles, tokens, and tiles along k.
  unsigned rows, tokens, depth;
  const char *name;
  /// By `Form`, and null for one that it lacks.
  std::array<const char *, 4> ptx;

  const char *ptxOf(Form form) const {
    return ptx[(form.areInputsByDepth ? 2 : 0) + (form.isOutputPlain ? 1 : 0)];
  }
};

std::span<const Kernel> kernelTable();

enum class BlockJob : uint8_t { BlockProduct, BlockSample };

struct BlockKernel {
  BlockJob job;
  ElementType type;
  /// Of a tile, in rows of the blocks.
  unsigned side;
  const char *name;
  const char *ptx;
};

const cuda::Function &blockFunction(BlockJob job, ElementType type, unsigned side);

/// Loaded at first use, and allowed all the shared memory that a block can have.
const cuda::Function &functionOf(const Kernel &kernel, Form form);

/// Runs a kernel of Helpers.cu. `name` is a literal.
void launchHelper(const char *name, const void *parameters, int64_t blocks);

} // namespace sparsa::tuned
