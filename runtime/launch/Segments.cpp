#include "launch/Segments.h"

#include "core/Preparation.h"
#include "launch/Call.h"
#include "launch/Rows.h"
#include "sparsa/Runtime/Error.h"

#include <algorithm>

namespace sparsa::launch {
namespace {

constexpr int64_t kMaxLength = (int64_t{1} << (64 - Segment::kBeginBits)) - 1;
/// Of entries, so that only a row's last piece ends in a part of a batch.
constexpr int64_t kPieceMultiple = 8;

uint64_t pack(int64_t low, unsigned lowBits, int64_t high) {
  if ((low >> lowBits) != 0 || (high >> (64 - lowBits)) != 0)
    throw Error("the tensor has too many entries to be cut so finely; choose a larger grain");
  return static_cast<uint64_t>(low) | static_cast<uint64_t>(high) << lowBits;
}

class SegmentBuilder {
public:
  /// `nextLength` is told how much of the row is left, and returns how much of it to take.
  template <typename NextLength>
  void add(Row row, NextLength nextLength) {
    int64_t firstSlot = slots;
    int64_t begin = row.begin;
    do {
      int64_t length = nextLength(row.end - begin);
      int64_t slot = length == row.end - row.begin ? -1 : slots++;
      segments.push_back({pack(begin, Segment::kBeginBits, length),
                          pack(row.outer, Segment::kOuterBits, slot + 1)});
      begin += length;
    } while (begin < row.end);
    if (slots > firstSlot)
      splitRows.push_back({pack(firstSlot, Segment::kBeginBits, slots - firstSlot),
                           pack(row.outer, Segment::kOuterBits, 0)});
  }

  SegmentList finish() {
    std::ranges::sort(splitRows, std::greater(), lengthOf);
    return {toBuffer(segments), std::ssize(segments), toBuffer(splitRows), std::ssize(splitRows),
            slots};
  }

  std::vector<Segment> segments;

private:
  std::vector<Segment> splitRows;
  int64_t slots = 0;
};

} // namespace

SegmentList splitRows(const Pattern &pattern, int64_t grain) {
  grain = std::min(grain, kMaxLength);
  SegmentBuilder builder;
  forEachRow(pattern, [&](Row row) {
    builder.add(row, [&](int64_t left) {
      if (left <= grain)
        return left;
      int64_t share = ceilDiv(left, ceilDiv(left, grain));
      return std::min(grain, ceilDiv(share, kPieceMultiple) * kPieceMultiple);
    });
  });
  return builder.finish();
}

std::shared_ptr<const SegmentList> cutByPosition(const Pattern &pattern, int64_t grain) {
  return prepared<SegmentList>(pattern, "p" + std::to_string(grain),
                               [&] { return splitRows(pattern, grain); });
}

SegmentList MergePath::cut(const Pattern &pattern) const {
  SegmentBuilder builder;
  std::vector<int64_t> bounds;
  int64_t room = 0;
  forEachRow(pattern, [&](Row row) {
    builder.add(row, [&](int64_t left) {
      if (room <= 0) {
        bounds.push_back(std::ssize(builder.segments));
        room = std::min(length, kMaxLength);
      }
      int64_t taken = std::min(left, splitsRows ? room : kMaxLength);
      room -= taken + 1;
      return taken;
    });
  });
  bounds.push_back(std::ssize(builder.segments));
  SegmentList list = builder.finish();
  list.partBounds = std::move(bounds);
  return list;
}

std::shared_ptr<const SegmentList> cutByMergePath(const Pattern &pattern, MergePath path) {
  return prepared<SegmentList>(pattern, path.key(), [&] { return path.cut(pattern); });
}

} // namespace sparsa::launch
