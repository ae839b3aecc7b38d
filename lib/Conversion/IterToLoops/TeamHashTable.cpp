// Lanes hold a row in a hash table in shared memory. `Phase::Bound` counts the keys there, and for
// a row that overflows it asks for slots by the row's work. A block then takes that row, and keeps
// those slots in global memory if they outgrow its shared memory too.
#include "Conversion/IterToLoops/Team.h"

#include "Conversion/IterToLoops/Accumulate.h"
#include "Conversion/IterToLoops/Counters.h"
#include "Conversion/IterToLoops/RowWriter.h"
#include "Conversion/IterToLoops/Tables.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace sparsa {
namespace {

/// So few keys find their places sooner by comparing each with all than by a sort.
constexpr int64_t kMostRankedKeys = 128;

/// Of one sub-warp's shared memory: its count of keys, its values, its keys and their list.
struct SharedTable {
  static constexpr unsigned kSlotsPerLane = 16;
  /// Every GPU grants a block so much without being asked.
  static constexpr unsigned kBlockBytes = 48 << 10;
  /// Keeps the widest values aligned.
  static constexpr unsigned kValuesAt = 16;

  SharedTable(ScheduleAttr schedule, Type element)
      : slots(kSlotsPerLane * schedule.getLanes()), valueBytes(byteSizeOf(element)) {
    while (bytes() * schedule.getBlock() > kBlockBytes * schedule.getLanes())
      slots /= 2;
  }
  unsigned keysAt() const { return llvm::alignTo(kValuesAt + slots * valueBytes, 4); }
  unsigned listAt() const { return keysAt() + slots * sizeof(uint32_t); }
  unsigned bytes() const {
    return llvm::alignTo(listAt() + slots / 2 * sizeof(uint32_t), kValuesAt);
  }

  unsigned slots;
  unsigned valueBytes;
};

/// Slots hold their key plus one, or zero. At most half of them are used.
struct Slots {
  Value count;
  Array keys, list, values;
};

class TeamHashTable {
public:
  TeamHashTable(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule)
      : team(team), emitter(team.emitter), workspace(workspace),
        element(workspace.getDrain().getArgument(1).getType()), layout(schedule, element),
        zero(emitter.constant(0)), one(emitter.constant(1)),
        firstByte(emitter.mul(emitter.rem(emitter.provided(ParameterSource::Part),
                                          emitter.constant(schedule.getBlock() / team.size)),
                              layout.bytes())),
        keyCount(sharedArray(emitter.getI32Type(), 0)) {}

  void emit(Phase phase) {
    if (phase == Phase::Bound)
      return countOrSpill();
    Value base = loadCount(emitter, kSpillRow);
    Value size = emitter.sub(loadCount(emitter, kSpillRow, 1), base);
    Value sharedSlots = emitter.constant(layout.slots);
    if (phase == Phase::Main)
      return emitter.onlyIf(emitter.equal(size, zero), [&] { write(inSharedMemory(sharedSlots)); });
    auto run = [&](const Slots &slots) {
      phase == Phase::WriteHashed ? write(slots) : count(slots);
      return Values();
    };
    base = emitter.sub(base, emitter.provided(ParameterSource::FirstSlot));
    emitter.branch(
        emitter.either(areKeysWide(), emitter.less(sharedSlots, size)), {},
        [&] { return run(inGlobalMemory(base, size)); }, [&] { return run(inSharedMemory(size)); });
  }

private:
  Array sharedArray(Type type, unsigned at) {
    return Array::shared(emitter, type, emitter.add(firstByte, at));
  }

  Slots inSharedMemory(Value size) {
    Type i32 = emitter.getI32Type();
    return {size, sharedArray(i32, layout.keysAt()), sharedArray(i32, layout.listAt()),
            sharedArray(element, SharedTable::kValuesAt)};
  }

