#pragma once

#include <span>

#include "core/ranks.hpp"
#include "results/output_folder.hpp"
#include "sources/sequences.hpp"

// Keeps a recording's motion in the output folder, whose lock the first rank must hold.

namespace frustum {

/// The motion of the sequences that have several frames, as an earlier run found it for the same
/// scans and poses, or else found now. The source must be using no motion yet. The ranks share the
/// work, and all get the whole motion.
Motion SettleMotion(const FrameSource& source, std::span<const Sequence> sequences,
                    const OutputFolder& output, bool trusts_poses, Reporter& reporter,
                    const Ranks& ranks = Ranks::Alone());

/// For when the results have been made with that motion, which the source is now using. It also
/// writes the poses of each sequence that has them for every frame.
void KeepMotion(const FrameSource& source, std::span<const Sequence> sequences,
                const OutputFolder& output, Reporter& reporter);

}  // namespace frustum
