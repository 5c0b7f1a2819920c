#pragma once

#include "sources/sequences.hpp"

namespace frustum {

/// Finds a sequence's motion: it tests the given poses against the scans unless they are trusted,
/// runs odometry where they are missing or wrong, and sees whether timed sweeps need deskewing.
/// The source must be using no motion yet. `legs` is the folder of ScanOdometry.
SequenceMotion FindMotion(const FrameSource& source, const Sequence& sequence, bool trusts_poses,
                          const std::filesystem::path& legs, Reporter& reporter);

/// Opens a recording for a job that needs its labels and has no results. Sweeps with times are
/// deskewed as a run would, since the labels fit only those points.
std::unique_ptr<FrameSource> OpenLabelledFrames(const std::filesystem::path& path,
                                                const SourceOptions& options, Reporter& reporter);

}  // namespace frustum
