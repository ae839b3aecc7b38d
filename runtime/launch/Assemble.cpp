#include "launch/Assemble.h"

#include "core/Sizes.h"
#include "cpu/Memory.h"
#include "launch/Gaps.h"
#include "sparsa/Runtime/Error.h"
#include "sparsa/Runtime/Scan.h"

#include <algorithm>
#include <cstring>

namespace sparsa::launch {

/// Room for so many entries is always granted. Only what is written of it takes memory.
constexpr int64_t kHarmlessRoom = int64_t{1} << 24;

static BufferPtr allocateZeros(int64_t count, size_t elementBytes) {
  return Buffer::zeros(checkedProduct(count, static_cast<int64_t>(elementBytes)));
}

static void checkWidth(int64_t value, unsigned width, const char *what, const char *field) {
  if (width < 64 && value >= (int64_t{1} << width))
    throw Error("the result needs " + std::string(what) + " up to " + std::to_string(value) +
                ", too large for " + field + " = " + std::to_string(width) +
                "; choose a wider one");
}

void checkPositions(int64_t count, const Format &format) {
  checkWidth(count, format.positionWidth, "positions", "posWidth");
}

/// All parts share the root's two positions, so none of them writes those.
static BufferPtr rootPositions(int64_t count, unsigned width) {
  BufferPtr positions = makeBuffer(2, width / 8);
  auto *bytes = positions->overwriteHost<char>();
  std::memset(bytes, 0, width / 8);
  std::memcpy(bytes + width / 8, &count, width / 8);
  return positions;
}

static void provideWorkspace(Runner &runner, const KernelSpec &spec, int64_t capacity) {
  runner.provide(ParameterSource::WorkspaceKeys, makeBuffer(capacity, sizeof(int64_t)));
  runner.provide(ParameterSource::WorkspaceList, makeBuffer(capacity, sizeof(int64_t)));
  runner.provide(ParameterSource::WorkspaceValues, makeBuffer(capacity, byteSize(spec.resultType)));
}

/// Fills the last level's row of `counts` with the most that each part can make. Returns false, and
/// leaves zeros there, if room for all that would be out of proportion.
static bool estimate(Runner &runner, const Format &format, Buffer &counts) {
  if (!runner.has(Phase::Estimate))
    return false;
  runner.run(Phase::Estimate);
  std::span row(static_cast<int64_t *>(counts.update(Device::Cpu)) +
                    (format.levels.size() - 1) * (runner.partCount() + 1),
                runner.partCount());
  int64_t room = std::max(kHarmlessRoom, runner.operandEntries());
  if (format.positionWidth == 32)
    room = std::min<int64_t>(room, UINT32_MAX);
  if (std::ranges::all_of(row, [&](int64_t most) { return (room -= most) >= 0; }))
    return true;
  std::ranges::fill(row, 0);
  return false;
}

Tensor assemble(Runner &runner, const LoadedKernel &kernel, std::span<const int64_t> shape) {
  const KernelSpec &spec = kernel.spec;
  const Format &format = kernel.resultFormat;
  std::vector<int64_t> sizes = format.levelSizes(shape);
  runner.resultLevelSizes = sizes;
  auto levelCount = static_cast<unsigned>(sizes.size());

  int64_t rowLength = runner.partCount() + 1;
  BufferPtr counts = allocateZeros(checkedProduct(rowLength, levelCount + 1), sizeof(int64_t));
  runner.provide(ParameterSource::Counts, counts);
  auto scanRow = [&](unsigned row) {
    return exclusiveSum(*counts, row * rowLength, rowLength, spec.device);
  };
  bool spills = runner.has(Phase::CountHashed);
  bool marks = spills && runner.marksSpilledRows();
  int64_t slots = 0;
  if (runner.has(Phase::Bound)) {
    int64_t keys = 1;
    for (unsigned level = spec.firstWorkspaceLevel; level < levelCount; ++level)
      keys = checkedExtent(keys, sizes[level]);
    runner.run(Phase::Bound);
    slots = scanRow(levelCount);
    // The last table of a round may have up to four slots for each key.
    bool takesTurns = spills && keys < (slots - runner.roundSlots()) / 4;
    if (!marks)
      provideWorkspace(runner, spec, takesTurns ? runner.roundSlots() + 4 * keys : slots);
  }
  bool isEstimated = estimate(runner, format, *counts);
  if (spills)
    runner.runSpilledRows(marks ? Phase::CountMarked : Phase::CountHashed, slots);
  else if (!isEstimated)
    runner.run(Phase::Count);

  std::vector<LevelStorage> levels(levelCount);
  int64_t count = 1;
  for (unsigned number = 0; number < levelCount; ++number) {
    const Level &level = format.levels[number];
    if (level.hasPositions()) {
      int64_t parents = count;
      count = scanRow(number);
      checkPositions(count, format);
      levels[number].positions = number == 0 ? rootPositions(count, format.positionWidth)
                                             : allocateZeros(parents + 1, format.positionWidth / 8);
    } else if (!level.hasCoordinates()) {
      count = checkedProduct(count, sizes[number]);
    }
    levels[number].count = count;
    if (!level.hasCoordinates())
      continue;
    checkWidth(sizes[number] - 1, format.coordinateWidth, "coordinates", "crdWidth");
    if (CoordinateLayout layout = format.coordinateLayout(number); layout.owner == number)
      levels[number].coordinates = makeBuffer(count * layout.stride, format.coordinateWidth / 8);
  }
  size_t valueBytes = byteSize(spec.resultType);
  BufferPtr values = format.levels.back().hasCoordinates() ? makeBuffer(count, valueBytes)
                                                           : allocateZeros(count, valueBytes);
  auto allowHugePagesInRoom = [&](bool isAllowed) {
    if (isEstimated && count > runner.operandEntries())
      for (Buffer *room : {levels.back().coordinates.get(), values.get()})
        cpu::allowHugePages(room->update(Device::Cpu), room->bytes(), isAllowed);
  };
  runner.resultLevels = levels;
  runner.resultValues = values.get();
  allowHugePagesInRoom(false);
  runner.run(Phase::Main);
  // For whoever gets these blocks from the pool next.
  allowHugePagesInRoom(true);
  if (spills)
    runner.runSpilledRows(marks ? Phase::WriteMarked : Phase::WriteHashed, slots);

  for (unsigned number = 1; number < levelCount; ++number)
    if (levels[number].positions)
      runningMaximum(*levels[number].positions, format.positionWidth, spec.device);
  if (isEstimated) {
    std::span all(counts->readHost<int64_t>(), rowLength * (levelCount + 1));
    closeGaps(format, levels.back(), values, valueBytes,
              all.subspan((levelCount - 1) * rowLength, runner.partCount()),
              all.subspan(levelCount * rowLength, runner.partCount()));
  }
  auto pattern = std::make_shared<const Pattern>(format, std::vector(shape.begin(), shape.end()),
                                                 std::move(levels));
  return {std::move(pattern), spec.resultType, std::move(values)};
}

} // namespace sparsa::launch
