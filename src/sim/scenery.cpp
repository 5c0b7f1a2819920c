#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// Long things reach this far down, so that they meet sloping ground.
constexpr double kFooting = -1.5;

}  // namespace

Material DrawLeaves(Random& random) {
  const Vector hue = Vector(0.2, 0.3, 0.12) + DrawColor(random, 0, 0.05, 0.06);
  return {hue * random.Uniform(0.3, 1.4), random.Uniform(0.25, 0.6), 0, random.Uniform(0.06, 0.45)};
}

Body MakeTree(Random& random) {
  Body body;
  const double trunk = random.Uniform(1.9, 3.5);
  const double crown = random.Uniform(1, 3);
  const Vector top{random.Symmetric(0.2), trunk + crown, random.Symmetric(0.2)};
  const double radius = random.Uniform(0.07, 0.32);
  body.AddCylinder({0, -0.3, 0}, top, radius,
                   {DrawColor(random, 0.1, 0.3, 0.04), random.Uniform(0.3, 0.5)});
  Material leaves = DrawLeaves(random);
  leaves.depth *= 3;
  body.AddEllipsoid({0, trunk + crown, 0}, Vector::Constant(crown), leaves);
  return body;
}

Body MakeBush(Random& random) {
  Body body;
  const Material leaves = DrawLeaves(random);
  const double size = random.Uniform(0.35, 1.3);
  for (std::size_t count = 1 + random.Index(3); count > 0; --count) {
    const Vector radii =
        size * Vector{random.Uniform(0.6, 1.4), random.Uniform(0.6, 1.4), random.Uniform(0.5, 1)};
    body.AddEllipsoid({random.Symmetric(size), 0.6 * radii.y(), random.Symmetric(size / 3)}, radii,
                      leaves);
  }
  return body;
}

Body MakePole(Random& random) {
  Body body;
  const double height = random.Chance(0.35) ? random.Uniform(0.7, 1.2) : random.Uniform(2.3, 6);
  const double radius = random.Uniform(0.035, 0.1);
  body.AddCylinder({0, -0.3, 0}, {0, height, 0}, radius, DrawSurface(random));
  if (height > 2 && height < 4) {
    body.AddBlock({-0.07, height - 0.6, -0.3}, {-0.05, height, 0.3},
                  {DrawColor(random, 0.4, 0.7, 0.4), random.Uniform(0.4, 1.5)});
  }
  return body;
}

Body MakeClutter(Random& random) {
  Body body;
  const Material surface = DrawSurface(random);
  const double height = random.Uniform(0.4, 1.5);
  if (random.Chance(0.25)) {
    body.AddCylinder({0, -0.1, 0}, {0, height, 0}, random.Uniform(0.18, 0.45), surface);
  } else {
    const double size = random.Chance(0.15) ? 2.2 : 1;
    const Vector half{size * random.Uniform(0.25, 0.8), height, size * random.Uniform(0.18, 0.4)};
    body.AddBlock({-half.x(), -0.1, -half.z()}, half, surface);
  }
  return body;
}

Body MakeBoundary(double length, Random& random) {
  Body body;
  const double x = length / 2;
  const double height = random.Uniform(0.6, 2.1);
  const double kind = random.Uniform();
  Material surface = DrawSurface(random);
  if (kind < 0.4) {
    const double z = random.Uniform(0.3, 0.7);
    Material leaves = DrawLeaves(random);
    leaves.depth /= 2;
    body.AddBlock({-x, kFooting, -z}, {x, height + 0.2, z}, leaves);
  } else if (kind < 0.6) {
    body.AddBlock({-x, kFooting, -0.12}, {x, height, 0.12}, surface);
  } else {
    const int bays = static_cast<int>(length / 2.5) + 1;
    for (int post = 0; post <= bays; ++post) {
      const double at = length * post / bays - x;
      body.AddBlock({at - 0.04, kFooting, -0.04}, {at + 0.04, height, 0.04}, surface);
    }
    const bool is_rail = kind > 0.88;
    if (!is_rail) {
      body.AddBlock({-x, kFooting, -0.1}, {x, random.Uniform(0, 0.5), 0.1}, surface);
      surface.transparency = random.Uniform(0.3, 0.85);
    }
    body.AddBlock({-x, is_rail ? height - 0.3 : 0, -0.02}, {x, height, 0.02}, surface);
  }
  return body;
}

Body MakeBuilding(double length, Random& random) {
  Body body;
  const double x = length / 2;
  const double height = random.Chance(0.2) ? random.Uniform(2.3, 3.5) : random.Uniform(5, 14);
  body.AddBlock({-x, kFooting, -4}, {x, height, 4}, DrawSurface(random));
  const Material glass{DrawColor(random, 0.03, 0.25, 0.02), random.Uniform(0.01, 0.1), 0, 0, 0.6};
  const double sill = random.Uniform(0.3, 1.5);
  const double width = random.Uniform(0.9, 2.2);
  const int windows = static_cast<int>(length / (width + random.Uniform(1, 3)));
  for (int window = 0; window < windows; ++window) {
    const double middle = length * (window + 0.5) / windows - x;
    body.AddPatch(
        {{Vector(middle - width / 2, sill, 3), Vector(middle + width / 2, sill + 1.4, 5)}, glass});
  }
  return body;
}

}  // namespace frustum::sim
