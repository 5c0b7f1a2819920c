#include <algorithm>
#include <array>
#include <cmath>

#include "sim/cuts.hpp"
#include "sim/models.hpp"
#include "sim/vehicle_shape.hpp"

namespace frustum::sim {
namespace {

using Zone = Eigen::AlignedBox3d;

class VehicleBuilder {
 public:
  VehicleBuilder(const char* class_name, const VehicleShape& shape, Random& random)
      : body_(class_name),
        shape_(shape),
        random_(random),
        x_(shape.length / 2),
        z_(shape.width / 2),
        cowl_(x_ - shape.bonnet),
        axles_{-x_ + shape.length * random.Uniform(0.15, 0.21),
               x_ - shape.length * random.Uniform(0.18, 0.21)},
        paint_(DrawPaint(random)),
        trim_{DrawColor(random, 0.02, 0.1, 0.01), random.Uniform(0.04, 0.14)} {}

  Body Build() && {
    AddHull();
    AddLampsAndPlates();
    if (shape_.has_bed) AddBed();
    AddCabin();
    AddWheels();
    AddFittings();
    body_.SetLabelBounds(shape_.label);
    return std::move(body_);
  }

 private:
  void AddHull() {
    const double floor = shape_.floor;
    const double waist = shape_.waist;
    const double nose = shape_.nose;
    const double r = shape_.roundness;
    const double tail = std::min(shape_.boot, 0.13);
    const Vector inside(0, waist / 2, 0);
    Cuts cuts;
    const Vector brow(x_ - 0.24 * r, nose, 0);
    const Vector crown((cowl_ + brow.x()) / 2, std::lerp(nose, waist, 0.66), 0);
    AddFaces(cuts,
             {{cowl_, waist, 0}, crown, brow, {x_ - 0.05 * r, 0.8 * nose, 0}, {x_, 0.6 * nose, 0}},
             2, inside);
    for (const int face : {0, 1, 2}) Arch(cuts[face], 0.06 * r);
    const HalfSpace bonnet = cuts[1];
    AddFaces(cuts, {{x_, floor + 0.12, 0}, {x_ - 0.07, floor, 0}}, 2, inside);
    AddFaces(cuts,
             {{0.6 - x_, floor, 0},
              {0.05 - x_, floor + random_.Uniform(0.04, 0.14), 0},
              {-x_, floor + 0.24, 0}},
             2, inside);
    AddFaces(cuts,
             {{-x_, 0.58 * waist, 0}, {0.6 * tail - x_, 0.9 * waist, 0}, {tail - x_, waist, 0}}, 2,
             inside);
    // From above, then from the front.
    for (const double end : {1, -1}) {
      const double radius = (end > 0 ? 0.52 : 0.3) * r;
      const auto at = [&](double back, double in) { return Vector(end * (x_ - back), 0, z_ - in); };
      AddFaces(cuts,
               {at(0, 0.7 * z_), at(0.14 * radius, 0.36 * z_), at(0.42 * radius, 0.14 * z_),
                at(radius, 0.02), at(radius + 0.5, 0)},
               1, inside);
    }
    AddFaces(cuts, {{0, floor, z_ - 0.05}, {0, 0.45 * waist, z_}}, 0, inside);
    AddFaces(cuts, {{0, 0.72 * waist, z_}, {0, waist, z_ - 0.06}}, 0, inside);
    cuts.push_back(Bevel(bonnet, {Vector::UnitZ(), z_}, 0.05 * r));
    body_.AddBlock({-x_, floor, -z_}, {x_, waist, z_}, paint_, WithMirrorImages(std::move(cuts)));

    const double radius = shape_.wheel_radius;
    const double arch = radius + 0.05;
    for (const double axle : axles_) {
      body_.AddPatch({Zone(Vector(axle - arch, radius - arch, z_ - 0.3),
                           Vector(axle + arch, radius + arch, z_ + 1)),
                      {.transparency = 1},
                      std::nullopt,
                      true});
    }
  }

