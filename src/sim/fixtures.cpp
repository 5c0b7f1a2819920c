#include <array>

#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// A block around the body's axis, with half its length and width.
void AddSlab(Body& body, double x, double z, double bottom, double top, const Material& material) {
  body.AddBlock({-x, bottom, -z}, {x, top, z}, material);
}

void AddUpright(Body& body, double x, double z, double height, double radius,
                const Material& material) {
  body.AddCylinder({x, -0.3, z}, {x, height, z}, radius, material);
}

void AddLegs(Body& body, double x, double z, double height, const Material& material) {
  for (const double end : {-x, x}) {
    for (const double side : {-z, z}) AddUpright(body, end, side, height, 0.03, material);
  }
}

void AddHydrant(Body& body, const Material& surface, Random& random) {
  const double height = random.Uniform(0.5, 0.9);
  const double radius = random.Uniform(0.08, 0.14);
  AddUpright(body, 0, 0, height, radius, surface);
  body.AddEllipsoid({0, height, 0}, Vector::Constant(1.15 * radius), surface);
  body.AddCylinder({-0.2, 0.75 * height, 0}, {0.2, 0.75 * height, 0}, 0.06, surface);
}

void AddBin(Body& body, const Material& surface, Random& random) {
  const double height = random.Uniform(0.7, 1.35);
  const double half = random.Uniform(0.2, 0.4);
  if (random.Chance(0.4)) {
    AddUpright(body, 0, 0, height, half, surface);
    body.AddEllipsoid({0, height, 0}, {half, random.Uniform(0.02, 0.25), half}, surface);
    return;
  }
  AddSlab(body, 0.85 * half, 0.8 * half, 0.05, height / 2, surface);
  AddSlab(body, half * random.Uniform(1, 1.25), half, height / 2, height, surface);
}

// A letter box, a ticket machine or a cabinet, perhaps on a foot.
void AddCabinet(Body& body, const Material& surface, Random& random) {
  const double top = random.Uniform(0.8, 2.1);
  const double bottom = random.Chance(0.5) ? 0 : top * random.Uniform(0.2, 0.7);
  AddUpright(body, 0, 0, top - 0.1, 0.05, surface);
  const double x = LogUniform(random, 0.12, 0.7);
  AddSlab(body, x, random.Uniform(0.1, 0.3), bottom, top, surface);
}

// As on a traffic island. It is about as tall and as wide as a person.
void AddLowSign(Body& body, const Material& surface, Random& random) {
  const double radius = random.Uniform(0.18, 0.36);
  const Vector middle(0, random.Uniform(0.9, 1.9), 0);
  AddUpright(body, 0, 0, middle.y(), random.Uniform(0.03, 0.07), surface);
  const Material plate{surface.color, random.Uniform(0.6, 1.5)};
  body.AddCylinder(middle + Vector(0, 0, 0.05), middle + Vector(0, 0, 0.08), radius, plate);
  if (random.Chance(0.4)) AddSlab(body, 0.13, 0.06, 0.2, middle.y() - radius, plate);
}

void AddBench(Body& body, const Material& surface, Random& random) {
  const double x = random.Uniform(0.25, 1.1);
  AddLegs(body, x - 0.05, 0.2, 0.45, surface);
  AddSlab(body, x, 0.25, 0.4, 0.47, surface);
  if (random.Chance(0.7))
    body.AddBlock({-x, 0.55, 0.22}, {x, random.Uniform(0.75, 1), 0.27}, surface);
}

void AddBoard(Body& body, const Material& surface, Random& random) {
  const double x = LogUniform(random, 0.25, 1.3);
  const double top = random.Uniform(0.8, 2.6);
  for (const double end : {-x, x}) AddUpright(body, end, 0, top, 0.035, surface);
  const double bottom = top * random.Uniform(0, 0.7);
  AddSlab(body, x, LogUniform(random, 0.02, 0.15), bottom, top, surface);
}

// A cycle stand, or a piece of railing.
void AddHoop(Body& body, const Material& surface, Random& random) {
  const double x = LogUniform(random, 0.25, 1.3);
  const double top = random.Uniform(0.65, 1.15);
  for (const double end : {-x, x}) AddUpright(body, end, 0, top, 0.03, surface);
  for (const double height : {top, top * random.Uniform(0.4, 1)})
    body.AddCylinder({-x, height, 0}, {x, height, 0}, 0.03, surface);
}

