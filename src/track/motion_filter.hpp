#pragma once

#include <optional>

#include "track/stretch.hpp"

namespace frustum::tracking {

/// Follows a chain through the world, forwards or backwards in time, to say where it goes on. It is
/// a Kalman filter for a steady velocity over the ground, which changes more easily along the
/// object's heading than across it.
class MotionFilter {
 public:
  MotionFilter(const Stretch& stretch, Link first);

  /// Takes in the chain's next observation.
  void Add(Link link);
  /// The filter as it would be at that frame, with no observation until then.
  MotionFilter At(std::size_t frame) const;

  /// How unlikely it is that an observation of the filter's frame is of its object, as a negative
  /// logarithm. Infinite for one that is far away.
  double CostOf(Link link) const;
  /// The same for a chain that was followed to this frame from the other side.
  double CostOf(const MotionFilter& other) const;

  /// The frame of the last observation.
  std::size_t LastFrame() const { return last_.frame; }
  /// Whether the observations show that the object stands still.
  bool IsAtRest() const;
  Eigen::Vector2d Place() const { return state_.head<2>(); }
  /// The cost of a difference in class, size or height.
  double LookCost(const MotionFilter& other) const;

 private:
  double LookCost(int class_index, const Eigen::Vector3d& size, double height) const;
  // A covariance with these deviations along and across the heading.
  Eigen::Matrix2d Spread(double along, double across) const;

  const Stretch* stretch_;
  Link last_;
  std::size_t frame_;
  Eigen::Vector4d state_;  // x, y and their rates.
  Eigen::Matrix4d covariance_;
  // Running means.
  Eigen::Vector3d size_;
  Eigen::Vector2d axis_;  // The direction of twice the yaw. It is short if the yaws disagree.
  double height_;
  int class_index_;
  int class_lead_ = 1;  // By how many observations that class is ahead.
};

/// How far an observation's centre is usually off over the ground, in metres.
double DeviationOf(const Observation& observation);

}  // namespace frustum::tracking