  void AddLampsAndPlates() {
    const auto add = [&](double end, double y, double height, double from, double to,
                         const Material& material) {
      const double x = end * (x_ + 0.1);
      const double back = end * (x_ - 0.33);
      body_.AddPatch(
          {Zone(Vector(std::min(x, back), y, from), Vector(std::max(x, back), y + height, to)),
           material});
    };
    const Material plate{Vector::Constant(0.85), random_.Uniform(0.8, 1.6)};
    const double rear_plate = shape_.waist * (random_.Chance(0.6) ? 0.72 : 0.48);
    add(-1, rear_plate + random_.Symmetric(0.05), 0.13, 0, 0.28, plate);
    add(1, shape_.floor + random_.Uniform(0.12, 0.22), 0.13, 0, 0.28, plate);
    const Material reflector{{0.5, 0.06, 0.05}, random_.Uniform(0.2, 1)};
    const double lamp = random_.Uniform(0.25, 0.42);
    add(-1, shape_.waist * random_.Uniform(0.68, 0.86), 0.16, z_ - lamp, z_, reflector);
    add(1, shape_.nose - 0.15, 0.14, z_ - 0.42, z_,
        {DrawColor(random_, 0.4, 0.8, 0.02), random_.Uniform(0.08, 0.4)});
    add(1, shape_.floor, shape_.nose - shape_.floor - 0.08, 0, 0.4, trim_);
    add(-1, shape_.floor, random_.Uniform(0.12, 0.35), 0, z_, trim_);
  }

  // Open, or with a canopy or a load. It is a hole in the hull, so it follows that part.
  void AddBed() {
    const Vector low(0.15 - x_, shape_.waist - 0.1, 0);
    const Vector high(shape_.boot - x_ - 0.05, shape_.height - 0.05, z_ - 0.15);
    const double kind = random_.Uniform();
    if (kind < 0.6) body_.AddPatch({Zone(low, high), {.transparency = 1}, Vector::UnitY()});
    if (kind < 0.4 || kind > 0.8) return;
    const double top = kind < 0.6 ? random_.Uniform(shape_.waist, high.y()) : high.y();
    body_.AddBlock({low.x(), low.y(), -high.z()}, {high.x(), top, high.z()}, DrawSurface(random_));
  }

  void AddCabin() {
    const double waist = shape_.waist;
    const double top = shape_.height;
    const double r = shape_.roundness;
    const double rear = shape_.boot - x_;
    const Vector inside((rear + cowl_) / 2, waist, 0);
    const Vector brow(cowl_ - shape_.front_rake, top - 0.07 * r, 0);
    const Vector nape(rear + shape_.rear_rake, top - 0.06 * r, 0);
    const auto peak = [&](double share) {
      return Vector(std::lerp(brow.x(), nape.x(), share), top, 0);
    };
    Cuts cuts;
    AddFaces(cuts, {{cowl_, waist, 0}, brow, peak(0.25), peak(0.55), nape, {rear, waist, 0}}, 2,
             inside);
    for (const int face : {0, 4}) Arch(cuts[face], 0.11 * r);
    for (const int face : {1, 2, 3}) Arch(cuts[face], 0.05 * r);
    const HalfSpace windscreen = cuts.front();
    const HalfSpace rear_screen = cuts.back();
    const HalfSpace side =
        Face({0, waist, z_ - 0.06}, {0, top, z_ - 0.06 - shape_.side_rake}, 0, inside);
    // The bevels are the pillars and the roof's rails.
    cuts.insert(cuts.end(), {side, Bevel(windscreen, side, 0.055),
                             Bevel(rear_screen, side, 0.075 * r), Bevel(cuts[1], side, 0.04),
                             Bevel(cuts[2], side, 0.04), Bevel(cuts[3], side, 0.04)});
    body_.AddBlock({rear, waist - 0.06, -z_}, {cowl_, top, z_}, paint_,
                   WithMirrorImages(std::move(cuts)));

    // What does not pass through glass is mostly mirrored away.
    const Material glass{DrawColor(random_, 0.02, 0.15, 0.02), random_.Uniform(0.0005, 0.006),
                         random_.Uniform(0.35, 0.7), 0, 0.6};
    const double eaves = std::min(top - 0.14, waist + 0.65);
    const auto add_window = [&](const HalfSpace& face, double from, double to, double sill) {
      body_.AddPatch(
          {Zone(Vector(from, waist + sill, 0), Vector(to, eaves, z_)), glass, face.normal});
    };
    const double pillar = cowl_ - random_.Uniform(1.15, 1.35);
    add_window(windscreen, -x_, x_, 0.02);
    add_window(side, pillar + 0.06, x_, 0.02);
    if (!shape_.has_rear_windows) return;
    add_window(side, nape.x() + random_.Uniform(0, 0.3), pillar - 0.06, 0.04);
    add_window(rear_screen, -x_, x_, random_.Uniform(0.03, 0.13));
    if (shape_.boot < 0.25 && random_.Chance(0.4)) {  // A spoiler.
      const double z = z_ - shape_.side_rake - 0.14;
      body_.AddBlock(nape - Vector(0.4 * shape_.rear_rake, 0.07, z), nape + Vector(0, -0.02, z),
                     paint_);
    }
  }

