#include <algorithm>
#include <array>
#include <cmath>

#include "sim/models.hpp"
#include "sim/vehicle_shape.hpp"

namespace frustum::sim {
namespace {

// The joints of a figure. Each pair is left, then right.
struct Pose {
  Vector hips;
  Vector neck;
  std::array<Vector, 2> knees;
  std::array<Vector, 2> feet;
  std::array<Vector, 2> elbows;
  std::array<Vector, 2> hands;
};

double SideOf(int limb) { return limb == 0 ? 1 : -1; }

// One limb's length, swung forward from straight down, and out to the side.
Vector Limb(double length, double swing, double out) {
  return {length * std::sin(swing), -length * std::cos(swing), out};
}

Material DrawCloth(Random& random) {
  const double brightest = random.Chance(0.5) ? 0.25 : 0.8;
  return {DrawColor(random, 0.03, brightest, random.Chance(0.4) ? 0.3 : 0.04),
          random.Chance(0.2) ? random.Uniform(0.06, 0.2) : random.Uniform(0.28, 0.7)};
}

// `build` scales its girth.
void AddFigure(Body& body, const Pose& pose, double build, Random& random) {
  const Material top = DrawCloth(random);
  const Material trousers = DrawCloth(random);
  const Material skin{Vector(0.8, 0.6, 0.5) * random.Uniform(0.35, 1), 0.35};
  const Vector shoulders = pose.neck - Vector(0, 0.06, 0);

  body.AddEllipsoid(pose.neck + Vector(0.02, 0.13, 0), {0.105, 0.125, 0.09}, skin);
  body.AddEllipsoid(shoulders, Vector(0.11, 0.09, 0.23) * build, top);
  for (int limb = 0; limb < 2; ++limb) {
    const Vector across(0, 0, SideOf(limb) * build);
    body.AddCylinder(pose.hips + 0.06 * across, shoulders + 0.065 * across, 0.12 * build, top);
    body.AddCylinder(shoulders + 0.2 * across, pose.elbows.at(limb), 0.055 * build, top);
    body.AddCylinder(pose.elbows.at(limb), pose.hands.at(limb), 0.043 * build, top);
    body.AddCylinder(pose.hips + 0.09 * across, pose.knees.at(limb), 0.088 * build, trousers);
    body.AddCylinder(pose.knees.at(limb), pose.feet.at(limb), 0.065 * build, trousers);
    body.AddEllipsoid(pose.feet.at(limb) + Vector(0.05, 0, 0), {0.14, 0.05, 0.055}, trousers);
  }
  if (random.Chance(0.25)) {  // A rucksack.
    body.AddEllipsoid(0.35 * pose.hips + 0.65 * pose.neck - Vector(0.17, 0, 0), {0.12, 0.23, 0.17},
                      DrawCloth(random));
  }
}

// Returns the middle of the handlebar.
Vector AddBicycle(Body& body, const Vector& saddle, const Vector& bracket, Random& random) {
  const double radius = random.Uniform(0.32, 0.36);
  const double axle = random.Uniform(0.5, 0.57);
  Vector stem(0.36, random.Uniform(0.95, 1.12), 0);
  const Material frame{DrawColor(random, 0.05, 0.6, 0.2), random.Uniform(0.08, 0.35)};
  const Material tyre{Vector::Constant(0.06), 0.04};
  for (const double x : {-axle, axle}) {
    body.AddCylinder({x, radius, -0.03}, {x, radius, 0.03}, radius, tyre);
    body.AddPatch(
        {{Vector(x - radius + 0.06, 0.06, 0), Vector(x + radius - 0.06, 2 * radius - 0.06, 1)},
         {Vector::Constant(0.4), 0.1, 0.88},
         std::nullopt,
         true});
  }
  body.AddCylinder(saddle, {-axle, radius, 0}, 0.03, frame);
  body.AddCylinder(saddle, bracket, 0.03, frame);
  body.AddCylinder(stem, bracket, 0.03, frame);
  body.AddCylinder(stem, {axle, radius, 0}, 0.03, frame);
  body.AddCylinder(stem - Vector(0, 0, 0.27), stem + Vector(0, 0, 0.27), 0.022, frame);
  if (random.Chance(0.35)) {  // A basket or panniers.
    const double bottom = random.Uniform(0.4, 0.72);
    const double top = random.Uniform(0.75, 0.95);
    body.AddBlock({-axle - 0.2, bottom, -0.17}, {0.15 - axle, top, 0.17}, DrawCloth(random));
  }
  return stem;
}

// `stem` is the middle of the handlebar.
void AddRider(Body& body, const Vector& saddle, const Vector& stem,
              const std::array<Vector, 2>& feet, double lean, Random& random) {
  Pose pose{.hips = saddle,
            .neck = saddle + 0.56 * Vector(std::sin(lean), std::cos(lean), 0),
            .feet = feet};
  for (int limb = 0; limb < 2; ++limb) {
    const double side = SideOf(limb);
    pose.knees.at(limb) = (saddle + feet.at(limb)) / 2 + Vector(0.24, 0.08, 0.08 * side);
    pose.hands.at(limb) = stem + Vector(0, 0, 0.23 * side);
    pose.elbows.at(limb) = (pose.neck + stem) / 2 + Vector(-0.04, -0.07, 0.24 * side);
  }
  AddFigure(body, pose, random.Uniform(0.88, 1.15), random);
}

// One box serves a whole track, so it has room for a full stride whatever the pose.
void SetLooseLabel(Body& body, double length, double width, Random& random) {
  const Vector tight = body.Bounds().sizes();
  const double x = std::max(length, 0.85 * tight.x()) / 2;
  const double z = std::max(width, 0.8 * tight.z()) / 2;
  const double middle = DrawAbout(random, body.Bounds().center().x(), 0.04);
  const double top = DrawAbout(random, body.Bounds().max().y() + 0.05, 0.04);
  body.SetLabelBounds({Vector(middle - x, 0, -z), Vector(middle + x, top, z)});
}

}  // namespace

Body MakePedestrian(Random& random) {
  const double height =
      random.Chance(0.04) ? random.Uniform(1.1, 1.55) : DrawAbout(random, 1.75, 0.1);
  const double build = height / 1.75 * random.Uniform(0.88, 1.2);
  const bool walks = random.Chance(0.72);
  const double swing = walks ? 0.44 * std::sin(random.Symmetric(kPi)) : random.Symmetric(0.06);
  const double bone = 0.245 * height;  // A thigh or a shin.

  Pose pose{.hips = {0, 0.05 + 2 * bone * std::cos(swing), 0}};
  pose.neck = pose.hips + Vector(random.Uniform(-0.02, 0.09), height - 2 * bone - 0.305, 0);
  for (int limb = 0; limb < 2; ++limb) {
    const double side = SideOf(limb);
    const double bend = walks ? random.Uniform(0, side * swing < 0 ? 0.5 : 0.15) : 0;
    pose.knees.at(limb) = pose.hips + Limb(bone, side * swing + bend / 2, 0.1 * side);
    pose.feet.at(limb) = pose.knees.at(limb) + Limb(bone, side * swing - bend, 0);
    const double arm = -0.8 * side * swing;
    const double raised = random.Chance(0.25) ? random.Uniform(0.8, 2) : 0.25;
    pose.elbows.at(limb) =
        pose.neck + Limb(0.2 * height, arm, side * build * random.Uniform(0.22, 0.28));
    pose.hands.at(limb) = pose.elbows.at(limb) + Limb(0.19 * height, arm + raised, 0);
  }
  Body body("Pedestrian");
  AddFigure(body, pose, build, random);
  if (random.Chance(0.2)) {  // A bag.
    body.AddEllipsoid(pose.hands[0] - Vector(0, 0.15, 0), {0.19, 0.18, 0.08}, DrawCloth(random));
  }
  const double length = walks ? DrawAbout(random, 0.92, 0.16) : DrawAbout(random, 0.56, 0.13);
  SetLooseLabel(body, length, DrawAbout(random, 0.63 * build, 0.11), random);
  return body;
}

Body MakeCyclist(Random& random) {
  const double lean = random.Uniform(0.1, 0.75);
  const double crank = random.Symmetric(kPi);
  const Vector saddle(-0.24, random.Uniform(0.82, 1.02), 0);
  const Vector bracket(-0.08, 0.3, 0);
  Body body("Cyclist");
  const Vector stem = AddBicycle(body, saddle, bracket, random);

  const Vector pedal(0.17 * std::cos(crank), 0.17 * std::sin(crank), 0.13);
  AddRider(body, saddle, stem, {bracket + pedal, bracket - pedal}, lean, random);
  const double length = DrawAbout(random, 1.79, 0.14);
  SetLooseLabel(body, length, DrawAbout(random, 0.6, 0.13), random);
  return body;
}

Body MakeBicycle(bool is_labelled, Random& random) {
  Body body(is_labelled ? "Bicycle" : "");
  AddBicycle(body, {-0.24, random.Uniform(0.82, 1.02), 0}, {-0.08, 0.3, 0}, random);
  if (is_labelled) SetTightLabel(body, random);
  return body;
}

Body MakeMotorcycle(bool has_rider, Random& random) {
  const bool is_scooter = random.Chance(0.45);
  const double radius = is_scooter ? random.Uniform(0.21, 0.27) : random.Uniform(0.29, 0.34);
  const double axle = is_scooter ? random.Uniform(0.6, 0.72) : random.Uniform(0.68, 0.85);
  const double girth = random.Uniform(0.15, 0.28);
  const Vector seat(-0.25, random.Uniform(0.72, 0.88), 0);
  const Vector stem(axle - 0.32, random.Uniform(0.98, 1.15), 0);
  const Material paint = DrawPaint(random);
  const Material dark{Vector::Constant(0.08), random.Uniform(0.04, 0.25)};
  Body body("Motorcycle");
  for (const double x : {-axle, axle})
    body.AddCylinder({x, radius, -0.07}, {x, radius, 0.07}, radius, dark);
  body.AddBlock({-0.4, 0.17, -girth}, {0.35, is_scooter ? 0.35 : 0.7, girth}, dark);
  body.AddEllipsoid({-0.45, seat.y() - 0.17, 0}, {0.5, 0.19, girth}, paint);
  body.AddEllipsoid({is_scooter ? stem.x() + 0.08 : 0.25, 0.72, 0},
                    {is_scooter ? 0.16 : 0.35, is_scooter ? 0.42 : 0.24, girth}, paint);
  body.AddCylinder(stem, {axle, radius, 0}, 0.07, dark);
  body.AddCylinder(stem - Vector(0, 0, 0.37), stem + Vector(0, 0, 0.37), 0.03, dark);
  if (random.Chance(0.35)) {  // A top case.
    body.AddBlock({-axle - 0.3, seat.y(), -0.21},
                  {0.1 - axle, seat.y() + random.Uniform(0.25, 0.45), 0.21}, paint);
  }
  if (has_rider) {
    const Vector rest(is_scooter ? 0.2 : -0.1, 0.35, 0);
    AddRider(body, seat, stem, {rest + Vector(0, 0, girth), rest - Vector(0, 0, girth)},
             random.Uniform(0, 0.6), random);
  }
  SetTightLabel(body, random);
  return body;
}

}  // namespace frustum::sim
