// A block marks a row's keys in a bitmap. The bits before a key's own then give its place in the
// result, where a second pass combines the values. That needs neither a table of values nor a sort.
// Where the keys are too many for one bitmap, it holds one window of them after the other.
#include "Conversion/IterToLoops/Team.h"

#include "Conversion/IterToLoops/RowWriter.h"
#include "Dialect/Combiner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace sparsa {
namespace {

class Bitmap {
public:
  Bitmap(const Team &team, iter::WorkspaceOp workspace)
      : team(team), emitter(team.emitter), workspace(workspace), zero(emitter.constant(0)),
        windowKeys(emitter.provided(ParameterSource::WindowKeys)),
        wordCount(emitter.add(wordOf(windowKeys), 1)), ofWarps(arrayAt(zero)),
        words(arrayAt(emitter.constant(BitmapLayout::kMostWarps))),
        before(arrayAt(emitter.add(wordCount, BitmapLayout::kMostWarps))) {
    // An odd stride keeps neighbouring lanes in different banks.
    Value share = emitter.either(
        emitter.add(emitter.div(wordCount, emitter.constant(team.size)), 1), emitter.constant(1));
    ownBegin = emitter.mul(team.lane, share);
    ownEnd = emitter.min(emitter.add(ownBegin, share), wordCount);
  }

  void count() {
    Value total = forEachWindow([&](Value) { return mark().total; });
    team.once([&] { RowWriter::count(emitter, total); });
  }

  void write(bool isOrdered) {
    RowWriter writer(emitter, workspace->getParentOfType<iter::NestOp>());
    Value total =
        forEachWindow([&](Value earlier) { return writeWindow(writer, earlier, isOrdered); });
    team.once([&] { writer.endRow(rowOf(workspace), total); });
  }

private:
  struct Counts {
    /// Of the keys that come before the lane's own words.
    Value beforeOwn;
    Value total;
  };

  /// `body` is told how many entries came before, and returns the window's. Returns their sum.
  Value forEachWindow(function_ref<Value(Value)> body) {
    return emitter.forLoop(zero, workspace.getSize(), windowKeys, zero,
                           [&](Value first, ValueRange earlier) {
                             firstKey = first;
                             return Values{emitter.add(earlier[0], body(earlier[0]))};
                           })[0];
  }

  /// `body` is told the key's place in the window.
  void ifInWindow(Value key, function_ref<void(Value)> body) {
    Value place = emitter.sub(key, firstKey);
    emitter.onlyIf(arith::CmpIOp::create(emitter, arith::CmpIPredicate::ult, place, windowKeys),
                   [&] { body(place); });
  }

  Value writeWindow(const RowWriter &writer, Value earlier, bool isOrdered) {
    Counts counts = mark();
    writeKeys(writer, emitter.add(earlier, counts.beforeOwn));
    if (std::optional<Combiner> combiner = workspace.getCombiner()) {
      Type element = workspace.getDrain().getArgument(1).getType();
      Value identity = emitIdentity(emitter, *combiner, element);
      team.forEach(counts.total,
                   [&](Value entry) { writer.writeValue(emitter.add(earlier, entry), identity); });
    } else {
      team.wait();
    }
    auto combine = [&](iter::ScatterOp op) {
      ifInWindow(op.getKey(), [&](Value place) {
        writer.writeValue(entryOf(place), op.getValue(), workspace.getCombinerAttr());
      });
    };
    team.fill(workspace, {combine, isOrdered});
    return counts.total;
  }

  Array arrayAt(Value word) {
    return Array::shared(emitter, emitter.getI32Type(), emitter.mul(word, sizeof(uint32_t)));
  }
  Value wordOf(Value key) { return emitter.div(key, emitter.constant(BitmapLayout::kWordBits)); }
  Value bitOf(Value key) {
    Value place = emitter.rem(key, emitter.constant(BitmapLayout::kWordBits));
    return arith::ShLIOp::create(emitter, emitter.constant(1), place);
  }
  Value countBits(Value word) { return math::CtPopOp::create(emitter, word); }

