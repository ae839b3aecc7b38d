#include "Plan/Tiles.h"

#include "Dialect/Combiner.h"
#include "Dialect/Verify.h"
#include "Format/Encoding.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace sparsa {

/// Narrower loops than this leave too many lanes idle.
constexpr int64_t kMinWidth = 3;
/// How many gathered rows a sub-warp has in flight.
constexpr unsigned kBatch = 8;
/// Shorter rows had better share a warp.
constexpr unsigned kLeastRowOfWarp = 64;
constexpr unsigned kPrefetchDistance = 16;
/// How many entries reduce their vectors together.
constexpr unsigned kReducedTogether = 4;
/// A reduction of up to so many vectors needs no loop.
constexpr unsigned kMostReducedVectors = 16;

static unsigned orElse(unsigned chosen, uint64_t otherwise) {
  return chosen != 0 ? chosen : otherwise;
}

static bool isForEachEntry(Operation *op) {
  while ((op = op->getParentOp()))
    if (isLoop(op) && !isCounted(op))
      return true;
  return false;
}

/// A CPU holds each f32 minimum or maximum in two vectors.
static bool keepsExtremes(iter::ForOp loop) {
  return loop && llvm::all_of(loop.getResultTypes(), [](Type type) { return type.isF32(); }) &&
         llvm::all_of(combinersOf(loop.getCombinersAttr()),
                      [](Combiner combiner) {
                        return combiner == Combiner::Minimum || combiner == Combiner::Maximum;
                      }) &&
         isReduction(loop);
}

TileChooser::TileChooser(const KernelModel &model, iter::NestOp nest,
                         const Preferences &preferences)
    : model(model), nest(nest), preferences(preferences) {
  findWidths();
  nest.walk<WalkOrder::PreOrder>([&](iter::ForOp loop) {
    if (loop.getTensor() && (!entries || entries->isAncestor(loop)))
      entries = loop;
  });
  elementBytes = byteSizeOf(nest.getType().getElementType());
  for (Type type : nest.getTensors().getTypes())
    elementBytes = std::max(elementBytes, byteSizeOf(getElementTypeOrSelf(type)));
}

void TileChooser::findWidths() {
  SmallVector<SmallVector<LevelAccess>> tensors = {
      model.space().levels(formatOf(nest.getType()), nest.getResultMap())};
  for (const KernelModel::Read &read : model.reads())
    tensors.push_back(read.levels);
  auto isFree = [](Operation *loop) {
    auto op = dyn_cast<iter::ForOp>(loop);
    return op && isCounted(op) && op.getInits().empty() &&
           getConstantIntValue(op.getEnd()).value_or(kMinWidth) >= kMinWidth;
  };
  for (ArrayRef<LevelAccess> levels : tensors)
    for (int64_t variable : membersOf(levels.empty() ? 0 : levels.back().variables)) {
      SmallVector<Operation *> loops = loopsOver(nest, variable);
      if (loops.empty() || !llvm::all_of(loops, isFree) || !model.isContiguous(variable))
        continue;
      if (!contiguous)
        contiguous = variable;
      else if (variable != contiguous && !llvm::is_contained(innerWidths, variable) &&
               llvm::all_of(loops, [&](Operation *loop) {
                 return isReduction(loop) && isForEachEntry(loop);
               }))
        innerWidths.push_back(variable);
    }
}

std::optional<int64_t> TileChooser::extentOf(int64_t variable) const {
  return getConstantIntValue(cast<iter::ForOp>(loopsOver(nest, variable)[0]).getEnd());
}

/// Whether lanes that take different iterations keep out of each other's way.
bool TileChooser::canSpread(int64_t variable, bool atomic) const {
  return atomic || separatesOutputs(nest.getResultMap(), variable) ||
         llvm::all_of(loopsOver(nest, variable), isReduction);
}

TileAttr TileChooser::tile(int64_t variable, Spread spread, unsigned vector, unsigned unroll,
                           unsigned prefetch) const {
  return TileAttr::get(nest.getContext(), variable, spread, vector, unroll, prefetch);
}

Tiling TileChooser::forVectorsAlongEntries() const {
  if (!entries)
    return {};
  // Pairs save loads, and two totals overlap the additions. Wider steps leave more of a row over.
  unsigned step = isReduction(entries) ? 2 : 1;
  bool weighs = sumsExponentials(iter::ForOp(entries).getCombinersAttr());
  TileAttr chosen =
      tile(variableOf(entries), Spread::None, orElse(preferences.vector, weighs ? 1 : step),
           orElse(preferences.unroll, weighs ? kReducedTogether : step),
           preferences.prefetch.value_or(0));
  if (chosen.getVector() * chosen.getUnroll() == 1 && chosen.getPrefetch() == 0)
    return {};
  return {1, {chosen}};
}

