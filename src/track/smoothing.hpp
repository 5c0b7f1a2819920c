#pragma once

#include <optional>
#include <span>
#include <vector>

#include <Eigen/Core>

// Smoothing over time, for values that some moments lack and of which a few are plainly wrong.

namespace frustum::tracking {

struct PlaceSample {
  double seconds = 0;
  std::optional<Eigen::Vector3d> place;
  double sigma = 1;  ///< Of `place`, in metres.
};

struct PathPoint {
  Eigen::Vector3d place;
  Eigen::Vector3d velocity;
};

/// A point for each sample, of which the first must have a place. `acceleration_sigma` is by how
/// much the velocity usually changes in a second.
std::vector<PathPoint> SmoothPath(std::span<const PlaceSample> samples, double acceleration_sigma);

struct YawSample {
  double seconds = 0;
  double yaw = 0;
  double weight = 0;  ///< 0 where there is no yaw.
};

/// The direction of an object's length for each sample, averaged over about `seconds`. It never
/// turns by more than a right angle in one step, and the whole may be half a turn off. The first
/// and the last sample must have weight.
std::vector<double> SmoothAxes(std::span<const YawSample> samples, double seconds);

/// The one direction of its length that most samples agree on. It may be half a turn off.
double CommonAxis(std::span<const YawSample> samples);

}  // namespace frustum::tracking
