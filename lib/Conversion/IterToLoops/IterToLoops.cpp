// Each schedule of a nest becomes a variant, and each phase of a variant a function.
#include "Analysis/Describe.h"
#include "Analysis/NestShape.h"
#include "Analysis/RowAssembly.h"
#include "Conversion/IterToLoops/Cut.h"
#include "Conversion/IterToLoops/KernelTable.h"
#include "Conversion/IterToLoops/Outline.h"
#include "Conversion/IterToLoops/Steps.h"
#include "Conversion/IterToLoops/Team.h"
#include "Format/Encoding.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "sparsa/Passes.h"

using namespace mlir;

namespace sparsa {
namespace {

constexpr std::array kSpilledPhases = {Phase::CountHashed, Phase::WriteHashed, Phase::CountMarked,
                                       Phase::WriteMarked};

bool spills(iter::NestOp nest, ScheduleAttr schedule) {
  return hasTeams(nest, schedule) && !schedule.getDirect();
}

SmallVector<Phase> phasesOf(iter::NestOp nest, ScheduleAttr schedule, Items items,
                            const TargetDescription &target) {
  if (spills(nest, schedule))
    return {Phase::Bound, Phase::Main};
  SmallVector<Phase> phases;
  if (hasWorkspace(nest) && !schedule.getDirect())
    phases.push_back(Phase::Bound);
  // With a part for each row, closing the gaps would cost as much as counting.
  if (!target.hasSubwarps && items != Items::MergedRows && canEstimate(nest, schedule))
    phases.push_back(Phase::Estimate);
  if (nest.getStore() == Store::Assemble)
    phases.push_back(Phase::Count);
  phases.push_back(Phase::Main);
  if (schedule.getCombine() == Combine::Carry)
    phases.push_back(Phase::FixUp);
  if (schedule.getSlice() != 0)
    phases.push_back(Phase::Slices);
  return phases;
}

ScheduleAttr forSpilledRows(ScheduleAttr schedule, Phase phase) {
  constexpr unsigned kThreads = 256;
  return ScheduleAttr::get(schedule.getContext(), Unit::Block, Cut::Coordinate, schedule.getLoops(),
                           Combine::Exclusive, kThreads, /*grain=*/1, kThreads, ArrayAttr(),
                           /*even_rows=*/false, /*min_row=*/0, /*slice=*/0, /*min_uses=*/0,
                           /*flat=*/false, /*direct=*/isMarked(phase));
}

/// The loops of unknown length that lanes cover with vectors.
std::vector<SpreadLoop> spreadLoopsOf(iter::NestOp nest, ScheduleAttr schedule) {
  std::vector<SpreadLoop> loops;
  auto isUnknown = [](Operation *loop) {
    return isCounted(loop) && !getConstantIntValue(cast<iter::ForOp>(loop).getEnd());
  };
  for (TileAttr tile : schedule.allTiles())
    if (tile.getSpread() == Spread::Lanes && tile.getVector() > 1 &&
        llvm::any_of(loopsOver(nest, tile.getLoop()), isUnknown))
      loops.push_back({tile.getLoop(), tile.getVector()});
  return loops;
}

std::string kernelName(Value result, size_t number) {
  return nameOf(result).empty() ? "kernel " + std::to_string(number) : nameOf(result).str();
}

/// To the runtime, a call of a library is a kernel without code.
void replaceWithLaunch(RoutineOp op, size_t number) {
  Values tensors = {op.getLeft(), op.getRight()};
  for (Value before : {Value(op.getBias()), Value(op.getBase())})
    if (before)
      tensors.insert(tensors.begin(), before);
  KernelSpec spec = describeCall(op, tensors);
  spec.name = kernelName(op, number);
  std::string symbol = kKernelSymbolPrefix + std::to_string(number);
  emitKernelTable(op, symbol, spec, {});
  Values scalars(op.getShape());
  llvm::append_range(scalars, op.getExtents());
  Emitter host(op.getLoc(), op);
  op.replaceAllUsesWith(LaunchOp::create(host, op.getType(), symbol, tensors, scalars,
                                         spec.resultKind == ResultKind::Update)
                            .getResult());
  op.erase();
}

class KernelEmitter {
public:
  KernelEmitter(iter::NestOp nest, const Target &target, unsigned number)
      : nest(nest), target(target), symbol(kKernelSymbolPrefix + std::to_string(number)),
        host(nest.getLoc(), nest),
        globals(nest.getLoc(), OpBuilder::atBlockEnd(nest->getParentOfType<ModuleOp>().getBody())),
        operands(nest), spec(operands.describe()) {
    spec.device = target.device();
    spec.name = kernelName(nest, number);
    spec.number = number;
  }

