#include "cpu/Memory.h"

#include "core/OutOfMemory.h"
#include "core/Pool.h"
#include "sparsa/Runtime/Threads.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <pthread.h>
#include <string>
#include <sys/mman.h>

namespace sparsa::cpu {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kWorthChecking = size_t{256} << 20;
constexpr size_t kBytesPerThread = size_t{512} << 10;

/// The number after `name` in one of the kernel's tables.
std::optional<size_t> statistic(const char *table, std::string_view name) {
  std::ifstream words(table);
  for (std::string word; words >> word;)
    if (size_t number = 0; word == name && words >> number)
      return number;
  return std::nullopt;
}

// Linux promises more than it has, and kills the process that then touches it.
size_t availableBytes() {
  size_t available = SIZE_MAX;
  if (std::optional<size_t> kilobytes = statistic("/proc/meminfo", "MemAvailable:"))
    available = (*kilobytes + statistic("/proc/meminfo", "SwapFree:").value_or(0)) << 10;
  if (size_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit) {
    size_t held = statistic("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
    available = std::min(available, limit - std::min(limit, held));
  }
  return available;
}

void *obtain(size_t bytes) {
  if (bytes >= kWorthChecking && bytes > availableBytes())
    return nullptr;
  void *block = nullptr;
  if (posix_memalign(&block, bytes >= kHugePage ? kHugePage : 64, bytes) != 0)
    return nullptr;
  allowHugePages(block, bytes, true);
  return block;
}

// Never destroyed, since tensors in static storage may be released at any point of the exit.
Pool &pool() {
  static Pool *const instance = [] {
    auto *made = new Pool({obtain, [](void *block) noexcept { std::free(block); }, true});
    auto unlock = [] { pool().mutex.unlock(); };
    pthread_atfork([] { pool().mutex.lock(); }, unlock, unlock);
    return made;
  }();
  return *instance;
}

} // namespace

void *allocate(size_t bytes) {
  if (void *block = pool().allocate(bytes))
    return block;
  throw OutOfMemory("out of memory: cannot allocate " + std::to_string(bytes) +
                    " bytes on the host; use a sparser format or a smaller input");
}

void release(void *block, size_t bytes) noexcept { pool().release(block, bytes); }

void allowHugePages(void *block, size_t bytes, bool isAllowed) {
  if (bytes >= kHugePage)
    madvise(block, bytes, isAllowed ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void copy(void *to, const void *from, size_t bytes) {
  parallelRanges(static_cast<int64_t>(bytes), kBytesPerThread, [=](int64_t begin, int64_t end) {
    std::memcpy(static_cast<char *>(to) + begin, static_cast<const char *>(from) + begin,
                end - begin);
  });
}

void fillZero(void *block, size_t bytes) {
  parallelRanges(static_cast<int64_t>(bytes), kBytesPerThread, [=](int64_t begin, int64_t end) {
    std::memset(static_cast<char *>(block) + begin, 0, end - begin);
  });
}

} // namespace sparsa::cpu
