#pragma once

#include <optional>
#include <span>
#include <vector>

#include "frustum/frame.hpp"
#include "frustum/lidar_box.hpp"

// Where the ground is, and what stands on it. Heights are in metres.

namespace frustum {

/// Under this height in an object's box is the road, which the networks count to the object as
/// KITTI's labels do.
inline constexpr double kRoadBand = 0.05;
/// A point that the networks did not give to an object may be the road up to this height in its
/// box.
inline constexpr double kUnjudgedRoadBand = 0.2;
/// Where there is no box, a point stands out from the road at this height above the lowest ones.
inline constexpr double kLeastRaisedHeight = 0.3;

/// How far a point is above the bottom of a box.
inline double HeightIn(const LidarBox& box, const Eigen::Vector3f& point) {
  return box.axes.col(2).dot(point.cast<double>() - box.center) + box.size.z() / 2;
}

/// The plane that a scan's objects stand on, in the LiDAR frame.
struct Ground {
  Eigen::Vector3d up = Eigen::Vector3d::UnitZ();  ///< Its normal, on the side of the other points.
  double below_lidar = 0;  ///< From the frame's origin, which may be on or under the ground.

  /// The ground's frame has its origin under the LiDAR, and z up.
  Eigen::Isometry3d LidarFromGround() const;
};

/// A point in the ground's frame, with the height of the road under it.
struct RaisedPoint {
  Eigen::Vector3d at;
  double floor = 0;
};

/// Whether a scan has a point that is finite and not at the origin.
bool HasReturns(const Scan& cloud);

/// At most `count` of a scan's returns, in random order.
std::vector<Eigen::Vector3d> SampleReturns(const Scan& cloud, std::size_t count);

/// By RANSAC, the plane of the lowest `returns` near the LiDAR. They are in random order. It does
/// not rely on the calibration: `stated_up` and the z axis only count in favour of planes that lie
/// across them. Unset if no plane has a twentieth of the points.
std::optional<Ground> FindGround(std::span<const Eigen::Vector3d> returns,
                                 const Eigen::Vector3d& stated_up);

/// The returns within 60 m that stand out from the road, by no more than `most_height`.
std::vector<RaisedPoint> RaisedPoints(std::span<const Eigen::Vector3d> returns,
                                      const Ground& ground, double most_height);

/// The share of the returns on the largest plane that could be a floor, if `up` is up: one that
/// lies across it, with more of the other returns above it than below.
double FloorShare(std::span<const Eigen::Vector3d> returns, const Eigen::Vector3d& up);

}  // namespace frustum