  LogicalResult replaceNest() {
    if (!nest.getSchedulesAttr() || nest.getSchedulesAttr().empty())
      return nest.emitOpError("has no schedule");
    for (auto [number, schedule] : llvm::enumerate(nest.getSchedulesAttr()))
      if (failed(addVariant(cast<ScheduleAttr>(schedule),
                            number + 1 == nest.getSchedulesAttr().size())))
        return failure();
    Values tensors(operands.tensors());
    auto transposition = spec.device == Device::Cpu ? findTransposition(nest) : nullptr;
    if (transposition) {
      spec.transposed = operands.numberOfTensor(transposition);
      spec.transposedFormat = formatOf(cast<RankedTensorType>(transposition.getType())).toString();
      tensors[spec.transposed] = transposition.getSource();
    }
    emitKernelTable(nest, symbol, spec, entries);
    nest.replaceAllUsesWith(LaunchOp::create(host, nest.getType(), symbol, tensors,
                                             operands.scalars(), nest.getStore() == Store::Update)
                                .getResult());
    nest.erase();
    if (transposition)
      transposition.erase();
    return success();
  }

private:
  LogicalResult addVariant(ScheduleAttr schedule, bool isLast) {
    FailureOr<CutShape> cut = shapeOfCut(nest, schedule, target.describe());
    if (failed(cut))
      return failure();
    if (failed(checkLayouts(schedule, *cut)))
      return failure();
    VariantSpec variant{.description = describeSchedule(schedule, nest),
                        .items = cut->items,
                        .loops = {schedule.cutLoops().begin(), schedule.cutLoops().end()},
                        .guide = cut->guide ? operands.numberOfTensor(cut->guide) : kNoTensor,
                        .repeatsOuterLoops = cut->repeatsOuterLoops,
                        .lanes = schedule.getLanes(),
                        .grain = schedule.getGrain(),
                        .block = schedule.getBlock(),
                        .evenRows = schedule.getEvenRows(),
                        .minRow = schedule.getMinRow(),
                        .slice = schedule.getSlice(),
                        .minUses = schedule.getMinUses(),
                        .flat = schedule.getFlat(),
                        .direct = schedule.getDirect(),
                        .spreadLoops = spreadLoopsOf(nest, schedule),
                        .partLoops = cut->partLoops,
                        .carries = cut->carries};
    for (Value tensor : cut->merged)
      variant.merged.push_back(operands.numberOfTensor(tensor));
    // The last variant runs whether or not its conditions hold.
    SmallVector<Phase> phases = phasesOf(nest, schedule, cut->items, target.describe());
    for (Phase phase : phases)
      variant.entries.push_back(emitEntry(schedule, cut->items, phase, /*vectorsFill=*/!isLast,
                                          llvm::is_contained(phases, Phase::Estimate)));
    if (spills(nest, schedule))
      llvm::append_range(variant.entries, entriesForSpilledRows(schedule));
    spec.variants.push_back(std::move(variant));
    return success();
  }

  /// All variants share them.
  ArrayRef<EntrySpec> entriesForSpilledRows(ScheduleAttr schedule) {
    if (spilledEntries.empty())
      for (Phase phase : kSpilledPhases)
        spilledEntries.push_back(emitEntry(forSpilledRows(schedule, phase), Items::Coordinates,
                                           phase, /*vectorsFill=*/false, /*isEstimated=*/false));
    return spilledEntries;
  }

  unsigned sharedBytesOf(ScheduleAttr schedule) {
    if (spills(nest, schedule))
      return sharedBytesOfHashTables(schedule, nest.getType().getElementType());
    return schedule.hasBins() ? kSharedBytesOfBins : 0;
  }