void AddTable(Body& body, const Material& surface, Random& random) {
  body.AddCylinder({0, 0.7, 0}, {0, 0.75, 0}, random.Uniform(0.3, 0.55), surface);
  const bool has_parasol = random.Chance(0.4);
  AddUpright(body, 0, 0, has_parasol ? 2.3 : 0.7, 0.035, surface);
  if (has_parasol) {
    body.AddEllipsoid(
        {0, 2.2, 0}, random.Chance(0.7) ? Vector(1.2, 0.2, 1.2) : Vector(0.15, 0.8, 0.15), surface);
  }
  for (const double end : {-1, 1}) {
    body.AddBlock({0.5 * end, 0.4, -0.2}, {0.9 * end, 0.46, 0.2}, surface);
    body.AddBlock({0.86 * end, 0, -0.2}, {0.9 * end, 0.88, 0.2}, surface);
  }
}

void AddRocks(Body& body, const Material& surface, Random& random) {
  for (std::size_t count = 1 + random.Index(3); count > 0; --count) {
    const Vector radii{random.Uniform(0.2, 0.7), random.Uniform(0.2, 0.6),
                       random.Uniform(0.2, 0.5)};
    body.AddEllipsoid({random.Symmetric(0.5), 0.15, random.Symmetric(0.3)}, radii, surface);
  }
}

void AddPillar(Body& body, const Material& surface, Random& random) {
  const double half = random.Uniform(0.12, 0.38);
  const double top = random.Uniform(0.9, 3.2);
  AddSlab(body, half, half, -0.3, top, surface);
  if (random.Chance(0.4))
    body.AddEllipsoid({0, top + 0.1, 0}, Vector::Constant(random.Uniform(0.1, 0.2)), surface);
}

// With hand rails, and perhaps a porch's roof.
void AddSteps(Body& body, const Material& surface, Random& random) {
  const int steps = 2 + static_cast<int>(random.Index(8));
  const double z = random.Uniform(0.5, 1.6);
  const double front = -0.15 * steps;
  for (int step = 0; step < steps; ++step)
    body.AddBlock({front + 0.3 * step, -0.3, -z}, {0.6 - front, 0.17 * (step + 1), z}, surface);
  const double rail = random.Chance(0.6) ? 0.03 : 0.12;
  const bool has_roof = random.Chance(0.3);
  for (const double side : {-z, z}) {
    body.AddCylinder({front, 0.9, side}, {-front, 0.9 + 0.17 * steps, side}, rail, surface);
    AddUpright(body, front, side, has_roof ? 3.2 : 0.9, rail + 0.02, surface);
  }
  if (has_roof) AddSlab(body, 0.6 - front, z, 3.1, 3.3, surface);
}

void AddShelter(Body& body, const Material& surface, Random& random) {
  const double x = random.Uniform(1.2, 3);
  const double z = random.Uniform(0.6, 1.4);
  const double top = random.Uniform(2.1, 2.8);
  AddLegs(body, x, z, top, surface);
  AddSlab(body, x + 0.1, z + 0.1, top, top + 0.12, surface);
  Material pane = surface;
  pane.transparency = random.Uniform(0, 0.95);
  body.AddBlock({-x, 0.2, z - 0.03}, {x, top, z}, pane);
  if (random.Chance(0.6)) body.AddBlock({x - 0.15, 0.2, -z}, {x, top, z}, surface);
  if (random.Chance(0.6)) body.AddBlock({-x / 2, 0.4, z - 0.45}, {x / 2, 0.47, z}, surface);
}

// A skip, a shed or a kiosk. Unlike a vehicle, it reaches the ground and has square edges.
void AddShed(Body& body, const Material& surface, Random& random) {
  const Vector half{random.Uniform(0.6, 2.6), random.Uniform(0.9, 2.8), random.Uniform(0.5, 1.4)};
  AddSlab(body, half.x(), half.z(), -0.3, half.y(), surface);
}

