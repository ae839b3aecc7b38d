// Products with block-sparse matrices on tensor cores. A row is what their first level counts.
#pragma once

#include "sparsa/Runtime/Tensor.h"
#include "tuned/Inputs.h"

namespace sparsa::tuned {

/// `output` is complete but for its sizes.
void multiplyBlocks(const Tensor &weights, const DenseOperand &inputs, Output output);

/// The f32 values, in the blocks of `mask`, of the product of a row's token of `left` with a
/// column's of `right`. With `multiplies`, the mask has their type, and its values are factors.
BufferPtr sampleBlocks(const Tensor &mask, const DenseOperand &left, const DenseOperand &right,
                       bool multiplies);

} // namespace sparsa::tuned
