// Cuts a kernel's work into parts.
#pragma once

#include "launch/Call.h"
#include "launch/Slices.h"

namespace sparsa::launch {

/// Parts, each a range of items.
struct Partition {
  int64_t items = 1;
  int64_t parts = 1;
  /// The items in each part, unless `bounds` gives each part's first item and then the count.
  int64_t grain = 1;
  std::shared_ptr<const std::vector<int64_t>> bounds;
  unsigned lanes = 1;
  std::shared_ptr<const SegmentList> segments;
  /// If there are any, `segments` holds only what they leave.
  std::shared_ptr<const Slices> slices;
  /// Of the segments, if parts differ in their lanes.
  const Bins *bins = nullptr;

  int64_t begin(int64_t part) const {
    return bounds ? (*bounds)[part] : std::min(items, part * grain);
  }
};

Partition partition(const Call &call, const VariantSpec &variant);

} // namespace sparsa::launch
