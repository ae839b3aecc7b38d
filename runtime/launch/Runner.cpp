#include "launch/Runner.h"

#include "core/Preparation.h"
#include "core/Sizes.h"
#include "launch/Rows.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <cstring>

namespace sparsa::launch {

using CpuEntry = void (*)(const uint64_t *parameters, int64_t part, int64_t begin, int64_t end);

/// The widest access of a GPU kernel.
constexpr uintptr_t kGpuAlignment = 16;
/// Room for the spilled tables of about as many rows as a GPU runs at once.
constexpr int64_t kLeastRoundSlots = int64_t{1} << 23;

static uint64_t bitsOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

static size_t countEntries(const KernelSpec &spec) {
  size_t count = 0;
  for (const VariantSpec &variant : spec.variants)
    for (const EntrySpec &entry : variant.entries)
      count = std::max<size_t>(count, entry.slot + 1);
  return count;
}

LoadedKernel::LoadedKernel(const SparsaKernel &kernel)
    : spec(KernelSpec::parse(kernel.spec)), resultFormat(Format::parse(spec.resultFormat)),
      entries(kernel.entries), gpuEntries(countEntries(spec)) {}

LoadedKernel::~LoadedKernel() {
  for (size_t slot = 0; slot < gpuEntries.size(); ++slot)
    if (gpuEntries[slot].function.handle)
      cuda::unload(static_cast<const char *>(entries[slot]));
}

const cuda::Function &LoadedKernel::function(const EntrySpec &entry) {
  GpuEntry &known = gpuEntries[entry.slot];
  std::call_once(known.once, [&] {
    known.function = cuda::loadFunction(static_cast<const char *>(code(entry)), entry.name);
  });
  return known.function;
}

Runner::Runner(LoadedKernel &kernel, const Call &call, const VariantSpec &variant)
    : kernel(kernel), call(call), variant(variant), device(call.spec.device),
      parts(partition(call, variant)) {
  if (Preparation *record = recordedPreparation()) {
    record->variants.emplace(call.spec.number, &variant - call.spec.variants.data());
    recordChoice(call.spec.name + ": " + variant.description + "; " + std::to_string(parts.parts) +
                 (parts.parts == 1 ? " part" : " parts") + (parts.slices ? ", sliced" : ""));
  }
  if (variant.flat)
    layouts.emplace_back(ParameterSource::Parents,
                         parentsOf(call.tensors[variant.guide].pattern()));
  if (const Slices *slices = parts.slices.get())
    layouts = {{ParameterSource::SliceBounds, slices->bounds},
               {ParameterSource::SliceRows, slices->rows},
               {ParameterSource::SliceCoordinates, slices->coordinates},
               {ParameterSource::SliceValues, slicedValues(call.tensors[variant.guide], *slices)}};
}

void Runner::provide(ParameterSource source, BufferPtr buffer) {
  scratch.emplace_back(source, std::move(buffer));
}

const void *Runner::read(const Buffer &buffer) {
  if (!buffer.isBorrowed() && !buffer.isExposed())
    return buffer.read(device);
  for (auto [known, data] : borrowed)
    if (known == &buffer)
      return data;
  const void *data = buffer.read(device);
  if (device == Device::Cuda && bitsOf(data) % kGpuAlignment != 0)
    data = alignedCopies.emplace_back(buffer.clone(device))->read(device);
  borrowed.emplace_back(&buffer, data);
  return data;
}

uint64_t Runner::resolveTensor(Parameter parameter) {
  const Tensor *operand =
      parameter.tensor == kResultTensor ? nullptr : &call.tensors[parameter.tensor];
  auto address = [&](Buffer &buffer) {
    return bitsOf(operand ? read(buffer) : buffer.update(device));
  };
  if (parameter.source == ParameterSource::Values)
    return address(operand ? *operand->values() : *resultValues);
  if (parameter.source == ParameterSource::LevelSize)
    return (operand ? operand->pattern().levelSizes() : resultLevelSizes)[parameter.number];
  const LevelStorage &level =
      operand ? operand->pattern().level(parameter.number) : resultLevels[parameter.number];
  if (parameter.source == ParameterSource::LevelCount)
    return level.count;
  return address(parameter.source == ParameterSource::Positions ? *level.positions
                                                                : *level.coordinates);
}

uint64_t Runner::resolve(Parameter parameter, const Partition &over, const BufferPtr &segments) {
  if (parameter.tensor != kNoTensor)
    return resolveTensor(parameter);
  switch (parameter.source) {
  case ParameterSource::Scalar:
    return call.scalars[parameter.number];
  case ParameterSource::PartCount:
    return over.parts;
  case ParameterSource::ItemCount:
    return over.items;
  case ParameterSource::Grain:
    return over.grain;
  case ParameterSource::FirstSlot:
    return firstSlot;
  case ParameterSource::WindowKeys:
    return windowKeys(call, variant);
  case ParameterSource::MostSlots:
    return marksSpilledRows() ? kSpillSlots : INT64_MAX;
  case ParameterSource::Segments:
    return bitsOf(segments->read(device));
  case ParameterSource::BinBlock:
    return over.bins->each[parameter.number].firstBlock;
  case ParameterSource::BinOffset:
    return over.bins->each[parameter.number].offset;
  case ParameterSource::BinEnd:
    return over.bins->each[parameter.number].end;
  case ParameterSource::Scattered:
    return scatters(call);
  case ParameterSource::Interleaved:
    return interleaves(call);
  default:
    constexpr auto kSource = &Provided::value_type::first;
    if (auto layout = std::ranges::find(layouts, parameter.source, kSource);
        layout != layouts.end())
      return bitsOf(layout->second->read(device));
    // Each part brings its own direct workspace.
    auto first = std::ranges::find(scratch, parameter.source, kSource);
    return first == scratch.end() ? 0 : bitsOf(first[parameter.number].second->update(device));
  }
}

std::vector<uint64_t> Runner::resolveAll(const EntrySpec &entry, const Partition &over,
                                         const BufferPtr &segments) {
  std::vector<uint64_t> parameters;
  parameters.reserve(entry.parameters.size());
  for (Parameter parameter : entry.parameters)
    parameters.push_back(resolve(parameter, over, segments));
  return parameters;
}

/// The pool hands a thread the memory that a part has just left, so it is likely to be in a cache.
static void runWithWorkspace(CpuEntry function, const EntrySpec &entry, const Call &call,
                             std::vector<uint64_t> parameters, const Partition &over,
                             int64_t part) {
  int64_t keys = call.workspaceKeys();
  int64_t words = 0;
  for (unsigned level = 1; level <= kKeyTreeLevels; ++level)
    words += (keys >> (6 * level)) + 1;
  Buffer marks(entry.phase == Phase::Count ? keys * sizeof(uint16_t) : words * sizeof(uint64_t));
  Buffer values(keys * byteSize(call.spec.resultType));
  for (size_t number = 0; number < parameters.size(); ++number) {
    ParameterSource source = entry.parameters[number].source;
    if (source == ParameterSource::WorkspaceKeys)
      parameters[number] = bitsOf(std::memset(marks.overwrite(Device::Cpu), 0, marks.bytes()));
    else if (source == ParameterSource::WorkspaceValues)
      parameters[number] = bitsOf(values.overwrite(Device::Cpu));
  }
  function(parameters.data(), part, over.begin(part), over.begin(part + 1));
}

void Runner::run(const EntrySpec &entry, const Partition &over, const BufferPtr &segments) {
  std::vector<uint64_t> parameters = resolveAll(entry, over, segments);
  if (device == Device::Cuda) {
    int64_t blocks =
        over.bins ? over.bins->blocks : ceilDiv(checkedExtent(over.parts, over.lanes), entry.block);
    int64_t sharedBytes = entry.sharedBytes;
    if (variant.direct)
      sharedBytes = BitmapLayout::bytesFor(call.workspaceKeys());
    else if (isMarked(entry.phase))
      sharedBytes = bytesOfSpilledBitmaps(call, variant);
    return cuda::launch(kernel.function(entry), blocks, entry.block, parameters, sharedBytes);
  }
  auto codeOf = [&](const EntrySpec *of) {
    return reinterpret_cast<CpuEntry>(of ? const_cast<void *>(kernel.code(*of)) : nullptr);
  };
  const EntrySpec *sliced = over.slices ? variant.find(Phase::Slices) : nullptr;
  CpuEntry function = codeOf(&entry);
  CpuEntry runSlices = codeOf(sliced);
  std::vector<uint64_t> ofSlices;
  if (sliced)
    ofSlices = resolveAll(*sliced, over, segments);
  auto runPart = [&](int64_t part) {
    if (variant.direct)
      return runWithWorkspace(function, entry, call, parameters, over, part);
    if (sliced)
      runSlices(ofSlices.data(), part, over.slices->partBounds[part],
                over.slices->partBounds[part + 1]);
    function(parameters.data(), part, over.begin(part), over.begin(part + 1));
  };
  parallelFor(over.parts, std::ref(runPart));
}

void Runner::run(Phase phase) {
  run(*variant.find(phase), parts, parts.segments ? parts.segments->segments : nullptr);
}

int64_t Runner::roundSlots() const {
  return std::max(kLeastRoundSlots, call.entries() / kSpillSlots * kSpillSlots);
}

void Runner::runSpilledRows(Phase phase, int64_t slots) {
  const EntrySpec &entry = *variant.find(phase);
  // Bitmaps take no room in the workspace, so they need not take turns.
  int64_t round = isMarked(phase) ? slots : roundSlots();
  for (firstSlot = 0; firstSlot < slots; firstSlot += round)
    run(entry,
        {.items = parts.items,
         .parts = std::min(round, slots - firstSlot) / kSpillSlots,
         .lanes = entry.block},
        nullptr);
}

void Runner::compute() {
  int64_t slots = parts.segments ? parts.segments->slotCount : parts.parts;
  for (const CarrySpec &carry : variant.carries)
    provide(ParameterSource::Carry,
            makeBuffer(checkedProduct(slots, call.iterations(carry.loops)), carry.bytes));
  run(Phase::Main);
  const EntrySpec *fixUp = variant.find(Phase::FixUp);
  if (!fixUp || (parts.segments && slots == 0))
    return;
  // Without rows, one part combines all slots, which are its items.
  Partition rows{.items = slots, .grain = slots, .lanes = parts.lanes};
  if (parts.segments) {
    rows.items = parts.segments->splitRowCount * call.iterations(variant.partLoops);
    rows.grain = device == Device::Cuda ? 1 : rows.items;
    rows.parts = rows.items / rows.grain;
    rows.bins = parts.bins ? &parts.segments->splitRowBins : nullptr;
  }
  run(*fixUp, rows, parts.segments ? parts.segments->splitRows : nullptr);
}

} // namespace sparsa::launch
