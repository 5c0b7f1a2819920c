#pragma once

#include <algorithm>

#include "core/random.hpp"
#include "sim/body.hpp"

// The things that a street is furnished with, each different on every draw.

namespace frustum::sim {

Body MakeCar(Random& random);
Body MakeVan(Random& random);

Body MakePedestrian(Random& random);
Body MakeCyclist(Random& random);
/// With no rider, and so no label.
Body MakeBicycle(Random& random);

Body MakeTree(Random& random);
Body MakeBush(Random& random);
/// A bollard, a lamp post or a sign.
Body MakePole(Random& random);
/// A bin, a cabinet, a bench or a skip.
Body MakeClutter(Random& random);
/// A wall, a fence, a rail or a hedge, with `length` along x.
Body MakeBoundary(double length, Random& random);
/// `length` along x.
Body MakeBuilding(double length, Random& random);

/// A grey of `low` to `high` brightness, with each channel off by up to `tint`.
inline Vector DrawColor(Random& random, double low, double high, double tint) {
  Vector color = Vector::Constant(random.Uniform(low, high));
  for (double& channel : color) channel += random.Symmetric(tint);
  return color.cwiseMax(0).cwiseMin(1);
}

/// A normal draw that is kept within 2.5 deviations.
inline double DrawAbout(Random& random, double mean, double deviation) {
  return mean + deviation * std::clamp(random.Normal(0, 1), -2.5, 2.5);
}

}  // namespace frustum::sim
