#include "Plan/Schedule.h"

#include "Analysis/RowAssembly.h"
#include "Conversion/PlanToIter/Sparsify.h"
#include "Dialect/Verify.h"
#include "Format/LevelCode.h"
#include "Plan/Order.h"
#include "Plan/Tiles.h"

using namespace mlir;

namespace sparsa {
namespace {

constexpr unsigned kGpuBlock = 128;
/// Threads that each own some outputs all search every row, which short rows do not repay.
constexpr unsigned kMinSearchedRow = 32;
/// Building slices takes about as long as so many products.
constexpr unsigned kUsesBeforeSlicing = 8;
/// Each takes a register.
constexpr unsigned kMostSlicedTotals = 8;
/// Of a GPU thread's stretch of a merge path. Shorter ones spend more on finding their ends, and
/// longer ones scatter a warp's stores.
constexpr unsigned kMergedSteps = 8;
/// Of a block that may work on one row.
constexpr unsigned kTeamThreads = 256;

/// A schedule, but for its tiles. Without loops it is serial.
struct Division {
  Cut cut = Cut::Coordinate;
  Variables loops;
  Combine combine = Combine::Exclusive;
  bool evenRows = false;
  unsigned minRow = 0;
  bool flat = false;
  bool direct = false;
  bool bins = false;
};
using Divisions = SmallVector<Division, 2>;

class Scheduler {
public:
  Scheduler(KernelOp kernel, iter::NestOp nest, const Preferences &preferences)
      : kernel(kernel), nest(nest), preferences(preferences), model(kernel),
        tiles(model, nest, preferences), outer(firstLoop(nest)), rows(findRows(nest)),
        hasSubwarps(preferences.target.hasSubwarps) {}

  ArrayAttr choose() {
    SmallVector<Attribute> schedules = forTeams();
    if (!schedules.empty())
      return ArrayAttr::get(kernel.getContext(), schedules);
    for (const Division &division : withLayouts(divide()))
      for (const Tiling &tiling :
           tiles.choose(division.loops, division.combine == Combine::Atomic, division.evenRows))
        schedules.push_back(assemble(division, tiling));
    return ArrayAttr::get(kernel.getContext(), schedules);
  }

private:
  bool separates(int64_t variable) { return separatesOutputs(kernel.getResultMap(), variable); }

  Divisions divide() {
    if (!outer || preferences.unit == Unit::Serial)
      return {{}};
    if (kernel.getLoops().empty())
      return {divideSum()};
    if (variableOf(outer) != kernel.getLoops()[0])
      return {{}};
    if (kernel.getStore() == Store::Assemble)
      return {divideAssembly()};

    bool atomics = (hasSubwarps || preferences.wantsAtomics()) && addsAtomically();
    if (atomics && (preferences.wantsAtomics() || !separates(variableOf(outer))))
      return divideRows(Combine::Atomic, Combine::Atomic);
    if (!separates(variableOf(outer)))
      return divideOutputs();
    if (rows && isReduction(rows->inner))
      return divideRows(Combine::Exclusive, Combine::Carry);
    if (rows && rows->inner.getNumResults() == 0 && separates(variableOf(rows->inner)))
      return divideRows(Combine::Exclusive, Combine::Exclusive);
    return {divideOuter(Combine::Exclusive)};
  }

  bool addsAtomically() {
    return !preferences.deterministic &&
           canAddAtomically(kernel.getCombiner(), kernel.getRoot().getType());
  }

