// How long the segments are that a GPU's parts take.
#pragma once

#include "launch/Call.h"

namespace sparsa::launch {

/// The most entries for each part that still fill half the GPU's threads, which is about as many as
/// their registers let run at once.
int64_t shareOfEntries(const Call &call, const VariantSpec &variant);

/// In positions, each of which may stand for a block or a fibre of entries.
int64_t gpuGrain(const Call &call, const VariantSpec &variant);

} // namespace sparsa::launch
