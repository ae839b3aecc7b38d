// Chooses among a kernel's variants, once the patterns are known.
#pragma once

#include "launch/Call.h"

namespace sparsa::launch {

/// Less work than this does not repay waking a thread.
constexpr double kWorkPerThreadPart = 16384;
/// Where the cut decides the order of a sum, the number of parts must not depend on the threads.
constexpr int64_t kSummedThreadParts = 128;

/// Its other conditions concern only its speed.
bool canRun(const Call &call, const VariantSpec &variant);
const VariantSpec &chooseVariant(const Call &call);
/// Whether no row of the guide would unbalance a cut between rows.
bool hasEvenRows(const Call &call, const VariantSpec &variant);
bool slicesAreDue(const Call &call, const VariantSpec &variant);
/// The values of `ParameterSource::Scattered` and `Interleaved`.
bool scatters(const Call &call);
bool interleaves(const Call &call);
/// The value of `ParameterSource::WindowKeys`.
int64_t windowKeys(const Call &call, const VariantSpec &variant);
int64_t bytesOfSpilledBitmaps(const Call &call, const VariantSpec &variant);
/// Whether spilled rows get bitmaps rather than hash tables.
bool marksSpilledRows(const Call &call, const VariantSpec &variant);

} // namespace sparsa::launch
