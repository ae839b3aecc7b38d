// An entry is a kernel in a module of its own, so that the driver compiles only those that run. Its
// parameters take eight bytes each. Consecutive threads are the lanes of one part.
#include "Target/Target.h"

#include "Target/CUDA/Ptx.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace sparsa {
namespace {

constexpr unsigned kGlobalMemory = 1;
constexpr unsigned kSharedMemory = 3;
constexpr unsigned kVectorBytes = 16;

unsigned alignmentOf(Type type) { return std::min(byteSizeOf(type), kVectorBytes); }

/// A load under a predicate. LLVM would branch around it instead, and so keep the loads of a batch
/// from being in flight together.
Value loadIf(Emitter &emitter, Type type, Value address, Value mask, Use use) {
  unsigned bytes = byteSizeOf(type);
  unsigned words = llvm::divideCeil(bytes, 4);
  Type word = emitter.getIntegerType(bytes < 4 ? 16 : 32);
  std::string clear;
  std::string constraints;
  SmallVector<std::string> registers;
  for (unsigned number = 0; number < words; ++number) {
    registers.push_back("$" + std::to_string(number));
    clear += llvm::formatv("mov.b{0} ${1}, 0; ", word.getIntOrFloatBitWidth(), number);
    constraints += bytes < 4 ? "=&h," : "=&r,";
  }
  std::string load = use == Use::Streamed   ? "ld.global.cs.nc"
                     : use == Use::ReadOnly ? "ld.global.nc"
                                            : "ld.global";
  load += words > 1 ? llvm::formatv(".v{0}.b32 {{{1}}", words, llvm::join(registers, ", ")).str()
                    : llvm::formatv(".b{0} $0", 8 * bytes).str();
  Type resultType = words > 1 ? LLVM::LLVMStructType::getLiteral(emitter.getContext(),
                                                                 SmallVector<Type>(words, word))
                              : word;
  auto op = LLVM::InlineAsmOp::create(
      emitter, TypeRange(resultType), ValueRange{address, mask},
      llvm::formatv("{0}@${1} {2}, [${3}];", clear, words + 1, load, words).str(),
      constraints + "l,b", /*has_side_effects=*/use == Use::Written,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  Value bits = op.getRes();
  if (bytes == 1)
    bits = arith::TruncIOp::create(emitter, emitter.getI8Type(), bits);
  if (words > 1) {
    bits = LLVM::PoisonOp::create(emitter, VectorType::get(words, word));
    for (unsigned number = 0; number < words; ++number)
      bits = LLVM::InsertElementOp::create(
          emitter, bits, LLVM::ExtractValueOp::create(emitter, op.getRes(), int64_t{number}),
          emitter.constant(number));
  }
  return emitter.createOrFold<LLVM::BitcastOp>(type, bits);
}

class CudaEntry : public EntryCode, TeamCode {
public:
  CudaEntry(Emitter &emitter, StringRef name, ScheduleAttr schedule)
      : prologue(emitter), schedule(schedule), ptxSymbol(name.str() + "_ptx") {
    auto module = gpu::GPUModuleOp::create(emitter, name.str() + "_module");
    module->setAttr(kPtxAttribute, emitter.getStringAttr(ptxSymbol));
    // Its value follows once the module is compiled.
    LLVM::GlobalOp::create(emitter, LLVM::LLVMArrayType::get(emitter.getI8Type(), 0),
                           /*isConstant=*/true, LLVM::Linkage::External, ptxSymbol, Attribute());
    prologue.setInsertionPointToStart(module.getBody());
    function = gpu::GPUFuncOp::create(prologue, name, prologue.getFunctionType({}, {}));
    function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), prologue.getUnitAttr());
    function.setKnownBlockSize({{static_cast<int32_t>(schedule.getBlock()), 1, 1}});
    // Left to itself, ptxas saves registers by waiting for some loads before it makes the next.
    // That suits only whole rows that have no dense width.
    if (schedule.getTiles() &&
        (schedule.getCut() != Cut::Coordinate || schedule.allTiles().size() > 1))
      function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(), prologue.getI32IntegerAttr(1));
    prologue.setInsertionPointToStart(&function.front());
    prologue.setInsertionPoint(gpu::ReturnOp::create(prologue));
    auto guard = scf::IfOp::create(prologue, locateThread());
    loops = guard.thenBlock();
    prologue.setInsertionPoint(guard);
  }

  Block &body() override { return *loops; }
  Value pointer(Emitter &emitter, Value word) override {
    return LLVM::IntToPtrOp::create(
        emitter, LLVM::LLVMPointerType::get(emitter.getContext(), kGlobalMemory), word);
  }
  TeamCode *team() override { return this; }
  std::string symbol() override { return ptxSymbol; }

  Value word(Parameter parameter) override {
    switch (parameter.source) {
    case ParameterSource::Part:
      return part;
    case ParameterSource::Lane:
      return lane;
    case ParameterSource::LaneCount:
      return lanes;
    case ParameterSource::Thread:
      return inBlock;
    case ParameterSource::PartBegin:
      return prologue.mul(part, argument({ParameterSource::Grain}));
    case ParameterSource::PartEnd:
      return prologue.min(prologue.mul(prologue.add(part, 1), argument({ParameterSource::Grain})),
                          argument({ParameterSource::ItemCount}));
    default:
      return argument(parameter);
    }
  }

  Value load(Emitter &emitter, Type type, Value address, Value mask, Use use) override {
    // Fewer lanes share their cache lines with other parts, so those should not be evicted early.
    if (use == Use::Streamed && schedule.getLanes() != kWarpLanes)
      use = Use::ReadOnly;
    if (mask && byteSizeOf(type) <= kVectorBytes)
      return loadIf(emitter, type, address, mask, use);
    auto plain = [&]() -> Value {
      return LLVM::LoadOp::create(emitter, type, address, alignmentOf(type), /*isVolatile=*/false,
                                  /*isNonTemporal=*/false, /*isInvariant=*/use != Use::Written);
    };
    return mask ? emitter.choose(mask, plain, emitter.zero(type)) : plain();
  }

  void store(Emitter &emitter, Value value, Value address, Value mask) override {
    emitter.onlyIf(mask, [&] {
      LLVM::StoreOp::create(emitter, value, address, alignmentOf(value.getType()));
    });
  }

  void atomicAdd(Emitter &emitter, Value value, Value address) override {
    auto add = isa<FloatType>(value.getType()) ? LLVM::AtomicBinOp::fadd : LLVM::AtomicBinOp::add;
    LLVM::AtomicRMWOp::create(emitter, add, address, value, LLVM::AtomicOrdering::monotonic,
                              /*syncscope=*/"device");
  }

  /// LLVM has this instruction only from sm_90 on.
  void prefetch(Emitter &emitter, Value address) override {
    LLVM::InlineAsmOp::create(emitter, TypeRange(), address, "prefetch.global.L2 [$0];", "l",
                              /*has_side_effects=*/true, /*is_align_stack=*/false,
                              LLVM::TailCallKind::None, LLVM::AsmDialectAttr(), ArrayAttr());
  }

  Value shuffle(Emitter &emitter, Value value, unsigned from, bool butterfly) override {
    auto i32 = [&](unsigned number) -> Value {
      return arith::ConstantIntOp::create(emitter, number, 32);
    };
    unsigned width = butterfly ? kWarpLanes : schedule.getLanes();
    return NVVM::ShflOp::create(emitter, value.getType(), members, value, i32(from),
                                i32((kWarpLanes - width) << 8 | (kWarpLanes - 1)),
                                butterfly ? NVVM::ShflKind::bfly : NVVM::ShflKind::idx,
                                mlir::UnitAttr());
  }

  Value sharedMemory(Emitter &emitter) override {
    if (!shared) {
      // An array of no size stands for as much as the launch asks for.
      OpBuilder globals(function);
      shared = LLVM::GlobalOp::create(globals, function.getLoc(),
                                      LLVM::LLVMArrayType::get(globals.getI8Type(), 0),
                                      /*isConstant=*/false, LLVM::Linkage::External, "shared",
                                      Attribute(), kVectorBytes, kSharedMemory);
    }
    return LLVM::AddressOfOp::create(emitter, shared);
  }

  Value atomic(Emitter &emitter, Atomic kind, Value value, Value address) override {
    constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
    if (kind != Atomic::Claim)
      return LLVM::AtomicRMWOp::create(
          emitter, kind == Atomic::Add ? LLVM::AtomicBinOp::add : LLVM::AtomicBinOp::_or, address,
          value, kRelaxed, /*syncscope=*/"block");
    Value outcome = LLVM::AtomicCmpXchgOp::create(emitter, address, emitter.zero(value.getType()),
                                                  value, kRelaxed, kRelaxed, /*syncscope=*/"block");
    return LLVM::ExtractValueOp::create(emitter, outcome, int64_t{0});
  }

  void barrier(Emitter &emitter) override {
    if (schedule.getLanes() > kWarpLanes)
      gpu::BarrierOp::create(emitter);
    else
      NVVM::SyncWarpOp::create(emitter, members);
  }

