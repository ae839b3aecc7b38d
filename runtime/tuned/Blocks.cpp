#include "tuned/Blocks.h"

#include "core/Preparation.h"
#include "core/Sizes.h"
#include "cuda/Driver.h"
#include "kernels/cuda/BlockParameters.h"
#include "tuned/Kernels.h"

#include <numeric>

namespace sparsa::tuned {
namespace {

constexpr unsigned kWidestTile = 32;

BlockPattern describeBlocks(const Pattern &pattern) {
  const Format &format = pattern.format();
  const Level &rows = format.levels[0];
  const Level &columns = format.levels[1];
  std::span<const int64_t> shape = pattern.shape();
  checkSizes({shape[0], shape[1], rows.blockSize, columns.blockSize});
  return {pattern.level(1).positions->read(Device::Cuda),
          pattern.level(1).coordinates->read(Device::Cuda),
          format.positionWidth,
          format.coordinateWidth,
          static_cast<unsigned>(rows.blockSize),
          static_cast<unsigned>(columns.blockSize),
          static_cast<unsigned>(shape[rows.dimension]),
          static_cast<unsigned>(shape[columns.dimension])};
}

Lines linesOf(const Inputs &inputs) {
  return {static_cast<const uint16_t *>(inputs.data), inputs.lineLength};
}

void run(const cuda::Function &function, int64_t groups, unsigned sharedBytes, void *parameters) {
  if (recordedPreparation())
    recordChoice("block-sparse matmul: tuned, " + function.name);
  cuda::launchWithAddresses(function, {groups, kGroupThreads, sharedBytes}, &parameters);
}

} // namespace

void multiplyBlocks(const Tensor &weights, const DenseOperand &operand, Output output) {
  BlockPattern pattern = describeBlocks(weights.pattern());
  checkSizes({operand.tokens});
  if (pattern.rows == 0 || operand.tokens == 0)
    return;
  output.features = static_cast<int>(pattern.rows);
  output.tokens = static_cast<int>(operand.tokens);
  // One token's features lie side by side in either layout.
  output.byToken = output.byToken || operand.tokens == 1;
  const void *values = weights.values()->read(Device::Cuda);
  BufferPtr aligned;
  if (reinterpret_cast<uintptr_t>(values) % kVectorBytes != 0) {
    aligned = weights.values()->clone(Device::Cuda);
    values = aligned->read(Device::Cuda);
  }
  Inputs inputs(operand, /*takesEitherOrder=*/true);
  BlockProductParameters parameters{
      pattern,         static_cast<const uint16_t *>(values),
      linesOf(inputs), inputs.byToken,
      output,          static_cast<unsigned>(divideUp(operand.tokens, kBlockTokens))};
  unsigned side = std::gcd(pattern.height, kWidestTile);
  run(blockFunction(BlockJob::BlockProduct, operand.type, side),
      divideUp(pattern.rows, side) * parameters.tokenParts,
      kGroupWarps * side * kBlockPitch * sizeof(float), &parameters);
}

BufferPtr sampleBlocks(const Tensor &mask, const DenseOperand &left, const DenseOperand &right,
                       bool multiplies) {
  BlockPattern pattern = describeBlocks(mask.pattern());
  checkSizes({left.depth});
  BufferPtr values = makeBuffer(mask.valueCount(), sizeof(float));
  if (mask.valueCount() == 0)
    return values;
  Inputs rows(left, /*takesEitherOrder=*/false);
  Inputs columns(right, /*takesEitherOrder=*/false);
  unsigned side =
      std::min(pattern.height, pattern.width) >= kWidestTile ? kWidestTile : kWidestTile / 2;
  BlockSampleParameters parameters{
      pattern,
      linesOf(rows),
      linesOf(columns),
      multiplies ? static_cast<const uint16_t *>(mask.values()->read(Device::Cuda)) : nullptr,
      left.type,
      static_cast<float *>(values->overwrite(Device::Cuda)),
      mask.pattern().level(1).count,
      static_cast<unsigned>(divideUp(pattern.height, side)),
      static_cast<unsigned>(divideUp(pattern.width, side))};
  run(blockFunction(BlockJob::BlockSample, left.type, side),
      divideUp(parameters.blocks * parameters.tilesDown * parameters.tilesAcross, kGroupWarps), 0,
      &parameters);
  return values;
}

} // namespace sparsa::tuned
