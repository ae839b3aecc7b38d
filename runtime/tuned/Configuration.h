// Which kernel computes a product, and how its blocks share the work.
#pragma once

#include "tuned/Kernels.h"

namespace sparsa::tuned {

struct Problem {
  ElementType type;
  int64_t features, tokens, depth;

  auto operator<=>(const Problem &) const = default;
};

struct Configuration {
  const Kernel *kernel = nullptr;
  /// The groups of a block, and the parts of k.
  unsigned groups = 1, splits = 1;
  unsigned stages = 0;
  unsigned featureParts = 0, tokenParts = 0;
  /// Blocks that stay resident take several parts each, so fewer may be launched.
  int64_t blocks = 0;
  /// The layout of a block's shared memory.
  unsigned chunksOffset = 0, barriersOffset = 0, sharedBytes = 0;

  unsigned threads() const;
  unsigned featuresInPart() const;
  /// In the syntax of a schedule.
  std::string toString() const;
};

/// The configuration with the least estimated time on this GPU, among those that agree with
/// `schedule`. Throws if there is none. The reference lasts until the thread's next call.
const Configuration &configure(const Problem &problem, const std::string &schedule);

} // namespace sparsa::tuned