private:
  Value argument(Parameter parameter) {
    size_t number = llvm::find(parameters, parameter) - parameters.begin();
    if (number == parameters.size()) {
      parameters.push_back(parameter);
      function.front().addArgument(prologue.getI64Type(), prologue.getLoc());
      function.setFunctionType(prologue.getFunctionType(function.front().getArgumentTypes(), {}));
    }
    return function.getArgument(number);
  }

  /// Blocks of one bin follow each other.
  struct Bin {
    Value laneBits, offset, end;
  };
  Bin binOf(Value block) {
    Emitter &e = prologue;
    unsigned mostBits = llvm::Log2_32(schedule.getLanes());
    if (!schedule.hasBins())
      return {e.constant(mostBits), e.constant(0), argument({ParameterSource::PartCount})};
    Bin found;
    for (unsigned number = 0; number <= mostBits; ++number) {
      auto of = [&](ParameterSource source) { return argument({source, kNoTensor, number}); };
      Bin bin{e.constant(mostBits - number), of(ParameterSource::BinOffset),
              of(ParameterSource::BinEnd)};
      if (number != 0) {
        Value isEarlier = e.less(e.fromI64(block, e.getI32Type()),
                                 e.fromI64(of(ParameterSource::BinBlock), e.getI32Type()));
        bin = {e.select(isEarlier, found.laneBits, bin.laneBits),
               e.select(isEarlier, found.offset, bin.offset),
               e.select(isEarlier, found.end, bin.end)};
      }
      found = bin;
    }
    return found;
  }

  /// Returns whether the thread has a part.
  Value locateThread() {
    Emitter &e = prologue;
    inBlock = e.toI64(gpu::ThreadIdOp::create(e, gpu::Dimension::x));
    Value block = e.toI64(gpu::BlockIdOp::create(e, gpu::Dimension::x));
    Bin bin = binOf(block);
    lanes = e.createOrFold<arith::ShLIOp>(e.constant(1), bin.laneBits);
    part = e.add(e.shiftRight(e.add(e.mul(block, schedule.getBlock()), inBlock), bin.laneBits),
                 bin.offset);
    lane = e.both(inBlock, e.add(lanes, -1));
    Value inWarp = e.constant(std::min(schedule.getLanes(), kWarpLanes));
    Value first = e.both(inBlock, e.sub(e.constant(kWarpLanes), inWarp));
    Value ones = e.add(e.createOrFold<arith::ShLIOp>(e.constant(1), inWarp), -1);
    members = e.fromI64(e.createOrFold<arith::ShLIOp>(ones, first), e.getI32Type());
    return e.less(part, bin.end);
  }

  Emitter prologue;
  ScheduleAttr schedule;
  std::string ptxSymbol;
  gpu::GPUFuncOp function;
  LLVM::GlobalOp shared;
  Block *loops = nullptr;
  Value part, lane, lanes, inBlock;
  /// A bit for each lane of the warp that shuffles with this one.
  Value members;
};

class CudaTarget : public Target {
public:
  TargetDescription describe() const override {
    return {
        .hasSubwarps = true, .vectorBytes = kVectorBytes, .accumulators = 4, .alignsVectors = true};
  }
  Device device() const override { return Device::Cuda; }
  std::unique_ptr<EntryCode> beginEntry(Emitter &emitter, StringRef name,
                                        ScheduleAttr schedule) const override {
    return std::make_unique<CudaEntry>(emitter, name, schedule);
  }
};

} // namespace

std::unique_ptr<Target> makeCudaTarget(TargetAttr) { return std::make_unique<CudaTarget>(); }

void insertCudaDialects(DialectRegistry &registry) {
  registry.insert<gpu::GPUDialect, LLVM::LLVMDialect, math::MathDialect, NVVM::NVVMDialect>();
}

} // namespace sparsa