  /// A block for each row where rows repay a bitmap of all keys, and else as many lanes as they
  /// keep busy. Empty unless lanes can share the workspace.
  SmallVector<Attribute> forTeams() {
    SmallVector<iter::ForOp> keyLoops = findKeyLoops(nest);
    if (!hasSubwarps || keyLoops.empty() || preferences.unit == Unit::Serial ||
        preferences.unit == Unit::Thread)
      return {};
    SmallVector<Attribute> schedules;
    auto add = [&](Unit unit, unsigned lanes, unsigned block, unsigned minRow) {
      bool direct = unit == Unit::Block;
      bool atomic = direct && preferences.wantsAtomics() && addsAtomically();
      schedules.push_back(ScheduleAttr::get(
          kernel.getContext(), unit, Cut::Coordinate,
          DenseI64ArrayAttr::get(kernel.getContext(), variableOf(outer)),
          atomic ? Combine::Atomic : Combine::Exclusive, lanes, /*grain=*/1, block, ArrayAttr(),
          /*even_rows=*/false, minRow, /*slice=*/0, /*min_uses=*/0, /*flat=*/false, direct));
    };
    unsigned longRow = keyLoops[0].getLevel() == 1 ? kWarpLanes / 2 : 0;
    unsigned threads = preferences.block != 0 ? preferences.block : kTeamThreads;
    // Only the rows of a matrix, or a dense width, tell how much work a bitmap would have.
    bool knowsWork = longRow != 0 || isCounted(keyLoops[0]);
    if (preferences.unit == Unit::Block ||
        (knowsWork && !preferences.unit && preferences.lanes == 0))
      add(Unit::Block, threads, threads, preferences.unit ? 0 : longRow);
    threads = preferences.block != 0 ? std::min(threads, kMostHashingThreads) : kGpuBlock;
    // A row that outgrows its lanes' table costs more than idle lanes do.
    if (preferences.lanes == 0 && longRow != 0)
      add(Unit::Subwarp, kWarpLanes, threads, longRow / 2);
    add(Unit::Subwarp, preferences.lanes != 0 ? preferences.lanes : kWarpLanes / 2, threads, 0);
    return schedules;
  }

  Division divideAssembly() {
    if (workspaceEnclosesLoops())
      return {};
    std::optional<MergedRows> merged = findMergedRows(nest);
    if (merged &&
        preferences.cut.value_or(hasSubwarps ? Cut::MergePath : Cut::Coordinate) == Cut::MergePath)
      return {Cut::MergePath, {variableOf(outer), variableOf(merged->inner)}};
    return divideOuter(Combine::Exclusive);
  }

  /// Puts first a way that suits only some operands, where there is one.
  Divisions withLayouts(Divisions divisions) {
    if (hasSubwarps || preferences.layout == Layout::Stored)
      return divisions;
    Division special = divisions.back();
    special.direct = canKeyDirectly(nest);
    iter::ForOp last = findFlattenable(nest);
    special.flat = last && kernel.getStore() != Store::Assemble && special.cut == Cut::MergePath &&
                   special.loops.size() == 2 && last.getTensor() == rows->inner.getTensor();
    if (special.flat && preferences.layout == Layout::Private)
      return {special};
    if (special.flat || special.direct)
      divisions.insert(divisions.begin(), special);
    return divisions;
  }

  bool hasSlices(const Division &division, const Tiling &tiling) {
    if (hasSubwarps || preferences.layout == Layout::Stored || division.cut != Cut::MergePath ||
        division.combine != Combine::Carry || division.loops.size() != 2 || !canSlice(*rows))
      return false;
    // A slice must add up its totals as a row does its vectors.
    return llvm::all_of(tiling.tiles, [](Attribute attribute) {
      auto tile = cast<TileAttr>(attribute);
      return tile.getVector() <= 2 && llvm::isPowerOf2_32(tile.getUnroll()) &&
             tile.getVector() * tile.getUnroll() <= kMostSlicedTotals;
    });
  }

  bool workspaceEnclosesLoops() { return outer->getParentOfType<iter::WorkspaceOp>() != nullptr; }

  /// The result is one number.
  Division divideSum() {
    if (!isReduction(outer) || outer->getParentOp() != nest ||
        loopsOver(nest, variableOf(outer)).size() != 1)
      return {};
    return {Cut::Position, {variableOf(outer)}, Combine::Carry};
  }

  Division divideOuter(Combine combine) {
    if (positionGuideOf(outer) && preferences.cut != Cut::Coordinate)
      return {Cut::Position, {variableOf(outer)}, combine};
    Division division{Cut::Coordinate, {variableOf(outer)}, combine};
    if (!hasSubwarps || kernel.getStore() == Store::Assemble || rows)
      return division;
    // Neighbouring threads take neighbouring elements, unless lanes will.
    for (int64_t variable : kernel.getLoops().drop_front()) {
      SmallVector<Operation *> loops = loopsOver(nest, variable);
      if (!llvm::all_of(loops, isCounted) || !isCounted(outer) || !separates(variable) ||
          (tiles.width() == variable && !isDenseOnly()))
        break;
      division.loops.push_back(variable);
    }
    return division;
  }

  bool isDenseOnly() {
    return llvm::none_of(model.reads(),
                         [](const KernelModel::Read &read) { return hasSparseLevel(read.format); });
  }

