// The merge path of an assembled matrix passes through each row, and through that row's entries in
// all operands. Each part finds its own ends on the path, so a new pattern needs no preparation.
#include "Conversion/IterToLoops/Steps.h"

#include "Analysis/RowAssembly.h"
#include "Conversion/IterToLoops/Counters.h"
#include "Conversion/IterToLoops/RowWriter.h"

using namespace mlir;

namespace sparsa {
namespace {

class PathCutter {
public:
  PathCutter(iter::NestOp nest, const MergedRows &rows)
      : rows(rows), emitter(nest.getLoc(), rows.outer), rowCount(this->rows.outer.getEnd()),
        zero(emitter.constant(0)), made(emitter, zero) {
    for (Value tensor : rows.tensors)
      levels.push_back(LevelCode::of(tensor, 1));
  }

  void cut(iter::NestOp nest, Phase phase) {
    Value begin = emitter.provided(ParameterSource::PartBegin);
    Value end = emitter.provided(ParameterSource::PartEnd);
    Place first = locate(begin, zero, rowCount);
    // Each row is at least one step of the path.
    Place last = locate(end, first.row,
                        emitter.min(rowCount, emitter.add(first.row, emitter.sub(end, begin))));
    rows.outer.getBeginMutable().set(first.row);
    rows.outer.getEndMutable().set(emitter.min(rowCount, emitter.add(last.row, 1)));
    std::optional<RowWriter> writer;
    if (phase == Phase::Main)
      writer.emplace(emitter, nest);

    emitter.setInsertionPoint(rows.inner);
    clipRow(first, last);
    rows.inner->walk([&](iter::InsertOp insert) {
      emitter.setInsertionPoint(insert);
      if (writer) {
        writer->writeCoordinate(made.read(), insert.getCoordinates().back());
        writer->writeValue(made.read(), insert.getValue());
      }
      made.add(emitter.constant(1));
      insert.erase();
    });
    if (writer) {
      emitter.setInsertionPointAfter(rows.inner);
      Value row = rows.outer.getInductionVar();
      emitter.onlyIf(emitter.less(row, last.row), [&] { writer->endRow(row, made.read()); });
    } else {
      emitter.setInsertionPointAfter(rows.outer);
      RowWriter::count(emitter, made.read());
    }
  }

private:
  struct Place {
    Value row;
    Value column;
  };

  PositionRange entriesOf(const LevelCode &level, Value row) {
    return level.bounds(emitter, {row, Value()});
  }

  Value stepsBefore(Value row) {
    Value steps = row;
    for (const auto &level : levels)
      steps = emitter.add(steps, entriesOf(*level, row).begin);
    return steps;
  }

  /// Its row is from `lowest` to `highest`, which may be the one after the last.
  Place locate(Value step, Value lowest, Value highest) {
    Value row = emitter.bisect(lowest, highest, [&](Value tried) {
      return emitter.negate(emitter.less(step, stepsBefore(emitter.add(tried, 1))));
    });
    return {row,
            emitter.choose(emitter.less(row, rowCount), [&] { return columnAt(row, step); }, zero)};
  }

  /// The column that lies as far through the row's longest operand as `step` does through all.
  Value columnAt(Value row, Value step) {
    Value steps = emitter.constant(1);
    Value longest = zero;
    SmallVector<PositionRange> ranges;
    Values isLongestYet;
    for (const auto &level : levels) {
      ranges.push_back(entriesOf(*level, row));
      Value length = emitter.sub(ranges.back().end, ranges.back().begin);
      isLongestYet.push_back(emitter.less(longest, length));
      longest = emitter.max(longest, length);
      steps = emitter.add(steps, length);
    }
    Value entry = emitter.div(emitter.mul(emitter.sub(step, stepsBefore(row)), longest), steps);
    Value column = zero;
    Value isOpen = emitter.less(zero, entry);
    for (size_t n : llvm::reverse(llvm::seq(levels.size()))) {
      column = emitter.choose(
          emitter.both(isOpen, isLongestYet[n]),
          [&] { return levels[n]->coordinate(emitter, emitter.add(ranges[n].begin, entry)); },
          column);
      isOpen = emitter.both(isOpen, emitter.negate(isLongestYet[n]));
    }
    return column;
  }

  void clipRow(Place first, Place last) {
    Value row = rows.outer.getInductionVar();
    auto clip = [&](const LevelCode &level, OpOperand &begin, OpOperand &end) {
      for (auto [place, bound] : {std::pair(first, &begin), {last, &end}})
        bound->set(emitter.choose(
            emitter.equal(row, place.row),
            [&] { return level.seek(emitter, {begin.get(), end.get()}, place.column); },
            bound->get()));
    };
    if (auto loop = dyn_cast<iter::ForOp>(rows.inner))
      return clip(*levels[0], loop.getBeginMutable(), loop.getEndMutable());
    auto merge = cast<iter::CoiterateOp>(rows.inner);
    for (auto [n, level] : llvm::enumerate(levels))
      clip(*level, merge.getBeginsMutable()[n], merge.getEndsMutable()[n]);
  }

  MergedRows rows;
  Emitter emitter;
  Value rowCount, zero;
  Counter made;
  SmallVector<std::unique_ptr<LevelCode>> levels;
};

} // namespace

void cutMergedRows(iter::NestOp nest, Phase phase) {
  PathCutter(nest, *findMergedRows(nest)).cut(nest, phase);
}

} // namespace sparsa
