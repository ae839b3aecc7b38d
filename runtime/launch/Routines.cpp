#include "launch/Routines.h"

#include "core/ForEach.h"
#include "core/Preparation.h"
#include "sparsa/Runtime/Convert.h"
#include "tuned/Blocks.h"
#include "tuned/Multiply.h"
#include "vendor/Cublas.h"
#include "vendor/SparseProducts.h"

namespace sparsa::launch {
namespace {

using namespace vendor;

/// A vector is one column.
DenseMatrix matrixAt(const void *data, const Tensor &tensor, bool isTransposed) {
  std::span<const int64_t> shape = tensor.shape();
  DenseMatrix matrix{const_cast<void *>(data), tensor.elementType(), shape[0],
                     shape.size() > 1 ? shape[1] : 1};
  return isTransposed ? matrix.transposed() : matrix;
}

DenseMatrix read(const Tensor &tensor, bool isTransposed) {
  return matrixAt(tensor.values()->read(Device::Cuda), tensor, isTransposed);
}

/// Its columns are the tokens.
tuned::DenseOperand tokensOf(const DenseMatrix &matrix) {
  return {matrix.data, matrix.type, matrix.columns, matrix.rows, matrix.byColumns};
}

class RoutineCall {
public:
  RoutineCall(Call &call, std::span<const int64_t> shape)
      : spec(call.spec.routine), type(call.spec.resultType), shape(shape), base(call.tensors[0]),
        left(call.tensors.end()[-2]), right(call.tensors.back()),
        bias(spec.hasBias ? &call.tensors.end()[-3] : nullptr),
        isZero(left.valueCount() == 0 || right.valueCount() == 0) {}

  Tensor intoDense() {
    Tensor result = spec.added ? std::move(base) : Tensor::dense(type, shape);
    if (spec.added)
      result.makeValuesUnique(Device::Cuda);
    else if (isZero)
      result.values()->fillZero(Device::Cuda);
    if (isZero)
      return result;
    Buffer &values = *result.values();
    DenseMatrix output =
        matrixAt(spec.added ? values.update(Device::Cuda) : values.overwrite(Device::Cuda), result,
                 spec.resultTransposed);
    DenseMatrix dense = read(right, spec.rightTransposed);
    if (spec.kind == RoutineKind::DenseDense) {
      Cublas::get().multiply(read(left, spec.leftTransposed), dense, output, spec.added);
    } else {
      SparseMatrix sparse(left, layoutOf(left, spec.leftTransposed));
      multiply(sparse, (sparse.outerDimension() == 1) != spec.leftTransposed, dense, output,
               spec.added);
    }
    return result;
  }

  Tensor onTensorCores() {
    Tensor result = spec.added ? std::move(base) : Tensor::dense(type, shape);
    if (spec.added)
      result.makeValuesUnique(Device::Cuda);
    void *data = spec.added ? result.values()->update(Device::Cuda)
                            : result.values()->overwrite(Device::Cuda);
    tuned::Output output{.data = data,
                         .addend = spec.added ? data : nullptr,
                         .type = type,
                         .activation = spec.activation,
                         .byToken = spec.resultTransposed};
    if (bias) {
      output.bias = bias->values()->read(Device::Cuda);
      output.biasType = bias->elementType();
    }
    tuned::DenseOperand inputs = tokensOf(read(right, spec.rightTransposed));
    if (spec.kind == RoutineKind::Blocks) {
      tuned::multiplyBlocks(left, inputs, output);
      return result;
    }
    tuned::Weights weights(left, spec.leftTransposed);
    tuned::Product product{weights, inputs.data, inputs.byToken || inputs.tokens == 1,
                           inputs.tokens, output};
    using enum nm::TensorCoreProvider;
    tuned::multiply(product, spec.kind == RoutineKind::Tuned    ? Tuned
                             : spec.kind == RoutineKind::Faster ? Faster
                                                                : Vendor);
    return result;
  }

  Tensor sampledBlocks() {
    return {base.sharedPattern(), type,
            tuned::sampleBlocks(base, tokensOf(read(left, spec.leftTransposed).transposed()),
                                tokensOf(read(right, spec.rightTransposed)), spec.multiplied)};
  }

  Tensor sampled() {
    int64_t count = base.valueCount();
    BufferPtr values =
        spec.added ? base.values()->clone(Device::Cuda) : makeBuffer(count, byteSize(type));
    if (!isZero && count > 0)
      sample(read(left, spec.leftTransposed), read(right, spec.rightTransposed),
             {base, layoutOf(base, spec.resultTransposed)}, values->update(Device::Cuda), type,
             spec.added);
    else if (!spec.added)
      values->fillZero(Device::Cuda);
    if (spec.multiplied && !isZero)
      forEach(
          Device::Cuda, count,
          steps::MultiplyBy{values->update(Device::Cuda), base.values()->read(Device::Cuda), type});
    return {base.sharedPattern(), type, values};
  }

  Tensor intoSparse(const Format &format) {
    if (isZero)
      return Tensor::empty(type, format, shape);
    unsigned width = std::max(defaultIndexWidth(left.shape(), left.valueCount()),
                              defaultIndexWidth(right.shape(), right.valueCount()));
    Tensor product = multiply({left, layoutOf(left, spec.leftTransposed), width},
                              {right, layoutOf(right, spec.rightTransposed), width},
                              spec.resultTransposed ? 1 : 0);
    return convert(product, format, Device::Cuda);
  }

private:
  Layout layoutOf(const Tensor &tensor, bool isTransposed) const {
    return layoutFor(spec.kind, tensor.format(), isTransposed ? 1 : 0);
  }

  const RoutineSpec &spec;
  ElementType type;
  std::span<const int64_t> shape;
  Tensor &base;
  const Tensor &left, &right;
  const Tensor *bias;
  /// The libraries refuse sizes of zero.
  bool isZero;
};

} // namespace

Tensor runRoutine(Call &call, const Format &resultFormat, std::span<const int64_t> shape) {
  RoutineKind routine = call.spec.routine.kind;
  RoutineCall routineCall(call, shape);
  if (routine == RoutineKind::TwoFour || routine == RoutineKind::Tuned ||
      routine == RoutineKind::Faster || routine == RoutineKind::Blocks)
    return routineCall.onTensorCores();
  if (routine == RoutineKind::SampledBlocks)
    return routineCall.sampledBlocks();
  if (recordedPreparation())
    recordChoice(call.spec.name + ": " + libraryOf(routine));
  if (routine == RoutineKind::Sampled)
    return routineCall.sampled();
  return routine == RoutineKind::SparseSparse ? routineCall.intoSparse(resultFormat)
                                              : routineCall.intoDense();
}

} // namespace sparsa::launch
