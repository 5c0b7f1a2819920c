#pragma once

#include "engine/pillars/pillar_net.hpp"
#include "train/training/proposer/scan_set.hpp"
#include "train/training/train_summary.hpp"

namespace frustum {

/// Scores the proposer's own boxes, as seen from above, on the objects within 50 m that have ten
/// points. The score is the sum of the matches' IoUs, divided by (matches + missed / 2 + false /
/// 2).
Validation ValidateProposer(const ScanData& data,
                            const std::function<CellValues(const Pillars&)>& run);

}  // namespace frustum
