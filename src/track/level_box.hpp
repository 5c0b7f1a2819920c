#pragma once

#include <cmath>

#include "core/upright.hpp"

// A level frame is a LiDAR's frame, turned so that z is up. The tracker's world is a level frame
// too: that of the first scan.

namespace frustum::tracking {

/// A box that stands upright in a level frame.
struct LevelBox {
  static LevelBox From(const LidarBox& box, const Upright& upright) {
    return {upright.Axes(0).transpose() * box.center, box.size, upright.YawOf(box)};
  }
  LidarBox InLidarFrame(const Upright& upright) const {
    return {upright.Axes(0) * center, size, upright.Axes(yaw)};
  }

  /// Its forward, left and up.
  Eigen::Matrix3d Axes() const {
    return Eigen::AngleAxisd(yaw, Eigen::Vector3d::UnitZ()).toRotationMatrix();
  }
  /// The same box in another level frame, which may be tilted a little against this one.
  LevelBox Moved(const Transform& target_from_source) const {
    const Eigen::Vector3d forward =
        target_from_source.linear() * Eigen::Vector3d(std::cos(yaw), std::sin(yaw), 0);
    return {target_from_source * center, size, std::atan2(forward.y(), forward.x())};
  }
  /// As the functions for overlaps need it.
  KittiBox AsBox3d() const {
    return {{-center.y(), size.z() / 2 - center.z(), center.x()},
            size.x(),
            size.y(),
            size.z(),
            -yaw - kPi / 2};
  }

  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  Eigen::Vector3d size = Eigen::Vector3d::Ones();
  double yaw = 0;
};

}  // namespace frustum::tracking
