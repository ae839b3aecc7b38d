// A product of dense matrices, where a block-sparse one has its blocks.
#include "Blocks.h"
#include "Finish.h"

namespace sparsa::tuned {
namespace {

constexpr unsigned kSide = SPARSA_SIDE;
constexpr unsigned kEights = kSide / 8;
constexpr unsigned kStepDepth = 32;

SPARSA_DEVICE unsigned blockRowOf(const BlockPattern &pattern, int64_t block) {
  unsigned low = 0;
  for (unsigned high = (pattern.rows - 1) / pattern.height; low < high;) {
    unsigned middle = (low + high + 1) / 2;
    if (firstBlockOf(pattern, middle) <= block)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

/// The lane's values of one step, from each eighth line of the tile.
SPARSA_DEVICE void loadLines(const Lines &lines, unsigned first, unsigned count, unsigned step,
                             Words (&values)[kEights]) {
  unsigned lane = threadIndex() % 32;
  unsigned k = step + lane % 4 * 8;
#pragma unroll
  for (unsigned eight = 0; eight < kEights; ++eight) {
    unsigned line = first + eight * 8 + lane / 4;
    values[eight] =
        loadIf<Words>(line < count && k < lines.length, lines.data, line * lines.length + k);
  }
}

} // namespace

SPARSA_KERNEL(kGroupThreads, 4) void SPARSA_KERNEL_NAME(const BlockSampleParameters in) {
  const BlockPattern &pattern = in.pattern;
  int64_t tile = indexInGrid() / 32;
  int64_t tilesInBlock = int64_t{in.tilesDown} * in.tilesAcross;
  int64_t block = tile / tilesInBlock;
  if (block >= in.blocks)
    return;
  unsigned top = tile % tilesInBlock / in.tilesAcross * kSide;
  unsigned start = tile % tilesInBlock % in.tilesAcross * kSide;
  unsigned firstRow = blockRowOf(pattern, block) * pattern.height;
  unsigned firstColumn = firstColumnOf(pattern, block);

  Fragment fragments[kEights / 2][kEights];
  for (unsigned step = 0; step < in.left.length; step += kStepDepth) {
    Words left[kEights], right[kEights];
    loadLines(in.left, firstRow + top, pattern.rows, step, left);
    loadLines(in.right, firstColumn + start, pattern.columns, step, right);
#pragma unroll
    for (unsigned down = 0; down < kEights; down += 2)
#pragma unroll
      for (unsigned across = 0; across < kEights; ++across) {
        Fragment &fragment = fragments[down / 2][across];
        fragment.multiplyAdd(left[down].lo, left[down + 1].lo, right[across].lo);
        fragment.multiplyAdd(left[down].hi, left[down + 1].hi, right[across].hi);
      }
  }

  unsigned lane = threadIndex() % 32;
#pragma unroll
  for (unsigned down = 0; down < kEights; ++down)
#pragma unroll
    for (unsigned across = 0; across < kEights; ++across) {
      unsigned row = top + down * 8 + lane / 4;
      unsigned column = start + across * 8 + lane % 4 * 2;
      if (row >= pattern.height || column >= pattern.width)
        continue;
      int64_t position = (block * pattern.height + row) * pattern.width + column;
      Quad pair;
#pragma unroll
      for (unsigned n = 0; n < 2; ++n) {
        bool isInside = firstRow + row < pattern.rows && firstColumn + column + n < pattern.columns;
        float sum = fragments[down / 2][across].sums[down % 2 * 2 + n];
        if (in.factors != nullptr)
          sum *= widen(in.factors[position + n], in.factorType);
        pair[n] = isInside ? bitsOf(sum) : 0;
      }
      *reinterpret_cast<Quad *>(in.values + position) = pair;
    }
}

} // namespace sparsa::tuned
