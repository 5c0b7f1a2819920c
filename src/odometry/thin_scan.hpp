#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/sweep.hpp"
#include "core/upright.hpp"
#include "geometry/twist.hpp"

namespace frustum::odometry {

using Points = std::vector<Eigen::Vector3f>;

/// Of points whose z is up, the first in each cube of a grid around the LiDAR, by their places.
struct Thinning {
  explicit Thinning(std::span<const Eigen::Vector3f> points);

  std::vector<std::uint32_t> kept;
  /// Those of them that are part of something tall, such as a wall or a post, and the others.
  std::vector<std::uint32_t> standing;
  std::vector<std::uint32_t> lying;
};

/// As much of a sweep as odometry needs, in the upright frame.
class ThinScan {
 public:
  ThinScan() = default;
  ThinScan(const Sweep& sweep, const Upright& upright);

  /// The middle of the sweep's time. The methods give the points as they were at this time, since a
  /// wrong velocity then does the least harm.
  double Middle() const { return middle_; }
  bool IsTimed() const { return !times_.empty(); }
  Points All(const Twist& velocity) const;
  /// A few points that are spread over the scan, for matching it with a map.
  Points Probes(const Twist& velocity) const;
  /// Where the centre of a box that was found in the sweep was.
  Eigen::Vector3f CenterOf(const LidarBox& box, const Twist& velocity) const;
  /// Leaves the points of a box out of All().
  void Drop(const LidarBox& box);

 private:
  Eigen::Vector3f At(std::size_t k, const Twist& velocity) const;

  Points points_;
  std::vector<double> times_;  // After the middle.
  std::vector<bool> is_dropped_;
  std::vector<std::size_t> probes_;
  double middle_ = 0;
};

}  // namespace frustum::odometry