  /// Whole rows where they are even enough, and else pieces of rows.
  Divisions divideRows(Combine ofWholeRows, Combine ofPieces) {
    Division whole = divideOuter(ofWholeRows);
    // What follows a reduction need not be linear, so its pieces cannot simply be added.
    if (!rows || preferences.cut == Cut::Coordinate ||
        (ofPieces == Combine::Atomic && rows->inner.getNumResults() != 0) ||
        (preferences.combine == Combine::Exclusive && ofPieces == Combine::Carry))
      return {whole};
    Division pieces{preferences.cut.value_or(hasSubwarps ? Cut::Position : Cut::MergePath),
                    {variableOf(outer), variableOf(rows->inner)},
                    ofPieces};
    pieces.bins = pieces.cut == Cut::Position && rows->between.empty() && preferences.lanes == 0 &&
                  preferences.unit != Unit::Subwarp && spreadsEntriesAlone(pieces);
    // With a dense width or with runs to search, a piece's description costs next to nothing.
    if (preferences.cut || preferences.combine == Combine::Carry ||
        (pieces.bins && preferences.unit == Unit::Block) ||
        (hasSubwarps && (tiles.width() || !isa<iter::ForOp>(outer))))
      return {pieces};
    whole.evenRows = true;
    return {whole, pieces};
  }

  bool spreadsEntriesAlone(const Division &division) {
    return hasSubwarps &&
           llvm::all_of(tiles.choose(division.loops, division.combine == Combine::Atomic, false),
                        [&](const Tiling &tiling) {
                          return llvm::all_of(tiling.tiles, [&](Attribute tile) {
                            return cast<TileAttr>(tile).getLoop() == variableOf(rows->inner);
                          });
                        });
  }

  /// The outer loop scatters, so each part repeats it and keeps to outputs of its own.
  Divisions divideOutputs() {
    const int64_t *owned =
        llvm::find_if(kernel.getLoops(), [&](int64_t v) { return separates(v); });
    if (owned == kernel.getLoops().end())
      return {{}};
    Division division{Cut::Coordinate, {*owned}};
    if (hasSubwarps || preferences.cut || preferences.grain != 0 || isDenseOnly() || tiles.width())
      return {division};
    if (!rows)
      return {{}};
    division.minRow = kMinSearchedRow;
    return {division, {}};
  }

  ScheduleAttr assemble(const Division &division, const Tiling &tiling) {
    Builder builder(kernel.getContext());
    bool spreads = hasSubwarps && !tiling.tiles.empty();
    Unit unit = division.loops.empty() ? Unit::Serial : spreads ? Unit::Subwarp : Unit::Thread;
    unsigned grain = unit == Unit::Serial ? 0 : preferences.grain;
    bool cutsRows = division.cut != Cut::Coordinate && division.loops.size() == 2;
    if (hasSubwarps && grain == 0 && !cutsRows && division.combine != Combine::Carry)
      grain = 1;
    if (hasSubwarps && grain == 0 && cutsRows && kernel.getStore() == Store::Assemble)
      grain = kMergedSteps;
    unsigned block = preferences.block != 0 ? preferences.block : kGpuBlock;
    unsigned lanes = tiling.lanes;
    if (division.bins && spreads) {
      unit = Unit::Block;
      lanes = block = preferences.block != 0 ? preferences.block : kTeamThreads;
    }
    unsigned slice = hasSlices(division, tiling) ? tiles.sliceRows() : 0;
    unsigned minUses = slice == 0 || preferences.layout == Layout::Private ? 0 : kUsesBeforeSlicing;
    return ScheduleAttr::get(
        builder.getContext(), unit, division.cut,
        division.loops.empty() ? DenseI64ArrayAttr() : builder.getDenseI64ArrayAttr(division.loops),
        division.combine, lanes, grain, hasSubwarps ? block : 0,
        tiling.tiles.empty() ? ArrayAttr() : builder.getArrayAttr(tiling.tiles), division.evenRows,
        std::max(division.minRow, tiling.minRow), slice, minUses, division.flat, division.direct);
  }

  KernelOp kernel;
  iter::NestOp nest;
  const Preferences &preferences;
  KernelModel model;
  TileChooser tiles;
  Operation *outer;
  std::optional<RowLoops> rows;
  bool hasSubwarps;
};

} // namespace

ArrayAttr chooseSchedules(KernelOp kernel, const Preferences &preferences) {
  // The loops that the sparsifier makes are the surest guide to what can be cut.
  OwningOpRef<iter::NestOp> nest = sparsify(kernel);
  return Scheduler(kernel, *nest, preferences).choose();
}

} // namespace sparsa
