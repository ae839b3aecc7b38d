#include "Analysis/Describe.h"

#include "Analysis/IndexNames.h"
#include "sparsa/Dialect/Iter.h"

using namespace mlir;

namespace sparsa {

SmallVector<Operation *> numberedKernels(ModuleOp module) {
  SmallVector<Operation *> kernels;
  module.walk([&](Operation *op) {
    if (isa<KernelOp, iter::NestOp, RoutineOp>(op))
      kernels.push_back(op);
  });
  return kernels;
}

std::string variableName(size_t variable, ArrayRef<std::string> indices) {
  return indices[variable % indices.size()] + (variable >= indices.size() ? "'" : "");
}

std::string placeOf(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  if (!file)
    return "";
  return (file.getFilename().strref() + ":" + Twine(file.getLine()) + ":" + Twine(file.getColumn()))
      .str();
}

static std::string describeTile(TileAttr tile, ArrayRef<std::string> indices) {
  SmallVector<std::string> parts;
  if (tile.getSpread() == Spread::Lanes)
    parts.emplace_back("across lanes");
  if (tile.getVector() > 1)
    parts.push_back("in vectors of " + std::to_string(tile.getVector()));
  if (tile.getUnroll() > 1)
    parts.push_back((tile.getSpread() == Spread::Batch ? "in batches of " : "unrolled by ") +
                    std::to_string(tile.getUnroll()));
  if (tile.getPrefetch() > 0)
    parts.push_back("prefetching " + std::to_string(tile.getPrefetch()) + " ahead");
  return variableName(tile.getLoop(), indices) + " " +
         (parts.empty() ? "plain" : llvm::join(parts, ", "));
}

StringRef nameOf(Value tensor) {
  auto named = dyn_cast<NameLoc>(tensor.getLoc());
  return named ? named.getName().getValue() : "";
}

std::string describeSchedule(ScheduleAttr schedule, Operation *kernel) {
  auto nest = dyn_cast<iter::NestOp>(kernel);
  std::vector<std::string> indices =
      indexNamesOf(kernel, (nest ? nest.getExtents() : cast<KernelOp>(kernel).getExtents()).size());
  std::string text;
  SmallVector<std::string> conditions;
  if (schedule.getEvenRows())
    conditions.emplace_back("rows are even");
  if (schedule.getMinRow() > 0)
    conditions.push_back("rows average " + std::to_string(schedule.getMinRow()) + " entries");
  if (schedule.getFlat())
    conditions.emplace_back("the last level's runs are short");
  if (schedule.getDirect())
    conditions.emplace_back("keys are few");
  if (!conditions.empty())
    text += "if " + llvm::join(conditions, " and ") + ": ";
  if (schedule.getUnit() != Unit::Serial)
    text += "cut " +
            listOf(schedule.cutLoops(), [&](int64_t loop) { return variableName(loop, indices); }) +
            " by " + stringifyEnum(schedule.getCut()).str() + "; ";
  text += "unit " + stringifyEnum(schedule.getUnit()).str();
  if (schedule.getLanes() > 1)
    text += " of " + std::to_string(schedule.getLanes());
  if (schedule.hasBins())
    text += ", shared by short rows";
  if (schedule.getUnit() != Unit::Serial)
    text += "; combine " + stringifyEnum(schedule.getCombine()).str();
  for (TileAttr tile : schedule.allTiles())
    text += "; " + describeTile(tile, indices);
  if (schedule.getSlice() != 0)
    text +=
        "; slices of " + std::to_string(schedule.getSlice()) + " rows" +
        (schedule.getMinUses() == 0 ? ""
                                    : " after " + std::to_string(schedule.getMinUses()) + " uses");
  if (schedule.getFlat())
    text += "; one loop for two levels";
  if (schedule.getDirect())
    text += "; a place for every key";
  return text;
}

RoutineKind twinOf(Routine routine) {
  static_assert(getMaxEnumValForRoutine() + 1 == static_cast<unsigned>(RoutineKind::SampledBlocks));
  return static_cast<RoutineKind>(static_cast<int>(routine) + 1);
}

RoutineSpec describeRoutine(RoutineOp op) {
  AffineMap left = op.getLeftMap();
  AffineMap right = op.getRightMap();
  AffineMap result = op.getResultMap();
  bool isLeftTransposed = llvm::is_contained(right.getResults(), left.getResult(0));
  AffineExpr row = left.getResult(isLeftTransposed ? 1 : 0);
  return {twinOf(op.getRoutine()),
          isLeftTransposed,
          !llvm::is_contained(left.getResults(), right.getResult(0)),
          result.getResult(0) != row,
          op.getAdded(),
          op.getMultiplied(),
          op.getBias() != nullptr,
          static_cast<Activation>(op.getActivation())};
}

} // namespace sparsa
