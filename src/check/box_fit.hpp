#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frustum/boxes.hpp"
#include "frustum/scene.hpp"

// Whether 2D boxes hold objects of a plausible size. A mirrored or turned scan has as many points
// in each box as the right one, but not at the distance that the box's height implies.

namespace frustum {

/// A 2D box around an object whose real size is roughly known.
struct SizedBox {
  Box2d box;
  std::array<double, 3> size{};  ///< Length, width and height, in metres.
};

struct FitSample {
  Scene scene;
  std::vector<SizedBox> boxes;
};

struct BoxFit {
  std::size_t boxes = 0;  ///< Those that are large and whole enough to tell a distance.
  /// The mean share of a box's points that are at that distance. About a half if all is right.
  double share = 0;
};

BoxFit MeasureFit(std::span<const FitSample> samples);

/// Another reading of the scans or the calibration.
struct BetterFit {
  std::string description;  ///< What is wrong, if this reading is right.
  BoxFit fit;
  Transform camera_from_lidar = Transform::Identity();  ///< Of the first sample.
};

/// Tries the 47 other orders and signs of the LiDAR's axes, and the inverse transform. Unset unless
/// one fits far better than `fit`.
std::optional<BetterFit> FindBetterFit(std::span<const FitSample> samples, const BoxFit& fit);

}  // namespace frustum