TileAttr TileChooser::vectorsAlong(int64_t variable, bool atomic) const {
  std::optional<int64_t> extent = extentOf(variable);
  uint64_t widest = preferences.target.vectorBytes / elementBytes;
  unsigned vector = atomic ? 1
                           : orElse(preferences.vector,
                                    std::min(widest, llvm::PowerOf2Ceil(extent.value_or(widest))));
  uint64_t most = preferences.target.accumulators;
  if (isReduction(loopsOver(nest, variable)[0]))
    most = extent ? kMostReducedVectors : most / 4;
  else if (!extent)
    most /= 2;
  else if (!keepsExtremes(entries))
    most *= 2; // Totals that spill from the registers cost less than a second pass.
  uint64_t vectors = extent ? llvm::divideCeil(*extent, vector) : most;
  // Passes of equal size, each of which walks the sparse row again.
  unsigned unroll = llvm::divideCeil(vectors, llvm::divideCeil(vectors, most));
  return tile(variable, Spread::None, vector, orElse(preferences.unroll, unroll));
}

Tiling TileChooser::forVectorsAlongWidth(bool atomic) const {
  TileAttr width = vectorsAlong(*contiguous, atomic);
  Tiling tiling{1, {width}};
  if (iter::ForOp loop = entries) {
    auto reducesForEachEntry = [&](int64_t variable) {
      Operation *inner = loopsOver(nest, variable)[0];
      return isReduction(inner) && loop->isAncestor(inner);
    };
    unsigned together = 1;
    if (isReduction(loop) || separatesOutputs(nest.getResultMap(), variableOf(loop))) {
      bool reduces =
          reducesForEachEntry(*contiguous) || llvm::any_of(innerWidths, reducesForEachEntry);
      bool weighs = sumsExponentials(loop.getCombinersAttr());
      together = orElse(preferences.batch, reduces || weighs ? kReducedTogether : 1);
    }
    tiling.tiles.push_back(
        tile(variableOf(loop), Spread::None, 1, together,
             preferences.prefetch.value_or(kPrefetchDistance / (1 + innerWidths.size()))));
  }
  for (int64_t variable : innerWidths)
    tiling.tiles.push_back(vectorsAlong(variable, atomic));
  return tiling;
}

TileAttr TileChooser::lanesAlongInner(int64_t variable, unsigned lanes) const {
  std::optional<int64_t> extent = extentOf(variable);
  unsigned vector = extent && model.space().blockOf(variable) == 1
                        ? std::max(1U, preferences.target.vectorBytes / elementBytes)
                        : 1;
  while (vector > 1 && *extent % (vector * lanes) != 0)
    vector /= 2;
  return tile(variable, Spread::Lanes, vector,
              std::min<uint64_t>(llvm::divideCeil(extent.value_or(kWarpLanes), vector * lanes),
                                 kEntriesPerLane));
}

/// The offset within the blocks that `entries` walks, if each lane goes through it. Its iterations
/// can overlap, which those of a batch of blocks cannot, as any block may be cut short.
std::optional<int64_t> TileChooser::walkedOffset() const {
  if (!entries || model.space().blockOf(variableOf(entries)) == 1 || !innerWidths.empty())
    return std::nullopt;
  int64_t offset = model.space().partnerOf(variableOf(entries));
  SmallVector<Operation *> loops = loopsOver(nest, offset);
  bool isPlain = offset != contiguous && model.space().isOffset(offset) && loops.size() == 1 &&
                 isCounted(loops[0]) && entries->isAncestor(loops[0]);
  return isPlain ? std::optional(offset) : std::nullopt;
}

