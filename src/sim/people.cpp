#include <algorithm>
#include <array>
#include <cmath>

#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// The joints of a figure. Each pair is left, then right.
struct Pose {
  Vector hips;
  Vector neck;
  std::array<Vector, 2> knees;
  std::array<Vector, 2> feet;
  std::array<Vector, 2> hands;
};

double SideOf(int limb) { return limb == 0 ? 1 : -1; }

void AddFigure(Body& body, const Pose& pose, Random& random) {
  const auto cloth = [&] {
    return Material{DrawColor(random, 0.05, 0.6, 0.2), random.Uniform(0.1, 0.55)};
  };
  const Material top = cloth();
  const Material trousers = cloth();
  const Material skin{Vector(0.8, 0.6, 0.5) * random.Uniform(0.35, 1), 0.3};
  const double build = random.Uniform(0.85, 1.25);

  body.AddEllipsoid(pose.neck + Vector(0.02, 0.13, 0), {0.1, 0.125, 0.085}, skin);
  for (int limb = 0; limb < 2; ++limb) {
    const Vector across(0, 0, SideOf(limb) * build);
    body.AddCylinder(pose.hips + 0.065 * across, pose.neck + 0.075 * across, 0.115 * build, top);
    body.AddCylinder(pose.neck + 0.22 * across - Vector(0, 0.04, 0), pose.hands.at(limb),
                     0.048 * build, top);
    body.AddCylinder(pose.hips + 0.09 * across, pose.knees.at(limb), 0.08 * build, trousers);
    body.AddCylinder(pose.knees.at(limb), pose.feet.at(limb), 0.06 * build, trousers);
    body.AddEllipsoid(pose.feet.at(limb) + Vector(0.05, 0, 0), {0.14, 0.05, 0.055}, trousers);
  }
}

}  // namespace

Body MakePedestrian(Random& random) {
  const double height = std::clamp(random.Normal(1.75, 0.11), 1.2, 2.0);
  const double stride = random.Chance(0.25) ? 0.05 : random.Symmetric(0.38);
  Pose pose{.hips = {0, 0.52 * height, 0}, .neck = {0.03, height - 0.255, 0}};
  for (int limb = 0; limb < 2; ++limb) {
    const double side = SideOf(limb);
    pose.knees.at(limb) = {0.05 + 0.55 * side * stride, 0.28 * height, 0.1 * side};
    pose.feet.at(limb) = {side * stride, 0.05, 0.11 * side};
    pose.hands.at(limb) = {0.05 - 0.7 * side * stride, 0.46 * height,
                           side * random.Uniform(0.24, 0.32)};
  }
  Body body("Pedestrian");
  AddFigure(body, pose, random);
  return body;
}

Body MakeCyclist(Random& random) {
  const double radius = random.Uniform(0.31, 0.36);
  const double axle = random.Uniform(0.5, 0.58);
  const double lean = random.Uniform(0.1, 0.7);
  const double crank = random.Symmetric(kPi);
  const Vector saddle(-0.22, random.Uniform(0.88, 1.02), 0);
  const Vector stem(0.38, 1.02, 0);
  const Vector bracket(-0.08, 0.3, 0);

  Pose pose{.hips = saddle, .neck = saddle + 0.58 * Vector(std::sin(lean), std::cos(lean), 0)};
  for (int limb = 0; limb < 2; ++limb) {
    const double side = SideOf(limb);
    pose.feet.at(limb) =
        bracket + side * Vector(0.17 * std::cos(crank), 0.17 * std::sin(crank), 0.13);
    pose.knees.at(limb) = (saddle + pose.feet.at(limb)) / 2 + Vector(0.24, 0.06, 0.07 * side);
    pose.hands.at(limb) = stem + Vector(0, 0, 0.25 * side);
  }
  Body body("Cyclist");
  AddFigure(body, pose, random);

  const Material frame{DrawColor(random, 0.1, 0.6, 0.2), 0.25};
  const Material spokes{Vector::Constant(0.15), 0.15, 0.65};
  for (const double x : {-axle, axle}) {
    body.AddCylinder({x, radius, -0.02}, {x, radius, 0.02}, radius, spokes);
  }
  body.AddCylinder(saddle, {-axle, radius, 0}, 0.025, frame);
  body.AddCylinder(saddle, bracket, 0.025, frame);
  body.AddCylinder(stem, bracket, 0.025, frame);
  body.AddCylinder(stem, {axle, radius, 0}, 0.025, frame);
  return body;
}

}  // namespace frustum::sim