// Panels around a building site.
void AddHoarding(Body& body, const Material& surface, Random& random) {
  const double top = random.Uniform(1.4, 2.6);
  const double bottom = random.Uniform(0, 0.4);
  const double x = random.Uniform(1.5, 5);
  const double z = random.Uniform(0.5, 1.8);
  body.AddBlock({-x, bottom, -z}, {x, top, 0.04 - z}, surface);
  if (random.Chance(0.6)) body.AddBlock({x - 0.04, bottom, -z}, {x, top, z}, surface);
  AddLegs(body, x, z, top, surface);
}

void AddHeap(Body& body, const Material& surface, Random& random) {
  const Vector radii{random.Uniform(1, 4), random.Uniform(0.4, 1.5), random.Uniform(0.8, 2.5)};
  body.AddEllipsoid({0, -0.2, 0}, radii, surface);
}

// Of wall or of hedge.
void AddCorner(Body& body, const Material& surface, Random& random) {
  const bool is_hedge = random.Chance(0.5);
  Material material = is_hedge ? DrawLeaves(random) : surface;
  material.depth *= random.Uniform(0.2, 0.8);
  const double thickness = is_hedge ? random.Uniform(0.5, 1.6) : random.Uniform(0.1, 0.4);
  const Vector half{random.Uniform(0.6, 3), random.Uniform(0.4, 2.2), random.Uniform(0.6, 1.5)};
  body.AddBlock({-half.x(), -0.5, -half.z()}, {half.x(), half.y(), thickness - half.z()}, material);
  body.AddBlock({half.x() - thickness, -0.5, -half.z()}, half, material);
}

using Builder = void (*)(Body&, const Material&, Random&);

Body BuildAny(std::span<const Builder> builders, Random& random) {
  Body body;
  const Material surface = DrawSurface(random);
  builders[random.Index(builders.size())](body, surface, random);
  return body;
}

}  // namespace

Body MakePost(Random& random) {
  Body body;
  const Material metal = DrawSurface(random);
  const double kind = random.Uniform();
  const double height = kind < 0.25   ? random.Uniform(0.7, 1.5)
                        : kind < 0.65 ? random.Uniform(1.5, 3.6)
                                      : random.Uniform(3.6, 9);
  const double radius = height > 3.6 ? random.Uniform(0.05, 0.2) : LogUniform(random, 0.025, 0.12);
  const Vector top{random.Symmetric(0.03) * height, height, random.Symmetric(0.03) * height};
  body.AddCylinder({0, -0.3, 0}, top, radius, metal);
  if (height > 2.5 && random.Chance(0.3))
    AddUpright(body, 0, 0, random.Uniform(0.3, 1.3), radius + random.Uniform(0.03, 0.12), metal);
  for (std::size_t count = random.Index(height > 1.5 ? 4 : 2); count > 0; --count) {
    const double at = std::min(height, 3.2) * random.Uniform(height > 1.5 ? 0.4 : 0.85, 1);
    const bool is_sign = random.Chance(0.55) && height > 1.2;
    const Vector half = is_sign
                            ? Vector{0.02, random.Uniform(0.1, 0.45), random.Uniform(0.12, 0.45)}
                            : Vector{random.Uniform(0.05, 0.18), random.Uniform(0.1, 0.35),
                                     random.Uniform(0.06, 0.2)};
    const Vector middle = top * at / height + Vector(height > 1.5 ? radius : 0, 0, 0);
    body.AddBlock(middle - half, middle + half, {metal.color, random.Uniform(0.3, 1.5)});
  }
  if (height > 4.5) body.AddCylinder(top, top + Vector(0, 0.3, 2.5), 0.06, metal);
  return body;
}

Body MakeFixture(Random& random) {
  static constexpr std::array kBuilders{AddHydrant, AddLowSign, AddLowSign, AddBin,   AddBin,
                                        AddCabinet, AddCabinet, AddBench,   AddBoard, AddHoop,
                                        AddTable,   AddRocks,   AddPillar};
  return BuildAny(kBuilders, random);
}

Body MakeStructure(Random& random) {
  static constexpr std::array kBuilders{AddSteps, AddHoarding, AddShelter, AddShed,
                                        AddHeap,  AddCorner,   AddCorner};
  return BuildAny(kBuilders, random);
}

}  // namespace frustum::sim
