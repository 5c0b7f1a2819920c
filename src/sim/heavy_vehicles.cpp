#include <algorithm>
#include <cmath>

#include "sim/cuts.hpp"
#include "sim/models.hpp"
#include "sim/vehicle_shape.hpp"

namespace frustum::sim {
namespace {

// A stretch of a vehicle, from `rear` to `front` along x.
struct Section {
  double rear = 0;
  double front = 0;
  double half_width = 0;
  double bottom = 0;
  double top = 0;
};

Material DrawPanel(Random& random) {
  return random.Chance(0.7) ? DrawSurface(random) : DrawPaint(random);
}

Material DrawWindowGlass(Random& random) {
  return {DrawColor(random, 0.02, 0.15, 0.02), random.Uniform(0.001, 0.03),
          random.Uniform(0.2, 0.7), 0, 0.6};
}

// With its long edges rounded off, and a front that leans back by `rake`.
void AddShell(Body& body, const Section& at, double rake, double rounding,
              const Material& material) {
  const Vector inside((at.rear + at.front) / 2, (at.bottom + at.top) / 2, 0);
  const HalfSpace side{Vector::UnitZ(), at.half_width};
  const HalfSpace front = Face({at.front, std::lerp(at.bottom, at.top, 0.4), 0},
                               {at.front - rake, at.top, 0}, 2, inside);
  Cuts cuts{front, Bevel({Vector::UnitY(), at.top}, side, rounding),
            Bevel({Vector::UnitX(), at.front}, side, rounding)};
  body.AddBlock({at.rear, at.bottom, -at.half_width}, {at.front, at.top, at.half_width}, material,
                WithMirrorImages(std::move(cuts)));
}

void AddAxles(Body& body, double x, int count, double radius, double half_width) {
  const Material tyre{Vector::Constant(0.06), 0.07};
  for (int axle = 0; axle < count; ++axle) {
    const double at = x + 2.4 * radius * axle;
    for (const double side : {-1, 1}) {
      body.AddCylinder({at, radius, side * (half_width - 0.8 * radius)},
                       {at, radius, side * (half_width - 0.02)}, radius, tyre);
    }
  }
}

// A box, a tank, a tipper, or a flat bed with or without a load.
void AddCargo(Body& body, Section at, Random& random) {
  const Material panel = DrawPanel(random);
  const double kind = random.Uniform();
  if (kind < 0.55) {
    AddShell(body, at, 0, random.Uniform(0.005, 0.06), panel);
    return;
  }
  const double z = at.half_width;
  if (kind < 0.65) {
    const double radius = std::min(z, (at.top - at.bottom) / 2);
    body.AddCylinder({at.rear, at.bottom + radius, 0}, {at.front, at.bottom + radius, 0}, radius,
                     panel);
    return;
  }
  const double rim = at.bottom + (kind < 0.82 ? random.Uniform(0.4, 1.4) : 0.15);
  body.AddBlock({at.rear, at.bottom, -z}, {at.front, rim, z}, panel);
  body.AddBlock({at.front - 0.1, rim, -z}, {at.front, rim + random.Uniform(0.1, 1), z}, panel);
  for (std::size_t loads = random.Index(4); loads > 0; --loads) {
    const double from = random.Uniform(at.rear, at.front - 0.5);
    const Vector end{random.Uniform(from + 0.4, at.front), rim + random.Uniform(0.2, 1.5),
                     z * random.Uniform(-0.3, 1)};
    body.AddBlock({from, rim, -0.9 * z}, end, DrawSurface(random));
  }
}

// Returns the x of its back.
double AddCab(Body& body, Section cab, double bonnet, Random& random) {
  const Material paint = DrawPanel(random);
  const double sill = std::lerp(cab.bottom, cab.top, random.Uniform(0.48, 0.6));
  if (bonnet > 0) {
    AddShell(body, {cab.front - bonnet, cab.front, cab.half_width - 0.1, cab.bottom, sill}, 0.2,
             0.12, paint);
  }
  cab.front -= bonnet;
  cab.rear = cab.front - random.Uniform(1.5, 2.4);
  const double rake = random.Uniform(0.1, bonnet > 0 ? 0.7 : 0.4);
  AddShell(body, cab, rake, random.Uniform(0.04, 0.12), paint);
  const double eaves = std::min(cab.top - 0.15, sill + 0.9);
  body.AddPatch({{Vector(cab.front - 1.2, sill, 0), Vector(cab.front + 1, eaves, 2)},
                 DrawWindowGlass(random)});
  return cab.rear;
}

// Labels leave the mirrors out.
void AddMirrors(Body& body, double x, double y, double half_width, Random& random) {
  const Material trim = DrawPaint(random);
  for (const double side : {-1, 1}) {
    body.AddEllipsoid({x, y, side * (half_width + 0.14)}, {0.06, 0.2, 0.1}, trim);
  }
}

}  // namespace

Body MakeTruck(Random& random) {
  const double kind = random.Uniform();
  const bool is_light = kind < 0.42;
  const bool is_articulated = kind > 0.8;
  const double length = is_light         ? random.Uniform(4.7, 7.5)
                        : is_articulated ? random.Uniform(13, 20)
                                         : random.Uniform(7, 12);
  const double x = length / 2;
  const double z = is_light ? random.Uniform(0.85, 1.15) : random.Uniform(1.15, 1.32);
  const double wheel = is_light ? random.Uniform(0.33, 0.42) : random.Uniform(0.45, 0.54);
  const double roof = is_light ? random.Uniform(1.95, 2.5) : random.Uniform(2.6, 3.7);
  const double bed = 2 * wheel + random.Uniform(0.05, 0.25);
  const double bonnet = random.Chance(0.45) ? random.Uniform(0.7, is_light ? 1.3 : 1.9) : 0;
  const Material frame{DrawColor(random, 0.03, 0.2, 0.01), random.Uniform(0.05, 0.25)};

  Body body("Truck");
  const double back =
      AddCab(body, {0, x, z - random.Uniform(0, 0.12), 0.9 * wheel, roof}, bonnet, random);
  const double top =
      std::max(roof, is_light ? random.Uniform(2.3, 3.4) : random.Uniform(3.1, 4.05));
  AddCargo(body, {-x, back - random.Uniform(0.05, is_articulated ? 1.2 : 0.35), z, bed, top},
           random);
  body.AddBlock({0.2 - x, 1.2 * wheel, -0.45}, {back, bed, 0.45}, frame);
  body.AddBlock({-x, 0.4, 0.1 - z}, {0.1 - x, 0.55, z - 0.1}, frame);  // The underrun bar.
  if (random.Chance(0.6)) {                                            // Tanks, boxes or skirts.
    body.AddBlock({back * random.Uniform(-0.5, 0.5), 0.7 * wheel, 0.05 - z}, {back, bed, z - 0.05},
                  frame);
  }
  AddAxles(body, x - random.Uniform(0.9, 1.4), 1, wheel, z - 0.05);
  AddAxles(body, length * random.Uniform(0.12, 0.25) - x, 1 + (length > 9) + (length > 15), wheel,
           z);
  if (is_articulated) AddAxles(body, back - 2.5, 1 + random.Chance(0.5), wheel, z);
  SetTightLabel(body, random);
  AddMirrors(body, x - bonnet - 0.4, 0.72 * roof, z, random);
  return body;
}

Body MakeBus(Random& random) {
  const double kind = random.Uniform();
  const double length = kind < 0.2   ? random.Uniform(6.3, 9)
                        : kind < 0.8 ? random.Uniform(10, 13.8)
                                     : random.Uniform(17.5, 19);
  const double x = length / 2;
  const double z = kind < 0.2 ? random.Uniform(1, 1.2) : random.Uniform(1.22, 1.32);
  const double top = kind < 0.2            ? random.Uniform(2.5, 3)
                     : random.Chance(0.75) ? random.Uniform(2.85, 3.2)
                                           : random.Uniform(3.5, 4.35);
  const double floor = random.Uniform(0.25, 0.5);
  const double sill = random.Uniform(1.1, 1.8);
  const double bonnet = kind < 0.5 && random.Chance(0.3) ? random.Uniform(0.9, 1.5) : 0;
  const Material paint = DrawPanel(random);
  const Material glass = DrawWindowGlass(random);

  Body body("Bus");
  if (bonnet > 0) AddShell(body, {x - bonnet, x, z - 0.2, floor, sill}, 0.2, 0.12, paint);
  AddShell(body, {-x, x - bonnet, z, floor, top}, random.Uniform(0.05, 0.5),
           random.Uniform(0.04, 0.16), paint);
  const double eaves = top - random.Uniform(0.3, 0.6);
  const double pitch = random.Uniform(1.2, 1.8);
  const bool has_rear_window = random.Chance(0.5);
  for (int window = 0; window * pitch < length - 1; ++window) {
    const double front = x - window * pitch;
    const double rear = std::max(front - pitch + 0.15, has_rear_window ? -x - 1 : 0.3 - x);
    body.AddPatch({{Vector(rear, sill, 0), Vector(front + 0.01, eaves, 2)}, glass});
  }
  body.AddBlock({0.3 - x, floor, 0.2 - z}, {x - 1.5, sill + 0.15, z - 0.2},
                DrawSurface(random));  // Seats.
  if (random.Chance(0.6)) {            // Air conditioning.
    const double from = random.Uniform(0.5 - x, x - 4);
    body.AddBlock({from, top, 0.3 - z}, {from + 2.5, top + 0.25, z - 0.3}, paint);
  }
  for (const double axle : {0.55, length > 15 ? -0.05 : 0.55, -0.55})
    AddAxles(body, axle * x, 1, 0.48, z);
  SetTightLabel(body, random);
  AddMirrors(body, x - bonnet - 0.1, 0.72 * top, z, random);
  return body;
}

Body MakeTrailer(Random& random) {
  const bool is_small = random.Chance(0.6);
  const double x = (is_small ? random.Uniform(1.8, 6) : random.Uniform(7, 16)) / 2;
  const double z = is_small ? random.Uniform(0.65, 1.15) : random.Uniform(1.2, 1.3);
  const double wheel = is_small ? 0.28 : 0.5;
  const double bed = is_small ? random.Uniform(0.4, 0.6) : 1.2;
  const Material frame = DrawSurface(random);
  Body body("Trailer");
  AddCargo(body, {-x, x, z, bed, is_small ? random.Uniform(1.2, 2.7) : random.Uniform(3.4, 4.05)},
           random);
  AddAxles(body, is_small ? -0.2 : -0.7 * x, is_small ? 1 : 3, wheel, z);
  const double foot = is_small ? x + 0.9 : 0.6 * x;
  body.AddCylinder({0, bed, 0}, {foot, bed, 0}, 0.05, frame);
  body.AddCylinder({foot, 0, 0}, {foot, bed, 0}, 0.06, frame);
  SetTightLabel(body, random);
  return body;
}

}  // namespace frustum::sim
