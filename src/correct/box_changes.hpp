#pragma once

#include <span>

#include "results/result_tracks.hpp"

// The geometry of a person's changes to boxes.

namespace frustum {

/// The same volume, facing the other way.
LidarBox Flipped(LidarBox box);

/// How far the corner that has moved most is from its place in the other box.
double CornerGap(const LidarBox& a, const LidarBox& b);

/// Where a track's boxes stay put when they are resized, in halves of their length, width and
/// height from the centre. That is the bottom, and the faces that the LiDAR saw, since those are
/// the ones that were measured. It is one place for the whole track, so that a parked car stays
/// parked.
Eigen::Vector3d ResizeAnchor(const ResultTrack& track, std::span<const ResultFrame> frames);

LidarBox Resized(LidarBox box, const Eigen::Vector3d& size, const Eigen::Vector3d& anchor);

/// The box as another frame's coordinates have it. Unlike Moved(), it does not stand the box up.
LidarBox MovedWithTilt(const LidarBox& box, const Transform& target_from_source);

}  // namespace frustum
