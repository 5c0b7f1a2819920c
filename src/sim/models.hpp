#pragma once

#include "core/random.hpp"
#include "sim/body.hpp"

// The things that a street is furnished with, each different on every draw.

namespace frustum::sim {

Body MakeCar(Random& random);
Body MakeVan(Random& random);

Body MakePedestrian(Random& random);
Body MakeCyclist(Random& random);

Body MakeTree(Random& random);
Body MakeBush(Random& random);
Body MakePole(Random& random);
/// `length` along x.
Body MakeBuilding(double length, Random& random);

/// A grey of `low` to `high` brightness, with each channel off by up to `tint`.
inline Vector DrawColor(Random& random, double low, double high, double tint) {
  Vector color = Vector::Constant(random.Uniform(low, high));
  for (double& channel : color) channel += random.Symmetric(tint);
  return color.cwiseMax(0).cwiseMin(1);
}

}  // namespace frustum::sim
