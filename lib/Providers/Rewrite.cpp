#include "Providers/Rewrite.h"

#include "Analysis/IndexNames.h"
#include "Analysis/KernelEdits.h"
#include "Dialect/Combiner.h"
#include "Format/Encoding.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace sparsa {
namespace {

class Rewriter {
public:
  Rewriter(const KernelModel &model, Match match)
      : model(model), kernel(model.kernel()), match(std::move(match)), product(this->match.product),
        host(withIndexNames(kernel), kernel), body(product.sum.getLoc(), product.sum) {}

  void replaceKernel(const Ending &ending) {
    kernel.replaceAllUsesWith(
        call(kernel.getType(), kernel.getShape(), kernel.getShapeMap(), ending));
    kernel.erase();
  }

  void replaceSum() {
    // A library stores a zero for an empty row, so the kernel must find those rows itself.
    bool needsRows = product.left.isSparse && !product.right.isSparse &&
                     (!product.guards.empty() || tellsZeroFromAbsent(model, product));
    bool takesMask = takeMaskFactor();
    ReadOp partial = readProduct(takesMask);
    Values conditions(product.guards.begin(), product.guards.end());
    if (isSparse(partial.getTensor().getType()))
      conditions.push_back(partial);
    if (needsRows) {
      Value flag = wherePresent(body, body.boolean(true), Value(product.left.read));
      conditions.push_back(
          ReduceOp::create(body, flag.getType(), flag, Combiner::Or, product.sum.getOver()));
    }
    Values factors = product.outside;
    factors.push_back(partial);
    Value value = productOf(factors);
    if (product.isNegated)
      value = emitSubtract(body, body.zero(value.getType()), value);
    product.sum.replaceAllUsesWith(conditions.empty() ? value
                                                      : wherePresent(body, value, conditions));
    if (match.mask)
      standInForMask(partial);
    tidy(kernel);
  }

private:
  /// Leaves the mask's values to the routine, if it can multiply by them and they are a factor.
  bool takeMaskFactor() {
    if (match.routine != Routine::SampledBlocks || match.mask.getType() != match.operandType)
      return false;
    auto *factor = llvm::find_if(product.outside, [&](Value value) {
      return readUnder(model, value, everythingPresent(model)) == match.mask;
    });
    if (factor == product.outside.end())
      return false;
    product.outside.erase(factor);
    return true;
  }

  /// The sampled product has the mask's pattern. A kernel that asks nothing else of the mask then
  /// need not merge the two.
  void standInForMask(ReadOp partial) {
    partial->moveBefore(&kernel.getBody()->front());
    auto isCondition = [](OpOperand &use) {
      auto when = dyn_cast<WhenOp>(use.getOwner());
      return when && use.get() != when.getKeep() && &use != &when.getValueMutable();
    };
    match.mask.getResult().replaceUsesWithIf(partial, isCondition);
  }

  AffineMap mapOf(ArrayRef<int64_t> indices) {
    return AffineMap::getMultiDimMapWithTargets(
        kernel.getExtents().size(), llvm::to_vector_of<unsigned>(indices), kernel.getContext());
  }

  Values extentsOf(AffineMap map) {
    return applyPermutationMap<Value>(map, Values(kernel.getExtents()));
  }

  static RankedTensorType typeFor(AffineMap map, Type element, Attribute encoding = {}) {
    return RankedTensorType::get(SmallVector<int64_t>(map.getNumResults(), ShapedType::kDynamic),
                                 element, encoding);
  }

  Value productOf(ValueRange factors) {
    Value value = factors[0];
    for (Value factor : factors.drop_front())
      value = emitCombine(body, Combiner::Mul, value, factor);
    return value;
  }

  /// A dense side that the library cannot read as it is gets a kernel of its own.
  std::pair<Value, AffineMap> operandFor(Side &side) {
    if (side.isSparse || isReadInPlace(match, side))
      return {side.read.getTensor(), side.read.getMap()};
    Value value = side.narrow && side.narrow.getType() == match.operandType
                      ? side.narrow
                      : productOf(side.factors);
    AffineMap map = side.index ? mapOf({*side.index, product.summed}) : mapOf(product.summed);
    IRMapping mapping;
    auto part = cast<KernelOp>(host.clone(*kernel, mapping));
    part.setRoot(mapping.lookup(value));
    part.getResult().setType(typeFor(map, value.getType()));
    part.getShapeMutable().assign(extentsOf(map));
    part.setShapeMap(map);
    tidy(part);
    return {part, map};
  }

  Value call(RankedTensorType type, ValueRange shape, AffineMap shapeMap, const Ending &ending) {
    auto [left, leftMap] = operandFor(product.left);
    auto [right, rightMap] = operandFor(product.right);
    return RoutineOp::create(host, type, match.routine, kernel.getExtents(), shape, shapeMap, left,
                             leftMap, right, rightMap, ending.base, ending.added, ending.multiplied,
                             ending.bias, static_cast<uint8_t>(ending.activation));
  }

  ReadOp readProduct(bool takesMask) {
    Variables indices;
    for (std::optional<int64_t> index : {product.left.index, product.right.index})
      if (index)
        indices.push_back(*index);
    AffineMap map = match.mask ? match.mask.getMap() : mapOf(indices);
    Format format = Format::dense(indices.size());
    if (match.mask)
      format = formatOf(match.mask.getTensor().getType());
    else if (product.right.isSparse)
      format.levels[1].kind = LevelKind::Compressed;
    Type element = product.sum.getType();
    Value tensor =
        call(typeFor(map, element, encodingOf(format, kernel.getContext())), extentsOf(map), map,
             {.base = match.mask ? match.mask.getTensor() : Value(), .multiplied = takesMask});
    return ReadOp::create(body, element, tensor, map);
  }

  const KernelModel &model;
  KernelOp kernel;
  Match match;
  Product &product;
  Emitter host;
  Emitter body;
};

} // namespace

void applyMatch(const KernelModel &model, const Match &match) {
  if (match.ending)
    Rewriter(model, match).replaceKernel(*match.ending);
  else
    Rewriter(model, match).replaceSum();
}

} // namespace sparsa
