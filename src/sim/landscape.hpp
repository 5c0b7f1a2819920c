#pragma once

#include <array>

#include "core/labelled_scan.hpp"
#include "core/random.hpp"
#include "frustum/calibration.hpp"
#include "sim/part.hpp"

namespace frustum::sim {

/// A world's street is straight, and rises or falls evenly. This bends it, and lays it over hills.
/// It works in a frame with x along the street and z up, and keeps that frame's origin in place.
class Landscape {
 public:
  explicit Landscape(Random& random);

  void Apply(LabelledScan& scan) const;
  /// A sensor's pose, which turns and tilts with the street.
  Transform Carried(const Transform& street_from_sensor) const;

 private:
  struct Wave {
    Eigen::Vector2d rate;  // Radians a metre.
    double phase = 0;
    double height = 0;
  };

  Vector Moved(Vector at) const;

  double curvature_;
  std::array<Wave, 2> waves_;
};

}  // namespace frustum::sim
