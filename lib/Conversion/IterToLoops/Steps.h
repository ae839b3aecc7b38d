// The rewrites that take a copy of a nest, already cut, down to plain loops. In order.
#pragma once

#include "Target/Target.h"

namespace sparsa {

/// In place of the cut: runs the rows of each slice in the part. Returns the tiles for that.
ScheduleAttr cutIntoSlices(iter::NestOp nest, ScheduleAttr schedule);

/// In place of the cut: runs the part's stretch of the path through the rows that `findMergedRows`
/// finds, and counts or writes its entries.
void cutMergedRows(iter::NestOp nest, Phase phase);

/// Makes one loop of those over a tensor's last two levels, where `findFlattenable` finds them.
void flatten(iter::NestOp nest);

/// Multiplies a sum once by the factors that all its terms have, where `fastmath<reassoc>` allows.
void factorSums(iter::NestOp nest);

/// Whether a few loads for each row can bound the entries of a sparse result.
bool canEstimate(iter::NestOp nest, ScheduleAttr schedule);
/// Replaces whatever makes entries with the most that it could make.
void lowerToEstimates(iter::NestOp nest);

/// Replaces each `iter.workspace` with a table or, for `Phase::Bound`, with what sizes it.
void lowerWorkspaces(iter::NestOp nest, ScheduleAttr schedule, Phase phase);

/// The same for a schedule with lanes, which also count or write the entries.
void lowerTeamWorkspaces(iter::NestOp nest, ScheduleAttr schedule, Phase phase);

/// Makes a part, which was a row, run the spilled row that `ParameterSource::FirstSlot` gives it.
void findSpilledRow(iter::NestOp nest);

/// Replaces each `iter.coiterate` and `iter.seek` with `scf.while` loops.
void lowerSearches(iter::NestOp nest, const TargetDescription &target);

/// Replaces each `iter.insert` with code that counts the entry or writes it. With `reportsEnd`, a
/// part that writes also says where it stopped.
void lowerInsertions(iter::NestOp nest, Phase phase, bool reportsEnd);

/// Replaces each `iter.for` with `scf.for` loops, tiled as far as the schedule's tiles fit them.
/// With `vectorsFill`, the launch has checked that whole vectors fill loops of unknown length.
void lowerCountedLoops(iter::NestOp nest, ScheduleAttr schedule, const TargetDescription &target,
                       bool vectorsFill);

/// Replaces each `iter.reduce_lanes`, where only the launch knows how many lanes a part has.
void lowerReductionsInBins(iter::NestOp nest);
/// Room for the widest element of each warp.
constexpr unsigned kSharedBytesOfBins = 32 * 16;

} // namespace sparsa
