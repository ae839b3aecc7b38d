// What the compiler tells the runtime about a kernel.
#pragma once

#include "sparsa/Runtime/Activation.h"
#include "sparsa/Runtime/Buffer.h"
#include "sparsa/Runtime/ElementType.h"

#include <string>
#include <vector>

namespace sparsa {

/// Where a kernel's entry gets a number or a buffer from.
enum class ParameterSource : uint8_t {
  Scalar,
  // Of one tensor.
  LevelSize,
  LevelCount,
  Positions,
  Coordinates,
  Values,
  // The target works these out from the calling thread.
  Part,
  PartBegin,
  PartEnd,
  Lane,
  /// With bins: how many lanes the part has, and the thread's number in its block.
  LaneCount,
  Thread,
  // Of the partition.
  PartCount,
  ItemCount,
  Grain,
  Segments,
  /// Of bin `number`, whose parts have 1 / 2^`number` of a block each: its first block, what turns
  /// a place in the grid into a part, and where its parts end.
  BinBlock,
  BinOffset,
  BinEnd,
  /// Whether the coordinates scatter so widely that prefetching pays.
  Scattered,
  /// Whether two operands take turns so often that a merge had better not branch.
  Interleaved,
  /// For each position of the guide's last level, that of its parent, in 32 bits.
  Parents,
  /// Each slice's first column, and then the count; its rows; and the entries, column by column.
  /// Rows and coordinates have 32 bits.
  SliceBounds,
  SliceRows,
  SliceCoordinates,
  SliceValues,
  /// A row of `PartCount + 1` numbers for each level of the result, then one for the workspace.
  Counts,
  WorkspaceKeys,
  WorkspaceList,
  WorkspaceValues,
  /// The most slots that a spilled row may ask for.
  MostSlots,
  /// Spilled rows take turns in the workspace. Part n has the one whose slots begin n times
  /// `kSpillSlots` after this, if one does.
  FirstSlot,
  /// How many keys the bitmap of a spilled row holds at a time, in whole words.
  WindowKeys,
  /// Of the calling thread's block.
  SharedMemory,
  /// The first of the buffers for partial results; others follow.
  Carry,
};

/// Stands for the result where a tensor's number is expected.
constexpr int kResultTensor = -1;
constexpr int kNoTensor = -2;

struct Parameter {
  ParameterSource source = ParameterSource::Scalar;
  int tensor = kNoTensor;
  /// Of the scalar, the level, the bin or the carry.
  unsigned number = 0;

  bool operator==(const Parameter &) const = default;
};

/// A piece of a row, as two words: `begin` and `length` of its positions, then `outer`, the row's
/// position in the first level, and `slot + 1`. A piece of a row that was split leaves its partial
/// result in its slot. In the fix-up, `begin` and `length` are of the row's slots.
struct Segment {
  static constexpr unsigned kBeginBits = 40;
  static constexpr unsigned kOuterBits = 36;
  uint64_t range = 0;
  uint64_t owner = 0;
};

/// One step of an affine expression of indices, in postfix order.
struct AffineStep {
  enum Kind : uint8_t { Index, Constant, Add, Mul, FloorDiv, CeilDiv, Mod };
  Kind kind = Constant;
  int64_t value = 0;
};

/// A size must equal the extent of a plain index, and hold every value of any other expression.
struct SizeCheck {
  /// With `kNoTensor`, `number` is that of a scalar rather than a dimension.
  int tensor = kNoTensor;
  unsigned number = 0;
  std::vector<AffineStep> expression;
};

/// `Bound` sizes hash tables. `Estimate` gives the most entries that each part can make, and
/// where there is room for so many, `Count` does not run. `Slices` runs beside `Main`.
/// Where lanes share a table, `Bound` and `Main` do all for the rows that fit it. A block counts
/// and writes each row that spills: with a bitmap or with a larger table.
enum class Phase : uint8_t {
  Bound,
  Count,
  Main,
  FixUp,
  Estimate,
  Slices,
  CountHashed,
  WriteHashed,
  CountMarked,
  WriteMarked
};

constexpr bool isMarked(Phase phase) {
  return phase == Phase::CountMarked || phase == Phase::WriteMarked;
}

constexpr bool writesValues(Phase phase) {
  return phase == Phase::Main || phase == Phase::WriteHashed || phase == Phase::WriteMarked;
}

/// A spilled row asks for a multiple of so many slots.
constexpr int64_t kSpillSlots = 1024;

constexpr unsigned kWarpLanes = 32;
/// How many entries of a row a lane has in flight.
constexpr unsigned kEntriesPerLane = 4;

/// A block's bitmap, in 32-bit words of shared memory: a count for each warp, a bit for each key,
/// and a count for each word of those. A spilled row has two, one after the other.
struct BitmapLayout {
  static constexpr int64_t kMostWarps = 32;
  static constexpr int64_t kWordBits = 32;
  static constexpr int64_t bytesFor(int64_t keys) {
    return (kMostWarps + 2 * (keys / kWordBits + 1)) * int64_t{sizeof(uint32_t)};
  }
  static constexpr int64_t keysIn(int64_t bytes) {
    return ((bytes / int64_t{sizeof(uint32_t)} - kMostWarps) / 2 - 1) * kWordBits;
  }
};

/// A direct workspace marks its keys in a tree of 64-bit words, which has so many levels.
constexpr unsigned kKeyTreeLevels = 3;

struct EntrySpec {
  Phase phase = Phase::Main;
  std::string name;
  /// In `SparsaKernel::entries`.
  unsigned slot = 0;
  std::vector<Parameter> parameters;
  /// On a GPU. A bitmap takes as much shared memory as its keys need.
  unsigned block = 0;
  unsigned sharedBytes = 0;
};

/// What a part is a range of. `MergedRows` are the rows and the entries of several tensors. `Bins`
/// hold segments, by the number of lanes that they keep busy.
enum class Items : uint8_t { Whole, Coordinates, Positions, Segments, MergePath, MergedRows, Bins };

/// A loop that lanes cover with vectors.
struct SpreadLoop {
  unsigned variable = 0;
  unsigned vector = 1;
};

/// A slot holds an element of `bytes` for every iteration of `loops`.
struct CarrySpec {
  unsigned bytes = 0;
  std::vector<unsigned> loops;
};

/// The code for one schedule. Its fields are described at `sparsa.schedule`.
struct VariantSpec {
  std::string description;
  Items items = Items::Whole;
  std::vector<unsigned> loops;
  /// The tensor whose first levels the cut follows, or whose rows lanes walk.
  int guide = kNoTensor;
  /// Those of `Items::MergedRows`.
  std::vector<int> merged;
  /// Every part repeats the loops around the one that is cut, so parts should be few.
  bool repeatsOuterLoops = false;
  unsigned lanes = 1;
  unsigned grain = 0;
  unsigned block = 0;
  bool evenRows = false;
  unsigned minRow = 0;
  unsigned slice = 0;
  unsigned minUses = 0;
  bool flat = false;
  bool direct = false;
  std::vector<SpreadLoop> spreadLoops;
  /// Each segment is a part for every iteration of these.
  std::vector<unsigned> partLoops;
  std::vector<CarrySpec> carries;
  std::vector<EntrySpec> entries;

