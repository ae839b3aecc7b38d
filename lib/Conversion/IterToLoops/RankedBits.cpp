#include "Conversion/IterToLoops/RankedBits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace sparsa {

RankedBits::RankedBits(const Team &team, Value first, Value capacity)
    : team(team), emitter(team.emitter), ofWarps(arrayAt(first)),
      words(arrayAt(emitter.add(first, BitmapLayout::kMostWarps))),
      before(
          arrayAt(emitter.add(emitter.add(first, wordOf(capacity)), BitmapLayout::kMostWarps + 1))),
      last(emitter.add(emitter.add(first, emitter.mul(wordOf(capacity), 2)),
                       BitmapLayout::kMostWarps + 2)) {}

Array RankedBits::arrayAt(Value word) const {
  return Array::shared(emitter, emitter.getI32Type(), emitter.mul(word, sizeof(uint32_t)));
}

Value RankedBits::wordOf(Value place) const {
  return emitter.div(place, emitter.constant(BitmapLayout::kWordBits));
}

Value RankedBits::bitOf(Value place) const {
  Value inWord = emitter.rem(place, emitter.constant(BitmapLayout::kWordBits));
  return arith::ShLIOp::create(emitter, emitter.constant(1), inWord);
}

/// Carries a count through the lane's own words.
Value RankedBits::forOwnWords(Value first, function_ref<Value(Value, Value)> body) const {
  return emitter.forLoop(ownBegin, ownEnd, emitter.constant(1), first,
                         [&](Value word, ValueRange now) { return Values{body(word, now[0])}; })[0];
}

Value RankedBits::fill(Value size, function_ref<void()> markAll) {
  Value zero = emitter.constant(0);
  Value wordCount = emitter.add(wordOf(size), 1);
  // An odd stride keeps neighbouring lanes in different banks.
  Value share = emitter.either(emitter.add(emitter.div(wordCount, emitter.constant(team.size)), 1),
                               emitter.constant(1));
  ownBegin = emitter.mul(team.lane, share);
  ownEnd = emitter.min(emitter.add(ownBegin, share), wordCount);
  team.forEach(wordCount, [&](Value word) { words.storeInteger(zero, word); });
  markAll();
  return sumOverLanes(forOwnWords(zero, [&](Value word, Value count) {
    return emitter.add(count, math::CtPopOp::create(emitter, words.loadInteger(word)));
  }));
}

void RankedBits::mark(Value place) const {
  Value bit = bitOf(place);
  words.atomic(Atomic::Or, bit, wordOf(place));
}

Value RankedBits::sumOverLanes(Value own) {
  Value zero = emitter.constant(0);
  Value total = own;
  beforeOwn = zero;
  for (unsigned distance = 1; distance < kWarpLanes; distance *= 2) {
    Value narrow = emitter.fromI64(total, emitter.getI32Type());
    Value other = emitter.toI64(
        iter::ShuffleOp::create(emitter, narrow.getType(), narrow, distance, /*butterfly=*/true));
    Value isFirst = emitter.equal(emitter.both(team.lane, emitter.constant(distance)), zero);
    beforeOwn = emitter.add(beforeOwn, emitter.select(isFirst, zero, other));
    total = emitter.add(total, other);
  }
  Value warp = emitter.div(team.lane, emitter.constant(kWarpLanes));
  emitter.onlyIf(emitter.equal(emitter.mul(warp, kWarpLanes), team.lane),
                 [&] { ofWarps.storeInteger(total, warp); });
  team.wait();
  total = zero;
  for (unsigned number = 0; number < team.size / kWarpLanes; ++number) {
    Value other = ofWarps.loadInteger(emitter.constant(number));
    Value isEarlier = emitter.less(emitter.constant(number), warp);
    beforeOwn = emitter.add(beforeOwn, emitter.select(isEarlier, other, zero));
    total = emitter.add(total, other);
  }
  return total;
}

void RankedBits::number(Value first, function_ref<void(Value, Value)> each) const {
  forOwnWords(emitter.add(first, beforeOwn), [&](Value word, Value count) {
    before.storeInteger(count, word);
    Value bits = words.loadInteger(word);
    if (!each)
      return emitter.add(count, math::CtPopOp::create(emitter, bits));
    return emitter.whileLoop(
        {count, bits},
        [&](ValueRange state) { return emitter.less(emitter.constant(0), state[1]); },
        [&](ValueRange state) {
          Value inWord = math::CountTrailingZerosOp::create(emitter, state[1]);
          each(state[0], emitter.add(emitter.mul(word, BitmapLayout::kWordBits), inWord));
          return Values{emitter.add(state[0], 1),
                        emitter.both(state[1], emitter.add(state[1], -1))};
        })[0];
  });
}

Value RankedBits::numberOf(Value place) const {
  Value bits = words.loadInteger(wordOf(place));
  Value lower = emitter.both(bits, emitter.add(bitOf(place), -1));
  Value earlier = before.loadInteger(wordOf(place));
  return emitter.add(earlier, math::CtPopOp::create(emitter, lower));
}

} // namespace sparsa