  Slots inGlobalMemory(Value base, Value size) {
    Type i64 = emitter.getI64Type();
    return {size,
            {emitter, emitter.provided(ParameterSource::WorkspaceKeys, i64), base},
            {emitter, emitter.provided(ParameterSource::WorkspaceList, i64), base},
            {emitter, emitter.provided(ParameterSource::WorkspaceValues, element), base}};
  }

  void clear(const Slots &slots) {
    team.once([&] { keyCount.storeInteger(zero, zero); });
    team.forEach(slots.count, [&](Value slot) { slots.keys.storeInteger(zero, slot); });
  }

  /// The first slot on the way of `key` where `look` finds it or nothing, and what it found.
  Values probe(const Slots &slots, Value key, function_ref<Value(Value)> look) {
    Value mask = emitter.add(slots.count, -1);
    Value first = emitFirstSlot(emitter, key, mask);
    Value wanted = emitter.add(key, 1);
    return emitter.whileLoop(
        {first, look(first)},
        [&](ValueRange at) {
          return emitter.negate(
              emitter.either(emitter.equal(at[1], wanted), emitter.equal(at[1], zero)));
        },
        [&](ValueRange at) {
          Value next = emitter.both(emitter.add(at[0], 1), mask);
          return Values{next, look(next)};
        });
  }

  /// `ifNew` is told the slot and how many keys came before, and `ifKnown` the slot.
  void insert(const Slots &slots, Value key, function_ref<void(Value, Value)> ifNew,
              function_ref<void(Value)> ifKnown = {}) {
    Values found = probe(slots, key, [&](Value slot) {
      return slots.keys.atomic(Atomic::Claim, emitter.add(key, 1), slot);
    });
    emitter.branch(
        emitter.equal(found[1], zero), {},
        [&] {
          ifNew(found[0], keyCount.atomic(Atomic::Add, one, zero));
          return Values();
        },
        [&] {
          if (ifKnown)
            ifKnown(found[0]);
          return Values();
        });
  }

  void count(const Slots &slots) {
    clear(slots);
    auto countKey = [&](iter::ScatterOp op) { insert(slots, op.getKey(), [](Value, Value) {}); };
    team.fill(workspace, {countKey});
    team.once([&] { RowWriter::count(emitter, keyCount.loadInteger(zero)); });
  }

  /// Shared memory has 32 bits for a key.
  Value areKeysWide() { return emitter.less(emitter.constant(UINT32_MAX), workspace.getSize()); }

  void countOrSpill() {
    Slots slots = inSharedMemory(emitter.constant(layout.slots));
    clear(slots);
    Value most = emitter.constant(layout.slots / 2);
    // Each lane adds at most one key too many, so the table never fills.
    Counter hasStopped(emitter, emitter.toI64(areKeysWide()));
    Counter work(emitter, zero);
    auto goesOn = [&] { return emitter.equal(hasStopped.read(), zero); };
    auto countKey = [&](iter::ScatterOp op) {
      emitter.onlyIf(goesOn(), [&] {
        insert(slots, op.getKey(), [&](Value, Value earlier) {
          hasStopped.write(emitter.toI64(emitter.negate(emitter.less(earlier, most))));
        });
      });
    };
    auto admit = [&](Value length) {
      work.write(
          emitter.min(emitter.add(work.read(), emitter.max(length, zero)), workspace.getSize()));
      return goesOn();
    };
    team.fill(workspace, {.scatter = countKey, .admit = admit});
    team.once([&] {
      Value count = keyCount.loadInteger(zero);
      Value spills = emitter.either(areKeysWide(), emitter.less(most, count));
      RowWriter::count(emitter, count);
      Value size = emitter.min(
          emitter.max(emitHashTableSize(emitter, work.read()), emitter.constant(kSpillSlots)),
          emitter.provided(ParameterSource::MostSlots));
      storeCount(emitter, kSpillRow,
                 emitter.select(emitter.both(spills, emitter.less(zero, work.read())), size, zero));
    });
  }

