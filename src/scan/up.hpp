#pragma once

#include <span>
#include <vector>

#include "frustum/frame.hpp"

// Which way is up in a LiDAR's frame, where nobody says so.

namespace frustum {

/// The up that the ground in these scans shows. That is `usual`, or another of the frame's axes,
/// unless the ground is tilted against it by more than a vehicle sways. It is `usual` too if the
/// scans show no ground, or do not agree.
Eigen::Vector3d MeasureUp(std::span<const Scan> scans, const Eigen::Vector3d& usual);

/// The frame's own up if it has one. With no view, it is MeasureUp(). Otherwise it is the LiDAR's
/// z, unless every image suggests another axis and the scan's ground bears that out.
Eigen::Vector3d SettledUp(const Frame& frame);

/// Gives a frame that up, and levels by it each camera that only guessed.
void SettleUp(Frame& frame);

/// The same for a rig that states no up, by some of its scans. It also finds that a LiDAR with
/// cameras is mounted at an angle.
void SettleUp(Rig& rig, std::span<const Scan> scans);

/// A frame's points in its upright frame, in the scan's order. Those at the origin become NaN.
std::vector<Eigen::Vector3f> UprightPoints(const Frame& frame);

/// The camera that pictures of a frame are turned by: that of its MainView(). With no view, it is a
/// level one at the LiDAR's origin, which looks along the yaw of 0 and knows the scan's ground.
Calibration MainCamera(const Frame& frame);

}  // namespace frustum
