#pragma once

#include "launch/Inspector.h"
#include "launch/Partition.h"
#include "sparsa/Runtime/Cuda.h"
#include "sparsa/Runtime/Launch.h"

#include <array>
#include <deque>
#include <mutex>

namespace sparsa::launch {

/// What the runtime keeps in `SparsaKernel::loaded`.
class LoadedKernel {
public:
  explicit LoadedKernel(const SparsaKernel &kernel);
  ~LoadedKernel();

  const void *code(const EntrySpec &entry) const { return entries[entry.slot]; }
  /// Loads the entry on first use, so that the driver compiles only the variants that run.
  const cuda::Function &function(const EntrySpec &entry);

  const KernelSpec spec;
  const Format resultFormat;

private:
  struct GpuEntry {
    std::once_flag once;
    cuda::Function function;
  };
  const void *const *entries;
  std::deque<GpuEntry> gpuEntries;
};

/// Runs the phases of one variant.
class Runner {
public:
  Runner(LoadedKernel &kernel, const Call &call, const VariantSpec &variant);

  bool has(Phase phase) const { return variant.find(phase) != nullptr; }
  int64_t partCount() const { return parts.parts; }
  int64_t operandEntries() const { return call.entries(); }
  void run(Phase phase);
  bool marksSpilledRows() const { return launch::marksSpilledRows(call, variant); }
  /// The rows have asked for `slots` in all. Tables take turns: a round's begin within
  /// `roundSlots`.
  void runSpilledRows(Phase phase, int64_t slots);
  int64_t roundSlots() const;
  /// Runs the main phase, and the fix-up if parts leave carries.
  void compute();

  /// The result, as far as it exists yet.
  std::span<const int64_t> resultLevelSizes;
  std::span<const LevelStorage> resultLevels;
  Buffer *resultValues = nullptr;
  /// Gives the entries a buffer to read and write.
  void provide(ParameterSource source, BufferPtr buffer);

private:
  using Provided = std::vector<std::pair<ParameterSource, BufferPtr>>;

  std::vector<uint64_t> resolveAll(const EntrySpec &entry, const Partition &over,
                                   const BufferPtr &segments);
  void run(const EntrySpec &entry, const Partition &over, const BufferPtr &segments);
  uint64_t resolve(Parameter parameter, const Partition &over, const BufferPtr &segments);
  uint64_t resolveTensor(Parameter parameter);
  const void *read(const Buffer &buffer);

  LoadedKernel &kernel;
  const Call &call;
  const VariantSpec &variant;
  Device device;
  Partition parts;
  int64_t firstSlot = 0;
  Provided scratch;
  /// Read only, and shared with other calls.
  Provided layouts;
  /// Each read of a borrowed buffer from the other side copies it, so it is read only once.
  std::vector<std::pair<const Buffer *, const void *>> borrowed;
  std::vector<BufferPtr> alignedCopies;
};

} // namespace sparsa::launch
