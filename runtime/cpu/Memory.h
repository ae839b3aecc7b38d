#pragma once

#include <cstddef>

namespace sparsa::cpu {

/// Pooled, aligned to 64 bytes, and never null. Throws if memory has run out.
void *allocate(size_t bytes);
void release(void *block, size_t bytes) noexcept;
/// Only stretches of the block will be written, so it should not take memory in huge pages.
void expectGaps(void *block, size_t bytes);

/// As `memcpy` and `memset`, on several threads if that pays.
void copy(void *to, const void *from, size_t bytes);
void fillZero(void *block, size_t bytes);

} // namespace sparsa::cpu
