// Launching the tensor-core kernels.
#include "tuned/Multiply.h"

#include "core/Preparation.h"
#include "core/Sizes.h"
#include "cuda/Driver.h"
#include "sparsa/Runtime/Error.h"
#include "tuned/Configuration.h"
#include "tuned/Inputs.h"

#include <map>

namespace sparsa::tuned {
namespace {

/// Blocks that would only wait for others to finish are left out.
int64_t blocksThatFit(const cuda::Function &function, const Configuration &configuration) {
  thread_local std::map<std::tuple<const cuda::Function *, unsigned, unsigned>, int64_t> known;
  int64_t &most = known[{&function, configuration.threads(), configuration.sharedBytes}];
  if (most == 0)
    most = std::max(1, cuda::residentClusters(
                           function, {1, configuration.threads(), configuration.sharedBytes, 1}));
  return std::min(configuration.blocks, most);
}

void run(const Configuration &configuration, Form form, void *parameters, unsigned cluster) {
  const cuda::Function &function = functionOf(*configuration.kernel, form);
  bool staysResident = configuration.kernel->instruction == Instruction::Wgmma && cluster == 1;
  int64_t blocks = staysResident ? blocksThatFit(function, configuration) : configuration.blocks;
  cuda::launchWithAddresses(
      function, {blocks, configuration.threads(), configuration.sharedBytes, cluster}, &parameters);
}

bool isPlain(const Output &output, const Configuration &configuration) {
  return configuration.kernel->ptxOf({.isOutputPlain = true}) && configuration.splits == 1 &&
         output.type == configuration.kernel->type && output.byToken && !output.addend &&
         output.features % kPiece == 0 &&
         reinterpret_cast<uintptr_t>(output.data) % kVectorBytes == 0 &&
         (output.activation == Activation::None || output.activation == Activation::Relu);
}

void runWgmma(const Configuration &configuration, const Inputs &inputs, Tiles tiles,
              const Output &output) {
  // With as many tokens, that is about what the resident blocks cover.
  constexpr unsigned kBandFeatures = 2048;
  unsigned boxLines = inputs.byToken ? configuration.kernel->tokens : kBoxBytes / kLineBytes;
  WgmmaParameters parameters{.inputs = inputs.describe(boxLines),
                             .weights = tiles,
                             .output = output,
                             .stages = configuration.stages,
                             .splits = configuration.splits,
                             .featureParts = configuration.featureParts,
                             .tokenParts = configuration.tokenParts,
                             .band = kBandFeatures / configuration.featuresInPart(),
                             .chunksOffset = configuration.chunksOffset,
                             .barriersOffset = configuration.barriersOffset};
  run(configuration, {!inputs.byToken, isPlain(output, configuration)}, &parameters,
      configuration.splits);
}

void runMma(const Configuration &configuration, const Inputs &inputs, Tiles tiles,
            const Output &output) {
  MmaParameters parameters{static_cast<const unsigned char *>(inputs.data),
                           inputs.lineBytes(),
                           tiles,
                           output,
                           configuration.splits,
                           configuration.tokenParts};
  if (configuration.splits == 1)
    return run(configuration, {}, &parameters, 1);
  int64_t count = int64_t{output.features} * output.tokens;
  BufferPtr partial = makeBuffer(checkedProduct(count, configuration.splits), sizeof(float));
  Output &raw = parameters.output;
  raw.data = partial->overwrite(Device::Cuda);
  raw.addend = nullptr;
  raw.activation = Activation::None;
  raw.type = output.type == ElementType::I32 ? output.type : ElementType::F32;
  run(configuration, {}, &parameters, 1);
  SumSplitsParameters sum{static_cast<const uint32_t *>(raw.data), configuration.splits, output};
  launchHelper("sparsaSumSplits", &sum, divideUp(count, int64_t{kPiece} * kHelperThreads));
}

} // namespace

void multiply(const Product &product, const std::string &schedule) {
  const Weights &weights = product.weights;
  if (weights.features == 0 || product.tokens == 0)
    return;
  checkSizes({weights.features, weights.depth, product.tokens});
  if (const cuda::DeviceInfo &gpu = cuda::device(); isFloat8(weights.type) && gpu.version < 89)
    throw Error("8-bit floats need the tensor cores of sm_89 or later, but the " + gpu.name +
                " is " + gpu.chip + "; use i8 or a 16-bit type");
  const Configuration &configuration =
      configure({weights.type, weights.features, product.tokens, weights.depth}, schedule);
  if (recordedPreparation())
    recordChoice("2:4 matmul: tuned, " + configuration.toString());
  std::shared_ptr<const Weights::Tiled> tiled = weights.tiled();
  Tiles tiles{static_cast<const unsigned char *>(tiled->bytes->read(Device::Cuda)), tiled->rows,
              tiled->tilesInRow};
  Output output = product.output;
  output.features = static_cast<int>(weights.features);
  output.tokens = static_cast<int>(product.tokens);
  // One token's features lie side by side in either layout.
  output.byToken = output.byToken || product.tokens == 1;
  const Kernel &kernel = *configuration.kernel;
  Inputs inputs(
      {product.inputs, kernel.type, product.tokens, weights.depth, product.areInputsByToken},
      kernel.ptxOf({.areInputsByDepth = true}) != nullptr);
  if (kernel.instruction == Instruction::Wgmma)
    runWgmma(configuration, inputs, tiles, output);
  else
    runMma(configuration, inputs, tiles, output);
}

} // namespace sparsa::tuned
