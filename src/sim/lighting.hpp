#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "sim/material.hpp"

namespace frustum::sim {

/// One scene's sun, sky and shade, and the camera's response to them.
class Lighting {
 public:
  explicit Lighting(Random& random);

  /// The colour that the camera records along a ray, in 0..1.
  Eigen::Vector3f Shade(const Ray& ray, const Hit& hit) const;

 private:
  double Mottle(const Vector& point, double cell) const;

  Vector to_sun_;
  Vector sky_;
  Vector gain_;  // Exposure and white balance.
  double sunshine_;
  double shaded_share_;
  double saturation_;
  double contrast_;
  std::uint64_t seed_;
};

}  // namespace frustum::sim
