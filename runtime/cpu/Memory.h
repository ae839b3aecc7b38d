#pragma once

#include <cstddef>

namespace sparsa::cpu {

/// Pooled, aligned to 64 bytes, and never null. Throws if memory has run out.
void *allocate(size_t bytes);
void release(void *block, size_t bytes) noexcept;
/// Blocks take memory in huge pages, which wastes it while only stretches of one are written.
void allowHugePages(void *block, size_t bytes, bool isAllowed);

/// As `memcpy` and `memset`, on several threads if that pays.
void copy(void *to, const void *from, size_t bytes);
void fillZero(void *block, size_t bytes);

} // namespace sparsa::cpu
