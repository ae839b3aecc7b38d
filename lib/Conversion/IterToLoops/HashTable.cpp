// Each part has a hash table with linear probing, at most half full, and a list of the keys in it.
// Its size follows from the work of the part, so a huge dimension costs no memory.
#include "Conversion/IterToLoops/Tables.h"

#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/Counters.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace sparsa {
namespace {

constexpr int64_t kFree = -1;

class HashTable : public Table {
public:
  HashTable(Emitter &emitter, Type element, unsigned row, Phase phase)
      : emitter(emitter), hasValues(phase == Phase::Main), base(loadCount(emitter, row)),
        listEnd(emitter, base) {
    Type i64 = emitter.getI64Type();
    Value end = loadCount(emitter, row, 1);
    mask = emitter.add(emitter.sub(end, base), -1);
    keys = emitter.provided(ParameterSource::WorkspaceKeys, i64);
    list = emitter.provided(ParameterSource::WorkspaceList, i64);
    values = emitter.provided(ParameterSource::WorkspaceValues, element);
    // Counting leaves the table empty for the phase that follows.
    if (phase == Phase::Count)
      emitter.forEach(base, end,
                      [&](Value slot) { emitter.store(emitter.constant(kFree), keys, slot); });
  }

  void drain(Block &visit) override {
    Value end = listEnd.read();
    // Keys of the last level alone are counted the same in any order.
    if (hasValues || !visit.getOps<arith::DivUIOp>().empty())
      sortList(end);
    emitter.forEach(base, end, [&](Value item) {
      Value key = emitter.load(list, item);
      Value slot = find(key);
      emitCopy(emitter, visit, {key, emitter.load(values, slot)});
      emitter.store(slot, list, item);
    });
    emitter.forEach(base, end, [&](Value item) {
      emitter.store(emitter.constant(kFree), keys, emitter.load(list, item));
    });
    listEnd.write(base);
  }

private:
  /// The slot that holds `key`, or else the free one that would.
  Value find(Value key) {
    Value found = emitter.whileLoop(
        emitFirstSlot(emitter, key, mask),
        [&](ValueRange slot) {
          Value held = emitter.load(keys, emitter.add(base, slot[0]));
          return emitter.negate(emitter.either(emitter.equal(held, key),
                                               emitter.equal(held, emitter.constant(kFree))));
        },
        [&](ValueRange slot) { return Values{emitter.both(emitter.add(slot[0], 1), mask)}; })[0];
    return emitter.add(base, found);
  }

  void scatter(iter::ScatterOp op, std::optional<Combiner> combiner) override {
    Value slot = find(op.getKey());
    emitter.branch(
        emitter.equal(emitter.load(keys, slot), op.getKey()), {},
        [&] {
          if (hasValues && combiner)
            emitter.store(
                emitAccumulate(emitter, *combiner, emitter.load(values, slot), op.getValue()),
                values, slot);
          return Values();
        },
        [&] {
          Value item = listEnd.read();
          listEnd.write(emitter.add(item, 1));
          emitter.store(op.getKey(), list, item);
          emitter.store(op.getKey(), keys, slot);
          if (hasValues)
            emitter.store(op.getValue(), values, slot);
          return Values();
        });
  }

  /// Shell's sort, which needs neither a stack nor more memory.
  void sortList(Value end) {
    Value one = emitter.constant(1);
    emitter.whileLoop(
        emitter.sub(end, base), [&](ValueRange gap) { return emitter.less(one, gap[0]); },
        [&](ValueRange last) {
          Value gap = emitter.either(emitter.div(last[0], emitter.constant(3)), one);
          emitter.forEach(emitter.add(base, gap), end, [&](Value item) { sink(item, gap); });
          return Values{gap};
        });
  }

  void sink(Value item, Value gap) {
    Value key = emitter.load(list, item);
    auto before = [&](Value at) { return emitter.load(list, emitter.sub(at, gap)); };
    Value place = emitter.whileLoop(
        item,
        [&](ValueRange at) {
          return emitter.choose(
              emitter.negate(emitter.less(at[0], emitter.add(base, gap))),
              [&] { return emitter.less(key, before(at[0])); }, emitter.boolean(false));
        },
        [&](ValueRange at) {
          emitter.store(before(at[0]), list, at[0]);
          return Values{emitter.sub(at[0], gap)};
        })[0];
    emitter.store(key, list, place);
  }

  Emitter &emitter;
  bool hasValues;
  Value keys, list, values;
  /// The part's first slot, and its number of slots less one.
  Value base, mask;
  Counter listEnd;
};

} // namespace

// The top bits of the key times 2^64 over the golden ratio. Neighbouring keys, which matrices are
// full of, must not get neighbouring slots: two such runs would probe through each other.
Value emitFirstSlot(Emitter &emitter, Value key, Value mask) {
  constexpr auto kScatter = static_cast<int64_t>(0x9E3779B97F4A7C15);
  return emitter.shiftRight(emitter.mul(key, kScatter),
                            math::CountLeadingZerosOp::create(emitter, mask));
}

Value emitHashTableSize(Emitter &emitter, Value keys) {
  Value lastSlot = emitter.add(emitter.mul(emitter.max(keys, emitter.constant(1)), 2), -1);
  Value mask = emitter.shiftRight(emitter.constant(-1),
                                  math::CountLeadingZerosOp::create(emitter, lastSlot));
  return emitter.add(mask, 1);
}

std::unique_ptr<Table> makeHashTable(Emitter &emitter, Type element, unsigned row, Phase phase) {
  return std::make_unique<HashTable>(emitter, element, row, phase);
}

} // namespace sparsa
