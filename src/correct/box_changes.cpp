#include "correct/box_changes.hpp"

#include <algorithm>

namespace frustum {

LidarBox Flipped(LidarBox box) {
  box.axes.leftCols<2>() *= -1;
  return box;
}

double CornerGap(const LidarBox& a, const LidarBox& b) {
  const std::array ours = a.Corners();
  const std::array theirs = b.Corners();
  double gap = 0;
  for (std::size_t k = 0; k < ours.size(); ++k) gap = std::max(gap, (ours[k] - theirs[k]).norm());
  return gap;
}

// A face counts by the solid angle of a square metre of it, as the number of its points does.
Eigen::Vector3d ResizeAnchor(const ResultTrack& track, std::span<const ResultFrame> frames) {
  Eigen::Array2d lead = Eigen::Array2d::Zero();
  Eigen::Array2d seen = Eigen::Array2d::Constant(1e-12);
  for (const ObjectPlace& place : track.places) {
    const LidarBox& box = place.In(frames).box;
    const Eigen::Array2d lidar = (box.axes.transpose() * -box.center).head<2>();
    const Eigen::Array2d angle = (lidar.abs() - box.size.head<2>().array() / 2).max(0) /
                                 std::pow(std::max(box.center.norm(), 1.0), 3);
    lead += lidar.sign() * angle;
    seen += angle;
  }
  return {lead.x() / seen.x(), lead.y() / seen.y(), -1};
}

LidarBox Resized(LidarBox box, const Eigen::Vector3d& size, const Eigen::Vector3d& anchor) {
  box.center += box.axes * anchor.cwiseProduct(box.size - size) / 2;
  box.size = size;
  return box;
}

LidarBox MovedWithTilt(const LidarBox& box, const Transform& target_from_source) {
  return {target_from_source * box.center, box.size, target_from_source.linear() * box.axes};
}

}  // namespace frustum