SmallVector<Tiling> TileChooser::forLanesAlongWidth(ArrayRef<int64_t> cut, bool atomic) const {
  auto make = [&](unsigned vector, unsigned lanes, unsigned unroll) {
    lanes = orElse(preferences.lanes, lanes);
    unroll = orElse(preferences.unroll, unroll);
    Tiling tiling{lanes, {tile(*contiguous, Spread::Lanes, vector, unroll)}};
    bool isHeavy = vector * unroll * elementBytes > preferences.target.vectorBytes;
    unsigned batch = std::min(lanes, orElse(preferences.batch, isHeavy ? kBatch / 2 : kBatch));
    if (std::optional<int64_t> offset = walkedOffset())
      tiling.tiles.push_back(
          tile(*offset, Spread::None, 1, orElse(preferences.batch, kEntriesPerLane)));
    else if (entries && (batch > 1 || !innerWidths.empty()))
      tiling.tiles.push_back(tile(variableOf(entries), Spread::Batch, 1, batch));
    for (int64_t variable : innerWidths)
      tiling.tiles.push_back(lanesAlongInner(variable, lanes));
    return tiling;
  };
  unsigned widest = std::max(1U, preferences.target.vectorBytes / elementBytes);
  unsigned vector = atomic || model.space().blockOf(*contiguous) > 1
                        ? 1
                        : std::min(widest, orElse(preferences.vector, widest));
  std::optional<int64_t> extent = extentOf(*contiguous);
  if (model.space().isOffset(*contiguous))
    extent = model.space().blockOf(*contiguous);
  if (!extent && vector == 1)
    return {make(1, kWarpLanes / 2, 2)};
  if (!extent)
    return {make(vector, kWarpLanes, 1), make(vector, kWarpLanes / 4, 1),
            make(1, kWarpLanes / 2, 2)};

  while (*extent % vector != 0)
    vector /= 2;
  // Each lane loads up to a full vector's worth at a step, in one piece or in several.
  uint64_t vectors = *extent / vector;
  uint64_t lanes = llvm::PowerOf2Ceil(llvm::divideCeil(*extent, widest));
  lanes = std::clamp<uint64_t>(lanes, std::min<uint64_t>(kBatch, llvm::PowerOf2Ceil(vectors)),
                               kWarpLanes);
  Tiling tiling =
      make(vector, lanes,
           std::min<uint64_t>(llvm::divideCeil(vectors, lanes), std::max(2U, widest / vector)));
  std::optional<RowLoops> rows = findRows(nest);
  if (vectors != kWarpLanes || vector != widest || preferences.lanes != 0 ||
      preferences.unroll != 0 || !rows || !llvm::is_contained(cut, variableOf(rows->inner)))
    return {tiling};
  tiling.minRow = kLeastRowOfWarp;
  return {tiling, make(vector, kWarpLanes / 2, 2)};
}

SmallVector<Tiling> TileChooser::forLanesAlongEntries(ArrayRef<int64_t> cut, bool atomic,
                                                      bool evenRows) const {
  std::optional<RowLoops> rows = findRows(nest);
  Operation *loop = rows ? rows->inner : entries;
  if (nest.getType().getRank() == 0)
    loop = firstLoop(nest);
  else if (!loop || (!rows && llvm::is_contained(cut, variableOf(loop))))
    return {{}};
  if (!isa<iter::ForOp>(loop) || !cast<iter::ForOp>(loop).getInits().empty() ||
      !canSpread(variableOf(loop), atomic))
    return {{}};
  auto make = [&](unsigned lanes, unsigned minRow = 0) -> Tiling {
    return {lanes,
            {tile(variableOf(loop), Spread::Lanes, 1, orElse(preferences.unroll, kEntriesPerLane))},
            minRow};
  };
  if (preferences.lanes != 0)
    return {make(preferences.lanes)};
  // Where rows are alike, as many lanes as a row keeps busy.
  if (evenRows)
    return {make(kWarpLanes, kWarpLanes * kEntriesPerLane), make(kWarpLanes / 4, kWarpLanes / 2),
            make(kWarpLanes / 8)};
  return {make(nest.getType().getRank() == 0 ? kWarpLanes : kWarpLanes / 4)};
}

unsigned TileChooser::sliceRows() const {
  // Each row of a wider slice still costs a load of its own, and more rows are left over.
  constexpr unsigned kMostSliceRows = 8;
  return std::min(kMostSliceRows, preferences.target.vectorBytes / elementBytes);
}

SmallVector<Tiling> TileChooser::choose(ArrayRef<int64_t> cut, bool atomic, bool evenRows) const {
  if (nest.getStore() == Store::Assemble)
    return {{}};
  if (!preferences.target.hasSubwarps)
    return {contiguous ? forVectorsAlongWidth(atomic) : forVectorsAlongEntries()};
  if (cut.empty() || preferences.unit == Unit::Thread)
    return {{}};
  if (contiguous && !llvm::is_contained(cut, *contiguous) && canSpread(*contiguous, atomic))
    return forLanesAlongWidth(cut, atomic);
  return forLanesAlongEntries(cut, atomic, evenRows);
}

} // namespace sparsa
