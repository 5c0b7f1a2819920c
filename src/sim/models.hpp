#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/random.hpp"
#include "sim/body.hpp"
#include "sim/population.hpp"

// The things that a street is furnished with, each different on every draw.

namespace frustum::sim {

Body MakeCar(Country country, Random& random);
Body MakeVan(Random& random);
/// Its class is Truck, as in nuScenes.
Body MakePickup(Random& random);
Body MakeTruck(Random& random);
Body MakeBus(Random& random);
/// Parked by itself. One that a truck pulls is a part of that truck.
Body MakeTrailer(Random& random);

Body MakePedestrian(Random& random);
Body MakeCyclist(Random& random);
/// With no rider. KITTI has no label for one.
Body MakeBicycle(bool is_labelled, Random& random);
/// Or a scooter.
Body MakeMotorcycle(bool has_rider, Random& random);

/// A cone, a post or a drum.
Body MakeCone(Random& random);
Body MakeBarrier(Random& random);
/// Random parts, from 0.4 to 32 m long. Its class is kAnyClass.
Body MakeOddShape(Random& random);
/// A forklift, a horse, a tractor, a pram or a market stall, with that class.
Body MakeNovelty(Random& random);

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

Material DrawLeaves(Random& random);

/// A shrub, a clipped bush, a sapling, a tuft of tall grass or a planter.
Body MakePlant(Random& random);
/// With a forked or leaning trunk, and boughs that may hang low.
Body MakeSpreadingTree(Random& random);
/// A post of any height, with signs, meters, boxes and arms.
Body MakePost(Random& random);
/// A hydrant, a bin, a letter box, a bench, a board, a cycle stand, a table, a rock or a pillar.
Body MakeFixture(Random& random);
/// Steps, a porch, a shelter, a skip, a heap, a shed, or a short piece of wall or hedge.
Body MakeStructure(Random& random);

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

/// A draw whose logarithm is uniform.
inline double LogUniform(Random& random, double low, double high) {
  return low * std::pow(high / low, random.Uniform());
}

/// One of `choices`, each of which has a `share`. The last takes what the others leave.
template <typename Choice>
const Choice& DrawByShare(std::span<const Choice> choices, Random& random) {
  double rest = random.Uniform();
  for (const Choice& choice : choices) {
    rest -= choice.share;
    if (rest < 0) return choice;
  }
  return choices.back();
}

/// Painted, bare or dirty: in any colour and shade that a car may have.
inline Material DrawSurface(Random& random) {
  return {DrawColor(random, 0.08, 0.9, random.Chance(0.25) ? 0.25 : 0.05),
          random.Chance(0.15) ? random.Uniform(0.04, 0.2) : random.Uniform(0.3, 0.65)};
}

/// From the ground to a few centimetres around the parts that the body has so far.
inline void SetTightLabel(Body& body, Random& random) {
  Eigen::AlignedBox3d label = body.Bounds();
  for (Vector* corner : {&label.min(), &label.max()}) {
    for (double& side : *corner) side += std::copysign(1, side) * DrawAbout(random, 0.025, 0.02);
  }
  label.min().y() = 0;
  body.SetLabelBounds(label);
}

}  // namespace frustum::sim
