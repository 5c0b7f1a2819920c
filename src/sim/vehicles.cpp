#include <algorithm>

#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// In metres, but for the cabin's ends, which are shares of the length from the rear.
struct Proportions {
  double length = 0;
  double width = 0;
  double height = 0;
  double waist = 0;  // The height of the windows' lower edge.
  double cabin_rear = 0;
  double cabin_front = 0;
  double rear_rake = 0;  // How far each screen leans in, from the waist to the roof.
  double front_rake = 0;
};

// Keeps what is on the origin's side of the line through a and b, in the plane of x and `axis`.
HalfSpace Cut(int axis, const Eigen::Vector2d& a, const Eigen::Vector2d& b) {
  Vector normal = Vector::Zero();
  normal.x() = b.y() - a.y();
  normal[axis] = a.x() - b.x();
  const double offset = normal.x() * a.x() + normal[axis] * a.y();
  return offset > 0 ? HalfSpace{normal, offset} : HalfSpace{-normal, -offset};
}

void AddHull(Body& body, const Proportions& shape, const Material& paint, Random& random) {
  const double x = shape.length / 2;
  const double z = shape.width / 2;
  const double bonnet = shape.cabin_front * shape.length - x;
  std::vector<HalfSpace> cuts{
      Cut(1, {bonnet, shape.waist}, {x, shape.waist * random.Uniform(0.68, 0.85)}),
      Cut(1, {-x + 0.15, shape.waist}, {-x, shape.waist * 0.65})};
  for (const double end : {-1, 1}) {
    const double chamfer = random.Uniform(0.15, 0.35);
    for (const double side : {-1, 1}) {
      cuts.push_back(Cut(2, {end * x, side * (z - chamfer)}, {end * (x - chamfer), side * z}));
    }
  }
  body.AddBlock({-x, random.Uniform(0.17, 0.28), -z}, {x, shape.waist, z}, paint, std::move(cuts));
}

void AddCabin(Body& body, const Proportions& shape, const Material& paint, Random& random) {
  const double rear = (shape.cabin_rear - 0.5) * shape.length;
  const double front = (shape.cabin_front - 0.5) * shape.length;
  const double z = shape.width / 2 - 0.04;
  const double lean = random.Uniform(0.15, 0.35);
  const std::vector<HalfSpace> cuts{
      Cut(1, {rear, shape.waist}, {rear + shape.rear_rake, shape.height}),
      Cut(1, {front, shape.waist}, {front - shape.front_rake, shape.height}),
      {{0, lean, 1}, z + lean * shape.waist},
      {{0, lean, -1}, z + lean * shape.waist}};
  const Material glass{{0.08, 0.1, 0.12}, 0.02, random.Uniform(0.6, 0.95)};
  const double eaves = shape.height - 0.1;
  body.AddBlock({rear, shape.waist, -z}, {front, eaves, z}, glass, cuts);
  body.AddBlock({rear, eaves, -z}, {front, shape.height, z}, paint, cuts);
  const double middle = (rear + shape.rear_rake + front - shape.front_rake) / 2;
  for (const double side : {-1, 1}) {
    const double top = side * (z - lean * (eaves - shape.waist) - 0.04);
    const double foot = side * (z - 0.04);
    body.AddCylinder({rear + 0.06, shape.waist, foot}, {rear + shape.rear_rake, eaves, top}, 0.06,
                     paint);
    body.AddCylinder({middle, shape.waist, foot}, {middle, eaves, top}, 0.05, paint);
    body.AddCylinder({front - 0.06, shape.waist, foot}, {front - shape.front_rake, eaves, top},
                     0.04, paint);
  }
}

Body MakeVehicle(const char* class_name, const Proportions& shape, Random& random) {
  Body body(class_name);
  const Material paint{DrawColor(random, 0.05, 0.85, random.Chance(0.3) ? 0.3 : 0.02),
                       random.Uniform(0.02, 0.45)};
  AddHull(body, shape, paint, random);
  AddCabin(body, shape, paint, random);

  const Material rubber{Vector::Constant(0.04), 0.08};
  const double radius = random.Uniform(0.28, 0.35);
  for (const double axle : {-0.31 * shape.length, 0.3 * shape.length}) {
    for (const double side : {-1, 1}) {
      body.AddCylinder({axle, radius, side * (shape.width / 2 - 0.2)},
                       {axle, radius, side * (shape.width / 2 + 0.01)}, radius, rubber);
    }
  }
  const Material plate{Vector::Constant(0.9), 0.95};
  body.AddBlock({-shape.length / 2 - 0.01, 0.42, -0.26}, {shape.length / 2 + 0.01, 0.53, 0.26},
                plate);
  return body;
}

}  // namespace

Body MakeCar(Random& random) {
  const double length = std::clamp(random.Normal(3.9, 0.42), 2.7, 5.1);
  const double height = std::clamp(random.Normal(1.52, 0.12), 1.3, 1.9);
  const bool has_boot = length > 3.9 && random.Chance(0.45);
  return MakeVehicle(
      "Car",
      {.length = length,
       .width = random.Normal(1.62 + 0.1 * (length - 3.9), 0.07),
       .height = height,
       .waist = height * random.Uniform(0.6, 0.68),
       .cabin_rear = has_boot ? random.Uniform(0.1, 0.17) : random.Uniform(0.02, 0.05),
       .cabin_front = random.Uniform(0.72, 0.82),
       .rear_rake = has_boot ? random.Uniform(0.5, 0.7) : random.Uniform(0.2, 0.5),
       .front_rake = random.Uniform(0.6, 0.85)},
      random);
}

Body MakeVan(Random& random) {
  const double height = random.Uniform(1.9, 2.6);
  return MakeVehicle("Van",
                     {.length = random.Uniform(4.5, 6),
                      .width = random.Uniform(1.8, 2.05),
                      .height = height,
                      .waist = height * random.Uniform(0.55, 0.65),
                      .cabin_rear = 0.01,
                      .cabin_front = random.Uniform(0.84, 0.9),
                      .rear_rake = 0.1,
                      .front_rake = random.Uniform(0.5, 0.8)},
                     random);
}

}  // namespace frustum::sim