  void AddWheels() {
    const double radius = shape_.wheel_radius;
    const double hub = radius * random_.Uniform(0.6, 0.72);
    const Material rim{DrawColor(random_, 0.2, 0.7, 0.01), random_.Uniform(0.1, 0.35)};
    for (const double axle : axles_) {
      for (const double side : {-1, 1}) {
        body_.AddCylinder({axle, radius, side * (z_ - 0.22)}, {axle, radius, side * (z_ - 0.025)},
                          radius, trim_);
        body_.AddPatch(
            {Zone(Vector(axle - hub, radius - hub, 0), Vector(axle + hub, radius + hub, z_)), rim,
             std::nullopt, true});
      }
    }
    body_.AddBlock({axles_[0] - 0.35, shape_.floor - 0.03, 0.3 - z_},
                   {axles_[1] + 0.3, 0.85 * shape_.nose, z_ - 0.3}, trim_);
  }

  // Mirrors, seats and now and then a driver.
  void AddFittings() {
    const double waist = shape_.waist;
    const Material cloth{DrawColor(random_, 0.03, 0.2, 0.02), random_.Uniform(0.03, 0.2)};
    const double head = std::min(shape_.height - 0.25, waist + 0.35);
    const double seat = cowl_ - random_.Uniform(1.2, 1.4);
    const double bench = seat - 0.8;
    for (const double side : {-1, 1}) {
      const double z = side * 0.44 * z_;
      body_.AddEllipsoid({cowl_ - 0.42, waist + 0.05, side * (z_ + 0.01)}, {0.05, 0.06, 0.1},
                         paint_);
      body_.AddEllipsoid({seat + 0.04, waist - 0.12, z}, {0.1, 0.28, 0.27}, cloth);
      body_.AddEllipsoid({seat, head, z}, {0.06, 0.1, 0.13}, cloth);
      if (bench > shape_.boot + 0.7 * shape_.rear_rake - x_) {
        body_.AddEllipsoid({bench, head - 0.1, z}, {0.06, 0.11, 0.13}, cloth);
      }
    }
    if (random_.Chance(0.3)) {
      body_.AddEllipsoid({seat + 0.2, head - 0.1, 0.44 * z_}, {0.11, 0.24, 0.15}, cloth);
    }
  }

  Body body_;
  const VehicleShape& shape_;
  Random& random_;
  double x_;     // Half the length.
  double z_;     // Half the width.
  double cowl_;  // The x of the windscreen's foot.
  std::array<double, 2> axles_;
  Material paint_;
  Material trim_;
};

}  // namespace

Body MakeCar(Country country, Random& random) {
  return VehicleBuilder("Car", DrawCarShape(country, random), random).Build();
}

Body MakePickup(Random& random) {
  return VehicleBuilder("Truck", DrawPickupShape(random), random).Build();
}

Body MakeVan(Random& random) { return VehicleBuilder("Van", DrawVanShape(random), random).Build(); }

}  // namespace frustum::sim
