#include "launch/SegmentOrders.h"

#include "core/Preparation.h"
#include "launch/Call.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace sparsa::launch {
namespace {

/// So many places along a row are told apart.
constexpr int64_t kPlaces = 4096;

std::span<Segment> segmentsIn(Buffer &buffer, int64_t count) {
  return {static_cast<Segment *>(buffer.update(Device::Cpu)), static_cast<size_t>(count)};
}

/// A stable counting sort by a key below `keys`. Returns where each key's segments end.
std::vector<int64_t> sortBy(std::span<Segment> segments, int64_t keys, auto keyOf) {
  std::vector<int64_t> next(keys);
  for (Segment segment : segments)
    ++next[keyOf(segment)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
  for (Segment segment : std::vector(segments.begin(), segments.end()))
    segments[next[keyOf(segment)]++] = segment;
  return next;
}

void sortLongestFirst(std::span<Segment> segments) {
  int64_t longest = lengthOf(std::ranges::max(segments, {}, lengthOf));
  sortBy(segments, longest + 1, [&](Segment segment) { return longest - lengthOf(segment); });
}

void putPiecesFirst(const SegmentList &list) {
  std::vector<int64_t> placeOfSlot(list.slotCount);
  for (Segment row : segmentsIn(*list.splitRows, list.splitRowCount))
    for (int64_t piece = 0, pieces = lengthOf(row); piece < pieces; ++piece)
      placeOfSlot[beginOf(row) + piece] = (2 * piece + 1) * kPlaces / (2 * pieces);
  sortBy(segmentsIn(*list.segments, list.count), kPlaces + 1, [&](Segment segment) {
    return slotOf(segment) < 0 ? kPlaces : placeOfSlot[slotOf(segment)];
  });
}

Bins sortIntoBins(std::span<Segment> segments, unsigned block) {
  int64_t last = std::countr_zero(block);
  std::vector<int64_t> ends = sortBy(segments, last + 1, [&](Segment segment) {
    int64_t lanes = std::clamp<int64_t>(ceilDiv(lengthOf(segment), kEntriesPerLane), 1, block);
    return last - std::bit_width<uint64_t>(lanes - 1);
  });
  // Only these take more than one step, and the longest must not start last.
  std::ranges::sort(segments.first(ends[0]), std::greater(), lengthOf);
  Bins bins;
  for (int64_t begin = 0, sharing = 1; int64_t end : ends) {
    bins.each.push_back({bins.blocks, begin - bins.blocks * sharing, end});
    bins.blocks += ceilDiv(end - begin, sharing);
    begin = end;
    sharing *= 2;
  }
  return bins;
}

} // namespace

std::shared_ptr<const SegmentList> cutForSubwarps(const Pattern &pattern, int64_t grain,
                                                  int64_t window) {
  std::string key = "o" + std::to_string(grain) + "/" + std::to_string(window);
  return prepared<SegmentList>(pattern, key, [&] {
    SegmentList list = splitRows(pattern, grain);
    if (list.slotCount > 0)
      putPiecesFirst(list);
    std::span rows = segmentsIn(*list.segments, list.count).subspan(list.slotCount);
    parallelFor(ceilDiv(std::ssize(rows), window), [&](int64_t number) {
      std::span rest = rows.subspan(number * window);
      sortLongestFirst(rest.first(std::min(window, std::ssize(rest))));
    });
    return list;
  });
}

std::shared_ptr<const SegmentList> cutIntoBins(const Pattern &pattern, int64_t grain,
                                               unsigned block) {
  std::string key = "l" + std::to_string(grain) + "/" + std::to_string(block);
  return prepared<SegmentList>(pattern, key, [&] {
    SegmentList list = splitRows(pattern, grain);
    list.bins = sortIntoBins(segmentsIn(*list.segments, list.count), block);
    list.splitRowBins = sortIntoBins(segmentsIn(*list.splitRows, list.splitRowCount), block);
    return list;
  });
}

} // namespace sparsa::launch
