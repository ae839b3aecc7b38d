#include "Format/LevelCode.h"

#include "Format/Encoding.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace sparsa {

static MemRefType bufferOf(Type element) {
  return MemRefType::get({ShapedType::kDynamic}, element);
}

std::unique_ptr<LevelCode> LevelCode::of(Value tensor, unsigned level) {
  Format format = formatOf(cast<RankedTensorType>(tensor.getType()));
  switch (format.levels[level].kind) {
  case LevelKind::Compressed:
    return makeCompressedLevel(tensor, format, level);
  case LevelKind::LooseCompressed:
    return makeLooseCompressedLevel(tensor, format, level);
  case LevelKind::Singleton:
    return makeSingletonLevel(tensor, format, level);
  case LevelKind::Structured:
    return makeStructuredLevel(tensor, format, level);
  case LevelKind::Dense:
  case LevelKind::Batch:
    break;
  }
  return makeDenseLevel(tensor, format, level);
}

bool canAppendTo(const Format &format) {
  // Singleton levels take a new position for every entry, which is right only if they come last.
  bool isBelowSingleton = false;
  for (const Level &level : format.levels) {
    if (level.kind == LevelKind::LooseCompressed || level.kind == LevelKind::Structured ||
        (isBelowSingleton && level.kind != LevelKind::Singleton))
      return false;
    isBelowSingleton = level.kind == LevelKind::Singleton;
  }
  return true;
}

bool hasSparseLevel(const Format &format) {
  return llvm::any_of(format.levels, [](const Level &level) { return level.hasCoordinates(); });
}

Value emitLevelSize(Emitter &emitter, Value tensor, unsigned level) {
  auto type = cast<RankedTensorType>(tensor.getType());
  Level described = formatOf(type).levels[level];
  if (described.part == LevelPart::Offset)
    return emitter.constant(described.blockSize);
  if (type.isDynamicDim(described.dimension))
    return iter::SizeOp::create(emitter, emitter.getI64Type(), tensor, level);
  return emitter.constant(
      llvm::divideCeilSigned(type.getDimSize(described.dimension), described.blockSize));
}

Value emitValues(Emitter &emitter, Value tensor) {
  Type element = cast<RankedTensorType>(tensor.getType()).getElementType();
  return iter::ValuesOp::create(emitter, bufferOf(element), tensor);
}

Value LevelCode::append(Emitter &, Insertion &, const AppendState &, Value) const {
  llvm_unreachable("the planner assembles only formats that canAppendTo accepts");
}

bool LevelCode::hasRuns() const {
  return level + 1 < format.levels.size() && format.levels[level + 1].kind == LevelKind::Singleton;
}

Value LevelCode::positionBuffer(Emitter &emitter) const {
  return iter::PositionsOp::create(emitter, bufferOf(emitter.getIntegerType(format.positionWidth)),
                                   tensor, level);
}

Value LevelCode::position(Emitter &emitter, Value index) const {
  return emitter.toI64(emitter.load(positionBuffer(emitter), index));
}

void LevelCode::storePosition(Emitter &emitter, Value index, Value position) const {
  Value narrow = emitter.fromI64(position, emitter.getIntegerType(format.positionWidth));
  emitter.store(narrow, positionBuffer(emitter), index);
}

std::pair<Value, Value> LevelCode::coordinateSlot(Emitter &emitter, Value position) const {
  CoordinateLayout layout = format.coordinateLayout(level);
  Value buffer = iter::CoordinatesOp::create(
      emitter, bufferOf(emitter.getIntegerType(format.coordinateWidth)), tensor, layout.owner);
  return {buffer, emitter.add(emitter.mul(position, layout.stride), layout.offset)};
}

Value LevelCode::coordinate(Emitter &emitter, Value position) const {
  auto [buffer, index] = coordinateSlot(emitter, position);
  return emitter.toI64(emitter.load(buffer, index));
}

void LevelCode::storeCoordinate(Emitter &emitter, Value position, Value coordinate) const {
  auto [buffer, index] = coordinateSlot(emitter, position);
  Value narrow = emitter.fromI64(coordinate, emitter.getIntegerType(format.coordinateWidth));
  emitter.store(narrow, buffer, index);
}

Value LevelCode::seek(Emitter &emitter, PositionRange range, Value target) const {
  return emitter.bisect(range.begin, range.end, [&](Value position) {
    return emitter.less(coordinate(emitter, position), target);
  });
}

void LevelCode::compareWithPrevious(Emitter &emitter, Insertion &insertion,
                                    const AppendState &state, Value coordinate) {
  Value previous = memref::LoadOp::create(emitter, state.previous, ValueRange());
  insertion.differs =
      emitter.either(insertion.differs, emitter.negate(emitter.equal(previous, coordinate)));
  memref::StoreOp::create(emitter, coordinate, state.previous, ValueRange());
}

} // namespace sparsa
