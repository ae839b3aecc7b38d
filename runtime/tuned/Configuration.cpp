#include "tuned/Configuration.h"

#include "core/Sizes.h"
#include "sparsa/Runtime/Error.h"
#include "tuned/Estimate.h"
#include "tuned/Weights.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <sstream>

namespace sparsa::tuned {
namespace {

constexpr unsigned kMostStages = 16;
constexpr unsigned kBarrierBytes = kMostStages * 16;
/// What the driver keeps of a multiprocessor's shared memory for each block.
constexpr unsigned kReservedBytes = 1024;

using Settings = std::map<std::string, std::string>;

Settings settingsOf(const Configuration &configuration) {
  const Kernel &kernel = *configuration.kernel;
  return {{"instruction", kernel.instruction == Instruction::Wgmma ? "wgmma" : "mma"},
          {"rows", std::to_string(kernel.rows)},
          {"tokens", std::to_string(kernel.tokens)},
          {"depth", std::to_string(kernel.depth)},
          {"groups", std::to_string(configuration.groups)},
          {"splits", std::to_string(configuration.splits)},
          {"stages", std::to_string(configuration.stages)}};
}

Settings parse(std::string schedule) {
  std::erase_if(schedule, [](unsigned char c) { return std::isspace(c) != 0; });
  Settings settings;
  std::istringstream text(schedule);
  for (std::string setting; std::getline(text, setting, ',');) {
    size_t equals = std::min(setting.find('='), setting.size());
    settings[setting.substr(0, equals)] = setting.substr(std::min(equals + 1, setting.size()));
  }
  return settings;
}

class Search {
public:
  Search(const Problem &problem, const std::string &schedule)
      : problem(problem), wanted(parse(schedule)),
        tiles(tilesInRowOf(problem.depth, problem.type)) {}

  std::optional<Configuration> run() {
    bool wantsMma = wanted.contains("instruction") && wanted["instruction"] == "mma";
    Instruction instruction =
        gpu.chip == "sm_90" && !wantsMma ? Instruction::Wgmma : Instruction::Mma;
    for (const Kernel &kernel : kernelTable()) {
      if (kernel.type != problem.type || kernel.instruction != instruction)
        continue;
      for (unsigned splits : {1, 2, 3, 4, 6, 8}) {
        if (splits > tiles / kernel.depth)
          break;
        if (instruction == Instruction::Mma)
          addMma(partsOf({&kernel, 1, splits}));
        else
          for (unsigned groups : {1, 2})
            addWgmma(partsOf({&kernel, groups, splits}));
      }
    }
    return best;
  }

private:
  Configuration partsOf(Configuration configuration) const {
    configuration.featureParts = divideUp(problem.features, configuration.featuresInPart());
    configuration.tokenParts = divideUp(problem.tokens, configuration.kernel->tokens);
    configuration.blocks =
        int64_t{configuration.featureParts} * configuration.tokenParts * configuration.splits;
    return configuration;
  }

  unsigned stageBytesOf(const Configuration &configuration) const {
    const Kernel &kernel = *configuration.kernel;
    return kernel.depth * (kernel.tokens * kLineBytes +
                           configuration.groups * kernel.rows * tileBytes(byteSize(kernel.type)));
  }

  void addMma(Configuration configuration) {
    configuration.stages = mmaStages(configuration.kernel->rows, configuration.kernel->tokens);
    configuration.sharedBytes = configuration.stages * stageBytesOf(configuration);
    add(configuration);
  }

  /// Few tokens only stream the weights, and more bytes in flight than cover the latency of memory
  /// slow that down. Many tokens take what room there is.
  unsigned stagesFor(const Configuration &configuration) const {
    constexpr unsigned kStreamedBytes = 88 << 10, kMostUseful = 8;
    const Kernel &kernel = *configuration.kernel;
    bool isStreaming = kernel.tokens < kBoxTokens;
    unsigned fewest = isStreaming ? 3 : 4, stageBytes = stageBytesOf(configuration);
    unsigned besides =
        kReservedBytes + kBarrierBytes + configuration.groups * chunkBytesOf(kernel.tokens);
    unsigned room = gpu.sharedBytesPerBlock + kReservedBytes;
    unsigned blocks = residentBlocks(configuration, room / (fewest * stageBytes + besides));
    unsigned bytes = isStreaming ? kStreamedBytes / blocks : room / blocks - besides;
    return std::clamp(bytes / stageBytes, fewest, kMostUseful);
  }

  void addWgmma(Configuration configuration) {
    const Kernel &kernel = *configuration.kernel;
    unsigned chunkBytes = configuration.groups * chunkBytesOf(kernel.tokens);
    unsigned allChunks = chunkBytes * (kernel.tokens / chunkTokensOf(kernel.tokens));
    bool isSplit = configuration.splits > 1;
    unsigned usual = stagesFor(configuration);
    for (unsigned stages = 2; stages <= kMostStages; ++stages) {
      if (stages != usual && !wanted.contains("stages"))
        continue;
      unsigned ring = stages * stageBytesOf(configuration);
      configuration.stages = stages;
      configuration.chunksOffset = isSplit ? 0 : ring;
      configuration.barriersOffset = isSplit ? std::max(ring, allChunks) : ring + chunkBytes;
      configuration.sharedBytes = configuration.barriersOffset + kBarrierBytes;
      add(configuration);
    }
  }

  void add(const Configuration &configuration) {
    if (configuration.sharedBytes > gpu.sharedBytesPerBlock ||
        (!wanted.empty() && !std::ranges::includes(settingsOf(configuration), wanted)))
      return;
    unsigned byMemory =
        (gpu.sharedBytesPerBlock + kReservedBytes) / (configuration.sharedBytes + kReservedBytes);
    double time = estimateMicroseconds(problem, configuration, byMemory);
    if (!best || time < bestTime) {
      best = configuration;
      bestTime = time;
    }
  }

  const Problem &problem;
  Settings wanted;
  unsigned tiles;
  const cuda::DeviceInfo &gpu = cuda::device();
  std::optional<Configuration> best;
  double bestTime = 0;
};

Configuration choose(const Problem &problem, const std::string &schedule) {
  std::optional<Configuration> found = Search(problem, schedule).run();
  if (!found)
    throw Error("no tensor-core kernel for this product and GPU has the schedule '" + schedule +
                "'; without one, it would be '" + choose(problem, "").toString() + "'");
  return *found;
}

} // namespace

unsigned Configuration::threads() const {
  return groups * kGroupThreads + (kernel->instruction == Instruction::Wgmma ? 32 : 0);
}

unsigned Configuration::featuresInPart() const { return groups * kernel->rows * kTileFeatures; }

std::string Configuration::toString() const {
  std::string text;
  for (const auto &[name, value] : settingsOf(*this))
    text.append(text.empty() ? "" : ",").append(name).append("=").append(value);
  return text;
}

const Configuration &configure(const Problem &problem, const std::string &schedule) {
  constexpr size_t kRemembered = 4096;
  thread_local std::map<std::pair<Problem, std::string>, Configuration> known;
  std::pair key(problem, schedule);
  if (auto found = known.find(key); found != known.end())
    return found->second;
  if (known.size() == kRemembered)
    known.clear();
  return known.emplace(std::move(key), choose(problem, schedule)).first->second;
}

} // namespace sparsa::tuned