  void write(const Slots &slots) {
    clear(slots);
    auto combine = [&](iter::ScatterOp op) {
      insert(
          slots, op.getKey(),
          [&](Value slot, Value earlier) {
            slots.list.storeInteger(op.getKey(), earlier);
            slots.values.store(op.getValue(), slot);
          },
          [&](Value slot) {
            if (std::optional<Combiner> combiner = workspace.getCombiner())
              slots.values.store(
                  emitAccumulate(emitter, *combiner, slots.values.load(slot), op.getValue()), slot);
          });
    };
    team.fill(workspace, {.scatter = combine, .isOrdered = true});
    Value count = keyCount.loadInteger(zero);
    Value isFew = emitter.less(count, emitter.constant(kMostRankedKeys + 1));
    sort(slots.list, emitter.select(isFew, zero, count));
    RowWriter writer(emitter, workspace->getParentOfType<iter::NestOp>());
    team.forEach(count, [&](Value listed) {
      Value key = slots.list.loadInteger(listed);
      Value entry =
          emitter.choose(isFew, [&] { return countSmaller(slots.list, count, key); }, listed);
      Value slot = probe(slots, key, [&](Value at) { return slots.keys.loadInteger(at); })[0];
      writer.writeCoordinate(entry, key);
      writer.writeValue(entry, slots.values.load(slot));
    });
    team.once([&] { writer.endRow(rowOf(workspace), count); });
  }

  Value countSmaller(const Array &list, Value count, Value key) {
    Type i32 = emitter.getI32Type();
    return emitter.toI64(
        emitter.forLoop(zero, count, one, emitter.zero(i32), [&](Value other, ValueRange now) {
          Value isSmaller = emitter.toI64(emitter.less(list.loadInteger(other), key));
          return Values{emitter.add(now[0], emitter.fromI64(isSmaller, i32))};
        })[0]);
  }

  /// Batcher's bitonic sort, in the form where every exchange puts the smaller key first. Keys past
  /// the end would never move then, so any count will do.
  void sort(const Array &list, Value count) {
    Value pairs = emitter.div(emitHashTableSize(emitter, count), emitter.constant(4));
    emitter.whileLoop(
        {one, one}, [&](ValueRange step) { return emitter.less(step[0], count); },
        [&](ValueRange step) {
          Value run = step[0];
          Value distance = step[1];
          Value flip = emitter.select(emitter.equal(distance, run),
                                      emitter.add(emitter.mul(run, 2), -1), distance);
          team.forEach(pairs, [&](Value pair) {
            Value low =
                emitter.sub(emitter.mul(pair, 2), emitter.both(pair, emitter.add(distance, -1)));
            Value high = arith::XOrIOp::create(emitter, low, flip);
            emitter.onlyIf(emitter.less(high, count), [&] { order(list, low, high); });
          });
          Value endsMerge = emitter.equal(distance, one);
          Value longer = emitter.mul(run, 2);
          return Values{emitter.select(endsMerge, longer, run),
                        emitter.select(endsMerge, longer, emitter.shiftRight(distance, one))};
        });
  }

  void order(const Array &list, Value low, Value high) {
    Value first = list.loadInteger(low);
    Value second = list.loadInteger(high);
    list.storeInteger(emitter.min(first, second), low);
    list.storeInteger(emitter.max(first, second), high);
  }

  const Team &team;
  Emitter &emitter;
  iter::WorkspaceOp workspace;
  Type element;
  SharedTable layout;
  Value zero, one, firstByte;
  Array keyCount;
};

} // namespace

unsigned sharedBytesOfHashTables(ScheduleAttr schedule, Type element) {
  return SharedTable(schedule, element).bytes() * (schedule.getBlock() / schedule.getLanes());
}

void emitTeamHashTable(const Team &team, iter::WorkspaceOp workspace, ScheduleAttr schedule,
                       Phase phase) {
  TeamHashTable(team, workspace, schedule).emit(phase);
}

} // namespace sparsa
