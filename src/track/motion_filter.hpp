#pragma once

#include "track/clip.hpp"

namespace frustum::tracking {

/// Follows a tracklet through the world, forwards or backwards in time, to say where it goes on. It
/// is a Kalman filter for a steady velocity over the ground, which changes more easily along the
/// object's heading than across it.
class MotionFilter {
 public:
  MotionFilter(const Clip& clip, Slot first);

  /// Takes in the tracklet's next observation.
  void Add(Slot slot);
  /// The filter as it would be at that frame, with no observation until then.
  MotionFilter At(std::size_t frame) const;

  /// How unlikely it is that an observation of the filter's frame is of its object, as a negative
  /// logarithm. Infinite for one that is far away.
  double CostOf(Slot slot) const;
  /// The cost for a tracklet that was followed to this frame from the other side.
  double CostOf(const MotionFilter& other) const;

  /// The frame of the last observation.
  std::size_t LastFrame() const { return last_.frame; }
  Eigen::Vector2d Velocity() const { return state_.tail<2>(); }
  /// Whether the observations show that the object stands still.
  bool IsAtRest() const;
  Eigen::Vector2d Place() const { return state_.head<2>(); }
  /// The cost of a difference in class, size or height.
  double AppearanceCost(const MotionFilter& other) const;

 private:
  double AppearanceCost(int class_index, const Eigen::Vector3d& size, double height) const;
  Eigen::Matrix2d NoiseOf(Slot slot) const;
  double ReversingCost(Slot next) const;
  double CameraIdCost(Slot next) const;
  // A covariance with these sigmas along and across the heading.
  Eigen::Matrix2d Spread(double along, double across) const;

  const Clip* clip_;
  Slot last_;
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

/// The standard deviation of an observation's centre over the ground, in metres.
double CenterSigma(const Observation& observation, const MotionOptions& options);

}  // namespace frustum::tracking
