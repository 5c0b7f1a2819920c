#pragma once

#include <span>

#include <Eigen/Core>

namespace frustum {

/// The height of the ground everywhere around a LiDAR, in a frame whose z is up. It follows slopes
/// and kerbs, and passes under what stands on the ground and over stray points below it. The
/// frame's origin may be at any height.
class GroundMap {
 public:
  /// It covers `reach` metres to each side. Points beyond that, or not finite, do not count.
  GroundMap(std::span<const Eigen::Vector3f> points, double reach);

  /// For a place within its reach.
  float HeightAt(float x, float y) const;

 private:
  int half_;  // The cells are a metre wide, and this one is at the origin.
  Eigen::ArrayXXf heights_;
};

}  // namespace frustum
