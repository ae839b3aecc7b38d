#pragma once

#include "sparsa/Runtime/KernelSpec.h"
#include "sparsa/Runtime/Tensor.h"

#include <algorithm>

namespace sparsa::launch {

inline int64_t beginOf(Segment segment) {
  return static_cast<int64_t>(segment.range % (uint64_t{1} << Segment::kBeginBits));
}

inline int64_t lengthOf(Segment segment) {
  return static_cast<int64_t>(segment.range >> Segment::kBeginBits);
}

/// Negative for a whole row.
inline int64_t slotOf(Segment segment) {
  return static_cast<int64_t>(segment.owner >> Segment::kOuterBits) - 1;
}

template <typename T>
BufferPtr toBuffer(const std::vector<T> &elements) {
  BufferPtr buffer = std::make_shared<Buffer>(elements.size() * sizeof(T));
  std::ranges::copy(elements, buffer->overwriteHost<T>());
  return buffer;
}

/// The segments that each get the same share of a GPU block, as `ParameterSource` describes them.
struct Bin {
  int64_t firstBlock = 0;
  int64_t offset = 0;
  int64_t end = 0;
};

struct Bins {
  std::vector<Bin> each;
  int64_t blocks = 0;
};

/// A pattern's rows, cut into `Segment`s. Every row has at least one, even an empty row.
struct SegmentList {
  BufferPtr segments;
  int64_t count = 0;
  /// A segment for each row that was split, which names its slots.
  BufferPtr splitRows;
  int64_t splitRowCount = 0;
  int64_t slotCount = 0;
  /// Of a merge path: each part's first segment, and then the count.
  std::vector<int64_t> partBounds;
  Bins bins, splitRowBins;
};

/// Segments of at most `grain` positions, in the order of the rows. Those of a row are about equal.
SegmentList splitRows(const Pattern &pattern, int64_t grain);
/// The same, kept with the pattern.
std::shared_ptr<const SegmentList> cutByPosition(const Pattern &pattern, int64_t grain);

/// Parts of `length` rows plus positions; a row is split only where a part ends, if at all.
struct MergePath {
  int64_t length = 1;
  bool splitsRows = true;

  SegmentList cut(const Pattern &pattern) const;
  std::string key() const { return (splitsRows ? "m" : "w") + std::to_string(length); }
};

/// The cut, kept with the pattern.
std::shared_ptr<const SegmentList> cutByMergePath(const Pattern &pattern, MergePath path);

} // namespace sparsa::launch
