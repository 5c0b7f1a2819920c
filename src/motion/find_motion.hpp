#pragma once

#include "sources/sequences.hpp"

namespace frustum {

/// Finds a sequence's motion: it tests the given poses against the scans unless they are trusted,
/// runs odometry where they are missing or wrong, and sees whether timed sweeps need deskewing.
/// The source must be using no motion yet. `legs` is the folder of ScanOdometry.
SequenceMotion FindMotion(const FrameSource& source, const Sequence& sequence, bool trusts_poses,
                          const std::filesystem::path& legs, Reporter& reporter);

/// For a job that has no results to take the motion from. Makes the source deskew those of these
/// frames whose points have times, as a run would, and returns the motion that it now uses.
Motion DeskewTimedSweeps(FrameSource& source, std::span<const std::string> ids, Reporter& reporter);

/// Opens a recording for its labels, which fit only the deskewed points.
std::unique_ptr<FrameSource> OpenLabelledFrames(const std::filesystem::path& path,
                                                const SourceOptions& options, Reporter& reporter);

}  // namespace frustum