  Value entryOf(Value key) {
    Value word = words.loadInteger(wordOf(key));
    Value lower = emitter.both(word, emitter.add(bitOf(key), -1));
    return emitter.add(before.loadInteger(wordOf(key)), countBits(lower));
  }

  /// Carries a count through the lane's own words.
  Value forOwnWords(Value first, function_ref<Value(Value number, Value count)> body) {
    return emitter.forLoop(
        ownBegin, ownEnd, emitter.constant(1), first,
        [&](Value number, ValueRange now) { return Values{body(number, now[0])}; })[0];
  }

  Counts mark() {
    team.forEach(wordCount, [&](Value number) { words.storeInteger(zero, number); });
    auto markKey = [&](iter::ScatterOp op) {
      ifInWindow(op.getKey(), [&](Value place) {
        Value bit = bitOf(place);
        words.atomic(Atomic::Or, bit, wordOf(place));
      });
    };
    team.fill(workspace, {markKey});
    return sumOverLanes(forOwnWords(zero, [&](Value number, Value count) {
      return emitter.add(count, countBits(words.loadInteger(number)));
    }));
  }

  Counts sumOverLanes(Value own) {
    Counts counts{zero, own};
    for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
      Value narrow = emitter.fromI64(counts.total, emitter.getI32Type());
      Value other = emitter.toI64(
          iter::ShuffleOp::create(emitter, narrow.getType(), narrow, distance, /*butterfly=*/true));
      Value isFirst = emitter.equal(emitter.both(team.lane, emitter.constant(distance)), zero);
      counts.beforeOwn = emitter.add(counts.beforeOwn, emitter.select(isFirst, zero, other));
      counts.total = emitter.add(counts.total, other);
    }
    Value warp = emitter.div(team.lane, emitter.constant(kWarpLanes));
    emitter.onlyIf(emitter.equal(emitter.mul(warp, kWarpLanes), team.lane),
                   [&] { ofWarps.storeInteger(counts.total, warp); });
    team.wait();
    counts.total = zero;
    for (unsigned number = 0; number < team.size / kWarpLanes; ++number) {
      Value other = ofWarps.loadInteger(emitter.constant(number));
      Value isEarlier = emitter.less(emitter.constant(number), warp);
      counts.beforeOwn = emitter.add(counts.beforeOwn, emitter.select(isEarlier, other, zero));
      counts.total = emitter.add(counts.total, other);
    }
    return counts;
  }

  void writeKeys(const RowWriter &writer, Value first) {
    forOwnWords(first, [&](Value number, Value count) {
      before.storeInteger(count, number);
      return emitter.whileLoop(
          {count, words.loadInteger(number)},
          [&](ValueRange state) { return emitter.less(zero, state[1]); },
          [&](ValueRange state) {
            Value place = math::CountTrailingZerosOp::create(emitter, state[1]);
            place = emitter.add(emitter.mul(number, BitmapLayout::kWordBits), place);
            writer.writeCoordinate(state[0], emitter.add(firstKey, place));
            return Values{emitter.add(state[0], 1),
                          emitter.both(state[1], emitter.add(state[1], -1))};
          })[0];
    });
  }

  const Team &team;
  Emitter &emitter;
  iter::WorkspaceOp workspace;
  Value zero, windowKeys, wordCount;
  /// The first key of the current window.
  Value firstKey;
  /// `before` counts the keys that come before each word.
  Array ofWarps, words, before;
  Value ownBegin, ownEnd;
};

} // namespace

void emitTeamBitmap(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule,
                    Phase phase) {
  Bitmap bitmap(team, workspace);
  if (phase == Phase::Count || phase == Phase::CountMarked)
    bitmap.count();
  else
    bitmap.write(schedule.getCombine() != Combine::Atomic);
}

} // namespace sparsa
