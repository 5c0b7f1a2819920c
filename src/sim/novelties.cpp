#include <array>

#include "sim/models.hpp"

// Kinds of object that no bundled model is trained on, for testing what it makes of any class.

namespace frustum::sim {
namespace {

// Adds parts that are given at their usual size, on both sides of the plane z = 0.
struct Sketch {
  void Block(const Vector& low, const Vector& high) {
    body.AddBlock(scale * low, scale * high, material);
  }
  void Blob(const Vector& center, const Vector& radii) {
    body.AddEllipsoid(scale * center, scale * radii, material);
  }
  void Rods(const Vector& from, const Vector& to, double radius) {
    for (const double side : {-1, 1}) {
      const Vector mirror(scale, scale, side * scale);
      body.AddCylinder(from.cwiseProduct(mirror), to.cwiseProduct(mirror), scale * radius,
                       material);
    }
  }
  void Wheels(double x, double radius, double inner, double outer) {
    Rods({x, radius, inner}, {x, radius, outer}, radius);
  }

  Body& body;
  double scale;
  Material material;
};

void SketchForklift(Sketch& sketch) {
  sketch.Block({-1.5, 0.2, -0.55}, {0.5, 1.1, 0.55});
  sketch.Block({-1, 2.05, -0.52}, {0.3, 2.12, 0.52});
  for (const double x : {-0.95, 0.25}) sketch.Rods({x, 1.1, 0.48}, {x, 2.1, 0.48}, 0.04);
  sketch.Rods({0.6, 0.1, 0.3}, {0.6, 2.4, 0.3}, 0.08);
  sketch.Rods({0.6, 0.15, 0.3}, {1.7, 0.15, 0.3}, 0.05);
  for (const double x : {-1.1, 0.2}) sketch.Wheels(x, 0.3, 0.38, 0.6);
}

void SketchHorse(Sketch& sketch) {
  sketch.Blob({0, 1.2, 0}, {0.85, 0.36, 0.32});
  sketch.Rods({0.6, 1.3, 0.03}, {1.05, 1.85, 0.03}, 0.14);
  sketch.Blob({1.2, 1.8, 0}, {0.3, 0.15, 0.11});
  for (const double x : {-0.6, 0.55}) sketch.Rods({x, 1.1, 0.15}, {1.1 * x, 0.02, 0.15}, 0.07);
  sketch.Rods({-0.85, 1.3, 0.01}, {-1, 0.6, 0.01}, 0.06);
}

void SketchTractor(Sketch& sketch) {
  sketch.Block({-0.2, 0.6, -0.45}, {2, 1.65, 0.45});
  sketch.Block({-1.6, 0.7, -0.7}, {-0.1, 2.75, 0.7});
  sketch.Wheels(-1.1, 0.85, 0.65, 1.15);
  sketch.Wheels(1.35, 0.6, 0.65, 1.05);
}

void SketchPram(Sketch& sketch) {
  sketch.Blob({0.05, 0.65, 0}, {0.42, 0.17, 0.22});
  sketch.Blob({-0.12, 0.85, 0}, {0.22, 0.2, 0.22});
  sketch.Rods({0.3, 0.15, 0.24}, {-0.55, 1.05, 0.24}, 0.02);
  for (const double x : {-0.28, 0.3}) sketch.Wheels(x, 0.13, 0.24, 0.29);
}

void SketchStall(Sketch& sketch) {
  sketch.Block({-1.3, 0.55, -0.5}, {1.3, 0.95, 0.5});
  sketch.Blob({0, 2.25, 0}, {1.6, 0.25, 1.1});
  for (const double x : {-1.25, 1.25}) sketch.Rods({x, 0, 0.5}, {x, 2.2, 0.5}, 0.04);
}

}  // namespace

Body MakeNovelty(Random& random) {
  struct Kind {
    const char* name;
    void (*draw)(Sketch&);
  };
  constexpr std::array kKinds{Kind{"Forklift", SketchForklift}, Kind{"Horse", SketchHorse},
                              Kind{"Tractor", SketchTractor}, Kind{"Pram", SketchPram},
                              Kind{"Stall", SketchStall}};
  const Kind& kind = kKinds.at(random.Index(kKinds.size()));
  Body body(kind.name);
  Sketch sketch{body, random.Uniform(0.85, 1.15), DrawSurface(random)};
  kind.draw(sketch);
  SetTightLabel(body, random);
  return body;
}

}  // namespace frustum::sim
