#pragma once

#include "sparsa/Runtime/KernelSpec.h"
#include "sparsa/Runtime/Tensor.h"

#include <optional>

namespace sparsa::launch {

/// A kernel and the operands of one call of it.
struct Call {
  const KernelSpec &spec;
  std::vector<Tensor> tensors;
  std::span<const uint64_t> scalars;
  mutable std::optional<unsigned> countedUses;

  bool isOnGpu() const { return spec.device == Device::Cuda; }
  const Pattern &guideOf(const VariantSpec &variant) const {
    return tensors[variant.guide].pattern();
  }
  int64_t indexExtent(unsigned index) const {
    return static_cast<int64_t>(scalars[spec.firstExtent + index]);
  }
  int64_t variableExtent(unsigned variable) const;
  /// The product of the extents of `variables`. Throws if it overflows.
  int64_t iterations(std::span<const unsigned> variables) const;
  /// The stored values of all operands.
  int64_t entries() const;
  int64_t workspaceKeys() const { return static_cast<int64_t>(scalars[spec.keyDimension]); }
  /// How often the values of a tensor, the same at each asking, were used before this call. Where
  /// they might change unseen, every use is the first.
  unsigned earlierUses(int tensor) const;
  /// Roughly how many scalar operations the call takes.
  double work() const;
  /// Throws at the first size that does not fit the indices.
  void checkSizes() const;
};

/// Throws if the product does not fit 63 bits.
int64_t checkedExtent(int64_t lhs, int64_t rhs);

inline int64_t ceilDiv(int64_t size, int64_t step) { return size / step + (size % step > 0); }

} // namespace sparsa::launch
