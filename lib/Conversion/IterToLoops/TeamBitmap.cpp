// A block marks a row's keys in a bitmap. The bits before a key's own then give its place in the
// result, where another pass combines the values. That needs neither a table of values nor a sort.
//
// A spilled row may have few keys for its width. It first marks which words of the bitmap it uses,
// and keeps only those; if they are still too many, one window of them after the other.
#include "Conversion/IterToLoops/RankedBits.h"
#include "Conversion/IterToLoops/RowWriter.h"
#include "Dialect/Combiner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace sparsa {
namespace {

class Bitmap {
public:
  Bitmap(const Team &team, iter::WorkspaceOp workspace, bool isSpilled)
      : team(team), emitter(team.emitter), workspace(workspace), zero(emitter.constant(0)),
        wordBits(emitter.constant(BitmapLayout::kWordBits)),
        capacity(isSpilled ? emitter.provided(ParameterSource::WindowKeys) : workspace.getSize()),
        keys(team, zero, capacity) {
    if (isSpilled)
      usedWords.emplace(team, keys.end(), emitter.div(workspace.getSize(), wordBits));
  }

  void count() {
    Value total = forEachWindow([](Value, Value) {});
    team.once([&] { RowWriter::count(emitter, total); });
  }

  void write(bool isOrdered) {
    RowWriter writer(emitter, workspace->getParentOfType<iter::NestOp>());
    Value total = forEachWindow(
        [&](Value earlier, Value entries) { writeWindow(writer, earlier, entries, isOrdered); });
    team.once([&] { writer.endRow(rowOf(workspace), total); });
  }

private:
  /// Marks each window, and tells `body` how many entries come before it and how many it has.
  /// Returns their sum.
  Value forEachWindow(function_ref<void(Value, Value)> body) {
    if (!usedWords) {
      Value entries = markKeys(capacity);
      body(zero, entries);
      return entries;
    }
    Value words = usedWords->fill(emitter.div(workspace.getSize(), wordBits), [&] {
      auto markWord = [&](iter::ScatterOp op) {
        usedWords->mark(emitter.div(op.getKey(), wordBits));
      };
      team.fill(workspace, {markWord});
    });
    usedWords->number(zero);
    Value places = emitter.mul(words, wordBits);
    return emitter.forLoop(zero, places, capacity, zero, [&](Value first, ValueRange earlier) {
      firstPlace = first;
      Value entries = markKeys(emitter.min(emitter.sub(places, first), capacity));
      body(earlier[0], entries);
      return Values{emitter.add(earlier[0], entries)};
    })[0];
  }

  /// `body` is told the key's place in the window.
  void ifInWindow(Value key, function_ref<void(Value)> body) {
    if (!usedWords)
      return body(key);
    Value word = usedWords->numberOf(emitter.div(key, wordBits));
    Value place = emitter.sub(emitter.mul(word, wordBits), firstPlace);
    place = emitter.add(place, emitter.rem(key, wordBits));
    emitter.onlyIf(arith::CmpIOp::create(emitter, arith::CmpIPredicate::ult, place, capacity),
                   [&] { body(place); });
  }

  Value markKeys(Value places) {
    auto markKey = [&](iter::ScatterOp op) {
      ifInWindow(op.getKey(), [&](Value place) { keys.mark(place); });
    };
    return keys.fill(places, [&] { team.fill(workspace, {markKey}); });
  }

  void writeWindow(const RowWriter &writer, Value earlier, Value entries, bool isOrdered) {
    // A place that is not its key leaves the coordinate to the terms.
    if (usedWords)
      keys.number(earlier);
    else
      keys.number(earlier, [&](Value entry, Value key) { writer.writeCoordinate(entry, key); });
    if (std::optional<Combiner> combiner = workspace.getCombiner()) {
      Type element = workspace.getDrain().getArgument(1).getType();
      Value identity = emitIdentity(emitter, *combiner, element);
      team.forEach(entries,
                   [&](Value entry) { writer.writeValue(emitter.add(earlier, entry), identity); });
    } else {
      team.wait();
    }
    auto combine = [&](iter::ScatterOp op) {
      ifInWindow(op.getKey(), [&](Value place) {
        Value entry = keys.numberOf(place);
        if (usedWords)
          writer.writeCoordinate(entry, op.getKey());
        writer.writeValue(entry, op.getValue(), workspace.getCombinerAttr());
      });
    };
    team.fill(workspace, {combine, isOrdered});
  }

  const Team &team;
  Emitter &emitter;
  iter::WorkspaceOp workspace;
  Value zero, wordBits, capacity;
  RankedBits keys;
  std::optional<RankedBits> usedWords;
  /// Of the current window.
  Value firstPlace;
};

} // namespace

void emitTeamBitmap(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule,
                    Phase phase) {
  Bitmap bitmap(team, workspace, isMarked(phase));
  if (!writesValues(phase))
    bitmap.count();
  else
    bitmap.write(schedule.getCombine() != Combine::Atomic);
}

} // namespace sparsa
