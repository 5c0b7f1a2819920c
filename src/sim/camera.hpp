#pragma once

#include <cstddef>
#include <vector>

#include "frustum/scene.hpp"
#include "io/rig.hpp"
#include "sim/world.hpp"

namespace frustum::sim {

/// How one body appears in the image.
struct Appearance {
  Box2d outline;           ///< Around its pixels, hidden ones too.
  double truncation = 0;   ///< The share of its 3D box's picture that is outside the image.
  std::size_t pixels = 0;  ///< With nothing in front of it.
  std::size_t visible_pixels = 0;
};

struct Photo {
  Image image;
  std::vector<Appearance> appearances;  ///< One for each body, filled in for those with a class.
};

Photo TakePhoto(const World& world, const Rig& rig, Random& random);

}  // namespace frustum::sim