  LogicalResult checkLayouts(ScheduleAttr schedule, const CutShape &cut) {
    bool usesLayout = schedule.getSlice() != 0 || schedule.getFlat() ||
                      (schedule.getDirect() && schedule.getUnit() != Unit::Block);
    iter::ForOp flat = findFlattenable(nest);
    if ((usesLayout && target.describe().hasSubwarps) ||
        (schedule.getSlice() != 0 &&
         (cut.items != Items::MergePath || !canSlice(*findRows(nest)))) ||
        (schedule.getFlat() && (!flat || flat.getTensor() != cut.guide)) ||
        (schedule.getDirect() && !canKeyDirectly(nest)))
      return nest.emitOpError("has a schedule whose slices, flat loop or workspace do not fit it");
    return success();
  }

  EntrySpec emitEntry(ScheduleAttr schedule, Items items, Phase phase, bool vectorsFill,
                      bool isEstimated) {
    OwningOpRef<iter::NestOp> copy = cast<iter::NestOp>(host.clone(*nest));
    ScheduleAttr tiles = schedule;
    if (phase == Phase::Slices)
      tiles = cutIntoSlices(*copy, schedule);
    else if (items == Items::MergedRows)
      cutMergedRows(*copy, phase);
    else
      applyCut(*copy, schedule, target.describe(), phase);
    if (schedule.getFlat())
      flatten(*copy);
    factorSums(*copy);
    if (phase == Phase::Estimate)
      lowerToEstimates(*copy);
    bool teams = hasTeams(nest, schedule);
    (teams ? lowerTeamWorkspaces : lowerWorkspaces)(*copy, schedule, phase);
    if (llvm::is_contained(kSpilledPhases, phase))
      findSpilledRow(*copy);
    lowerSearches(*copy, target.describe());
    if (!teams && items != Items::MergedRows)
      lowerInsertions(*copy, phase, isEstimated);
    eraseDeadCode(*copy);
    lowerCountedLoops(*copy, tiles, target.describe(), vectorsFill);
    eraseDeadCode(*copy);
    if (schedule.hasBins())
      lowerReductionsInBins(*copy);
    IRRewriter rewriter(nest.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, *copy);

    constexpr std::array kPhaseNames = {
        "bound",  "count",        "main",         "fix_up",       "estimate",
        "slices", "count_hashed", "write_hashed", "count_marked", "write_marked"};
    std::string name = symbol + "_" + std::to_string(spec.variants.size()) + "_" +
                       kPhaseNames[static_cast<size_t>(phase)];
    std::unique_ptr<EntryCode> entry = target.beginEntry(globals, name, schedule);
    outline(*copy, schedule, *entry, operands, host);
    entries.push_back(entry->symbol());
    return {phase,
            name,
            static_cast<unsigned>(entries.size() - 1),
            entry->parameters,
            schedule.getBlock(),
            sharedBytesOf(schedule)};
  }

  iter::NestOp nest;
  const Target &target;
  std::string symbol;
  Emitter host;
  Emitter globals;
  LaunchOperands operands;
  KernelSpec spec;
  SmallVector<std::string> entries;
  SmallVector<EntrySpec> spilledEntries;
};

struct IterToLoopsPass : PassWrapper<IterToLoopsPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IterToLoopsPass)

  StringRef getArgument() const override { return "sparsa-iter-to-loops"; }
  StringRef getDescription() const override {
    return "Turn loop nests into functions for the target, and launches";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    insertKernelDialects(registry);
    insertCudaDialects(registry);
    registry.insert<vector::VectorDialect>();
  }

  void runOnOperation() override {
    std::unique_ptr<Target> target = Target::of(TargetAttr::of(getOperation()));
    SmallVector<Operation *> kernels = numberedKernels(getOperation());
    for (auto [number, kernel] : llvm::enumerate(kernels))
      if (auto call = dyn_cast<RoutineOp>(kernel))
        replaceWithLaunch(call, number);
      else if (failed(KernelEmitter(cast<iter::NestOp>(kernel), *target, number).replaceNest()))
        return signalPassFailure();
  }
};

} // namespace

std::unique_ptr<Pass> createIterToLoopsPass() { return std::make_unique<IterToLoopsPass>(); }

} // namespace sparsa
