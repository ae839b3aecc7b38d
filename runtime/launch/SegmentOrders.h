// The orders in which a GPU takes the segments of a pattern. Both are kept with the pattern.
#pragma once

#include "launch/Segments.h"

namespace sparsa::launch {

/// Pieces of split rows come first, by how far along their rows they lie, so that neighbours gather
/// from the same columns. Whole rows follow, and within each `window` of them the longest come
/// first, so that those which run side by side are alike and still close together.
std::shared_ptr<const SegmentList> cutForSubwarps(const Pattern &pattern, int64_t grain,
                                                  int64_t window);

/// Segments by the lanes that they keep busy, from all of a `block` down to one.
std::shared_ptr<const SegmentList> cutIntoBins(const Pattern &pattern, int64_t grain,
                                               unsigned block);

} // namespace sparsa::launch
