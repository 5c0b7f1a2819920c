#pragma once

#include <optional>
#include <string>

#include "check/box_fit.hpp"

// The mistakes that are made with a transform, and the search for the one that explains the boxes.

namespace frustum {

struct Mistake {
  std::string description;
  Reading correction;
  BoxFit fit;  ///< After the correction.
  /// In degrees, for a turn that was found by search. It is known only to about a degree.
  std::optional<double> turn;
};

/// The one that fits best among the usual slips: a wrong direction or camera frame.
Mistake FindLikeliestSlip(const FitMeter& meter, const Transform& rectification);

/// The mistake whose correction fits best: a wrong direction, camera frame or order of the LiDAR's
/// axes, or else a turn of the camera. `rectification` follows the transform that the user stated.
Mistake FindLikeliestMistake(const FitMeter& meter, const Transform& rectification,
                             const Eigen::Vector3d& up_in_lidar);

}  // namespace frustum
