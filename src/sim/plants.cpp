#include "sim/models.hpp"

namespace frustum::sim {
namespace {

Material DrawBark(Random& random) {
  return {DrawColor(random, 0.1, 0.3, 0.04), random.Uniform(0.3, 0.5)};
}

Vector DrawAside(double reach, double height, Random& random) {
  return Vector{random.Symmetric(reach), height, random.Symmetric(reach)};
}

// Lumps of leaves that fill an ellipsoid unevenly.
void AddFoliage(Body& body, const Vector& center, const Vector& radii, const Material& leaves,
                Random& random) {
  for (std::size_t lumps = 2 + random.Index(5); lumps > 0; --lumps) {
    const Vector place{random.Symmetric(0.6), random.Symmetric(0.5), random.Symmetric(0.6)};
    const Vector share{random.Uniform(0.3, 0.8), random.Uniform(0.3, 0.8),
                       random.Uniform(0.3, 0.8)};
    body.AddEllipsoid(center + radii.cwiseProduct(place), radii.cwiseProduct(share), leaves);
  }
}

void AddSapling(Body& body, const Material& leaves, Random& random) {
  const Material bark = DrawBark(random);
  const Vector top = DrawAside(0.15, random.Uniform(0.8, 2.6), random);
  body.AddCylinder({0, -0.2, 0}, top, random.Uniform(0.02, 0.07), bark);
  AddFoliage(body, top + Vector(0, 0.3, 0), Vector::Constant(random.Uniform(0.3, 1.1)), leaves,
             random);
  for (std::size_t stakes = random.Index(4); stakes > 0; --stakes) {
    const Vector foot = DrawAside(0.4, 0, random);
    body.AddCylinder(foot, foot + Vector(0, random.Uniform(1, 1.9), 0), 0.035, bark);
  }
}

}  // namespace

Body MakePlant(Random& random) {
  Body body;
  Material leaves = DrawLeaves(random);
  leaves.depth = LogUniform(random, 0.03, 0.9);
  const double kind = random.Uniform();
  if (kind < 0.4) {
    const double width = LogUniform(random, 0.3, 2.4);
    const Vector radii{width, LogUniform(random, 0.3, 1.4), width * random.Uniform(0.4, 1)};
    AddFoliage(body, {0, 0.7 * radii.y(), 0}, radii, leaves, random);
  } else if (kind < 0.58) {  // Clipped to a ball or a column.
    const double radius = random.Uniform(0.2, 0.7);
    const double half_height = radius * LogUniform(random, 0.8, 4);
    body.AddEllipsoid({0, half_height * random.Uniform(0.3, 1), 0}, {radius, half_height, radius},
                      leaves);
  } else if (kind < 0.74) {
    AddSapling(body, leaves, random);
  } else if (kind < 0.88) {  // Tall grass.
    leaves.depth = random.Uniform(0.4, 2);
    const Vector radii{LogUniform(random, 0.3, 3), random.Uniform(0.3, 1.1),
                       LogUniform(random, 0.3, 1.2)};
    body.AddEllipsoid(Vector::Zero(), radii, leaves);
  } else {  // A planter.
    const Vector corner{LogUniform(random, 0.2, 1.5), random.Uniform(0.3, 0.9),
                        random.Uniform(0.2, 0.6)};
    body.AddBlock({-corner.x(), -0.1, -corner.z()}, corner, DrawSurface(random));
    const double growth = random.Uniform(0.2, 0.8);
    AddFoliage(body, {0, corner.y() + growth / 2, 0}, {corner.x(), growth, corner.z()}, leaves,
               random);
  }
  return body;
}

Body MakeSpreadingTree(Random& random) {
  Body body;
  const Material bark = DrawBark(random);
  Material leaves = DrawLeaves(random);
  leaves.depth = LogUniform(random, 0.3, 3);
  const double radius = LogUniform(random, 0.06, 0.45);
  const Vector fork = DrawAside(0.3, random.Uniform(0.4, 3.2), random);
  body.AddCylinder({0, -0.3, 0}, fork, radius, bark);
  const double spread = random.Uniform(0.6, 3);
  for (std::size_t boughs = 2 + random.Index(3); boughs > 0; --boughs) {
    const Vector tip = fork + DrawAside(spread, random.Uniform(1.2, 3), random);
    body.AddCylinder(fork, tip, radius * random.Uniform(0.4, 0.75), bark);
    const Vector radii{random.Uniform(0.7, 2), random.Uniform(0.6, 1.8), random.Uniform(0.7, 2)};
    body.AddEllipsoid(tip, radii, leaves);
  }
  return body;
}

}  // namespace frustum::sim
