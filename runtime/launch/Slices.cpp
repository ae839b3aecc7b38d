#include "launch/Slices.h"

#include "core/Preparation.h"
#include "launch/Rows.h"
#include "sparsa/Runtime/Scan.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <cstring>

namespace sparsa::launch {
namespace {

/// Rows share a slice only with others this close, which tend to read the same columns.
constexpr int64_t kWindow = 4096;
/// A longer row keeps the processor busy by itself.
constexpr int64_t kLongestRow = 512;

class Slicer {
public:
  explicit Slicer(int64_t width) : width(width), waiting(kLongestRow + 1) {}

  void addWindow(std::span<const Segment> segments) {
    for (const Segment &segment : segments)
      if (slotOf(segment) < 0 && lengthOf(segment) <= kLongestRow)
        waiting[lengthOf(segment)].push_back(&segment - segments.data());
    std::vector<bool> isTaken(segments.size());
    for (auto length = int64_t{0}; length <= kLongestRow; ++length) {
      std::vector<int64_t> &alike = waiting[length];
      for (auto next = alike.begin(); alike.end() - next >= width; next += width) {
        bounds.push_back(bounds.back() + length);
        for (int64_t number : std::span(next, width)) {
          rows.push_back(static_cast<uint32_t>(segments[number].owner));
          isTaken[number] = true;
        }
      }
      alike.clear();
    }
    for (size_t number = 0; number < segments.size(); ++number)
      if (!isTaken[number])
        rest.push_back(segments[number]);
  }

  std::vector<int64_t> bounds = {0};
  std::vector<uint32_t> rows;
  std::vector<Segment> rest;

private:
  int64_t width;
  /// For each length, the rows of the window that have it.
  std::vector<std::vector<int64_t>> waiting;
};

/// Where each of `parts` starts, and then the count, so that they cost about the same.
std::vector<int64_t> balance(std::span<const Segment> segments, int64_t parts) {
  int64_t total = 0;
  for (Segment segment : segments)
    total += lengthOf(segment) + kRowCost;
  std::vector<int64_t> bounds;
  for (int64_t next = 0, done = 0; next < std::ssize(segments);
       done += lengthOf(segments[next++]) + kRowCost)
    if (done >= std::ssize(bounds) * (total / parts + 1))
      bounds.push_back(next);
  bounds.resize(parts + 1, std::ssize(segments));
  return bounds;
}

/// Calls `copy` with each entry's place in the slices and its position in the pattern.
void forEachEntry(const Pattern &pattern, const Slices &slices, auto copy) {
  const void *positions = pattern.level(1).positions->read(Device::Cpu);
  unsigned positionWidth = pattern.format().positionWidth;
  const auto *bounds = slices.bounds->readHost<int64_t>();
  const auto *rows = slices.rows->readHost<uint32_t>();
  int64_t width = slices.width;
  parallelFor(std::ssize(slices.partBounds) - 1, [&](int64_t part) {
    for (int64_t slice = slices.partBounds[part]; slice < slices.partBounds[part + 1]; ++slice)
      for (int64_t lane = 0; lane < width; ++lane) {
        int64_t position = loadIndex(positions, positionWidth, rows[slice * width + lane]);
        for (int64_t column = bounds[slice], end = bounds[slice + 1]; column < end; ++column)
          copy(column * width + lane, position++);
      }
  });
}

BufferPtr allocateEntries(const Slices &slices, size_t elementBytes) {
  int64_t columns = slices.bounds->readHost<int64_t>()[slices.partBounds.back()];
  return std::make_shared<Buffer>(columns * slices.width * elementBytes);
}

Slices makeSlices(const Pattern &pattern, const SegmentList &segments, int64_t width,
                  const std::string &key) {
  // Parts of less than a window would leave more rows over.
  int64_t threads = threadCount();
  int64_t parts = std::min(
      std::ssize(segments.partBounds) - 1,
      threads * std::clamp<int64_t>(segments.count / kWindow / threads, 1, kPartsPerThread));
  Slices slices{.key = key, .width = width, .partBounds = {0}, .rest = segments};
  slices.rest.partBounds = {0};
  Slicer slicer(width);
  std::span all(segments.segments->readHost<Segment>(), segments.count);
  std::vector<int64_t> starts = balance(all, parts);
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t first = starts[part]; first < starts[part + 1]; first += kWindow)
      slicer.addWindow(all.subspan(first, std::min(kWindow, starts[part + 1] - first)));
    slices.partBounds.push_back(std::ssize(slicer.bounds) - 1);
    slices.rest.partBounds.push_back(std::ssize(slicer.rest));
  }
  slices.bounds = toBuffer(slicer.bounds);
  slices.rows = toBuffer(slicer.rows);
  slices.rest.segments = toBuffer(slicer.rest);
  slices.rest.count = std::ssize(slicer.rest);

  slices.coordinates = allocateEntries(slices, sizeof(uint32_t));
  auto *narrow = slices.coordinates->overwriteHost<uint32_t>();
  const void *stored = pattern.level(1).coordinates->read(Device::Cpu);
  forEachEntry(pattern, slices,
               [=, bits = pattern.format().coordinateWidth](int64_t place, int64_t position) {
                 narrow[place] = static_cast<uint32_t>(loadIndex(stored, bits, position));
               });
  return slices;
}

} // namespace

bool canSlice(const Pattern &pattern) {
  return std::ranges::all_of(pattern.shape(), [](int64_t size) { return size <= UINT32_MAX; });
}

std::shared_ptr<const Slices> slicesOf(const Pattern &pattern, MergePath path, int64_t width) {
  std::string key = path.key() + "/" + std::to_string(width) + "/" + std::to_string(threadCount());
  return prepared<Slices>(pattern, key,
                          [&] { return makeSlices(pattern, path.cut(pattern), width, key); });
}

BufferPtr slicedValues(const Tensor &tensor, const Slices &slices) {
  return *prepared<BufferPtr>(tensor, slices.key, [&] {
    size_t bytes = byteSize(tensor.elementType());
    BufferPtr values = allocateEntries(slices, bytes);
    auto *to = values->overwriteHost<char>();
    const auto *from = tensor.values()->readHost<char>();
    auto copyAll = [&](auto size) {
      forEachEntry(tensor.pattern(), slices, [=](int64_t place, int64_t position) {
        std::memcpy(to + place * size, from + position * size, size);
      });
    };
    if (bytes == sizeof(float))
      copyAll(std::integral_constant<size_t, sizeof(float)>());
    else if (bytes == sizeof(double))
      copyAll(std::integral_constant<size_t, sizeof(double)>());
    else
      copyAll(bytes);
    return values;
  });
}

} // namespace sparsa::launch