  const EntrySpec *find(Phase phase) const;
};

/// The twin of `sparsa::Store`.
enum class ResultKind : uint8_t { Dense, Update, Pattern, Assemble };

/// The twin of `sparsa::Routine`.
enum class RoutineKind : uint8_t {
  None,
  SparseDense,
  Sampled,
  SparseSparse,
  TwoFour,
  DenseDense,
  Tuned,
  Faster,
  Blocks,
  SampledBlocks
};

/// A library's or a tuned product, which a kernel has in place of variants: result(i, k) = left(i,
/// j) * right(j, k), where a tensor that is transposed has its subscripts the other way round.
/// `left` and `right` are the last two tensors. The rest is described at `sparsa.routine`.
struct RoutineSpec {
  RoutineKind kind = RoutineKind::None;
  bool leftTransposed = false;
  bool rightTransposed = false;
  bool resultTransposed = false;
  bool added = false;
  bool multiplied = false;
  /// The bias is the tensor before `left`.
  bool hasBias = false;
  Activation activation = Activation::None;
};

/// Scalars are the result's sizes, other sizes to check, the extents, and then captured values.
/// If the result is an update or shares a pattern, its base is the first tensor.
struct KernelSpec {
  /// Code that was compiled ahead of time may outlive the runtime that it was compiled with.
  static constexpr unsigned kVersion = 1;

  unsigned version = kVersion;
  std::string name;
  /// Among the kernels of its program.
  unsigned number = 0;
  Device device = Device::Cpu;
  ResultKind resultKind = ResultKind::Dense;
  ElementType resultType = ElementType::F64;
  std::string resultFormat;
  bool zeroed = false;
  /// The first level of the result that goes through a workspace, if one is used.
  unsigned firstWorkspaceLevel = 0;
  /// The dimension of the result whose coordinates are the keys of a direct workspace.
  unsigned keyDimension = 0;
  /// A tensor that the launch has to transpose, and its format then. Each of its rows gives one row
  /// of the result.
  int transposed = kNoTensor;
  std::string transposedFormat;
  std::vector<std::string> tensorNames;
  unsigned firstExtent = 0;
  /// For each index.
  std::vector<int64_t> blocks;
  /// The indices that no sparse operand has. They multiply the work for each entry.
  std::vector<unsigned> denseIndices;
  std::vector<SizeCheck> checks;
  std::vector<VariantSpec> variants;
  RoutineSpec routine;

  std::string serialize() const;
  static KernelSpec parse(const char *text);
};

} // namespace sparsa
