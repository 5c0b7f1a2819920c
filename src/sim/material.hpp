#pragma once

#include <limits>

#include <Eigen/Core>

namespace frustum::sim {

using Vector = Eigen::Vector3d;

struct Material {
  Vector color = Vector::Zero();  ///< Red, green and blue in 0..1.
  double reflectivity = 0;        ///< The share of a beam that comes back, head on.
  double transparency = 0;        ///< The chance that a beam passes through, as with glass.
  double depth = 0;  ///< How far a beam goes in on average, as with leaves or grass, in metres.
  double gloss = 0;  ///< How much of the sky it mirrors, in 0..1.
};

struct Ray {
  Vector origin;
  Vector direction;  ///< Of length 1.

  Vector At(double distance) const { return origin + distance * direction; }
};

struct Hit {
  double distance = std::numeric_limits<double>::infinity();
  Vector normal = Vector::Zero();
  const Material* material = nullptr;  ///< Null when nothing was hit.
};

}  // namespace frustum::sim
