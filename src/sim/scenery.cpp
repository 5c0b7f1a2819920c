#include "sim/models.hpp"

namespace frustum::sim {
namespace {

Material DrawLeaves(Random& random) {
  return {Vector(0.2, 0.36, 0.14) * random.Uniform(0.5, 1.3), random.Uniform(0.2, 0.45),
          random.Uniform(0.25, 0.55)};
}

// Shells within shells, so that beams stop at many depths.
void AddFoliage(Body& body, const Vector& center, const Vector& radii, Random& random) {
  const Material leaves = DrawLeaves(random);
  for (const double share : {1.0, 0.85, 0.65}) body.AddEllipsoid(center, share * radii, leaves);
}

}  // namespace

Body MakeTree(Random& random) {
  Body body;
  const double trunk = random.Uniform(2, 3.5);
  const double crown = random.Uniform(1, 2.6);
  body.AddCylinder(Vector::Zero(), {0, trunk + crown, 0}, random.Uniform(0.08, 0.3),
                   {{0.25, 0.2, 0.15}, 0.3});
  AddFoliage(body, {0, trunk + crown, 0}, Vector::Constant(crown), random);
  return body;
}

Body MakeBush(Random& random) {
  Body body;
  const Vector radii{random.Uniform(0.5, 2.2), random.Uniform(0.4, 1.1), random.Uniform(0.4, 0.9)};
  AddFoliage(body, {0, 0.7 * radii.y(), 0}, radii, random);
  return body;
}

Body MakePole(Random& random) {
  Body body;
  const double height = random.Chance(0.3) ? random.Uniform(0.7, 1.2) : random.Uniform(2.5, 7);
  body.AddCylinder(Vector::Zero(), {0, height, 0}, random.Uniform(0.04, 0.1),
                   {DrawColor(random, 0.3, 0.6, 0.02), 0.35});
  if (height > 2 && height < 4) {
    body.AddBlock({-0.07, height - 0.6, -0.3}, {-0.05, height, 0.3},
                  {DrawColor(random, 0.4, 0.7, 0.4), 0.95});
  }
  return body;
}

Body MakeBuilding(double length, Random& random) {
  Body body;
  const bool is_wall = random.Chance(0.3);
  const double height = is_wall ? random.Uniform(0.6, 2.2) : random.Uniform(3, 12);
  const double depth = is_wall ? 0.15 : 3;
  body.AddBlock({-length / 2, 0, -depth}, {length / 2, height, depth},
                {DrawColor(random, 0.35, 0.85, 0.08), random.Uniform(0.15, 0.55)});
  return body;
}

}  // namespace frustum::sim
