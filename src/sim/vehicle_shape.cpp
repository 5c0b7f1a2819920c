#include "sim/vehicle_shape.hpp"

#include <array>
#include <cmath>

#include "sim/models.hpp"

namespace frustum::sim {
namespace {

// Mean measures of one kind of vehicle. The length, width and height are those of its label.
struct Style {
  double share;
  double length, length_deviation;
  double width;
  double height, height_deviation;
  double waist;   // As a share of the height.
  double bonnet;  // As a share of the length.
  double boot;
  double front_rake, rear_rake, side_rake;
  double floor;
};

// clang-format off
constexpr std::array kCars{
  //    share  length      width height      waist bonnet boot  rakes             floor
  // City car
  Style{0.02,  2.85, 0.22, 1.52, 1.52, 0.06, 0.64, 0.19, 0.07, 0.55, 0.17, 0.17, 0.19},
  // Small hatchback
  Style{0.28,  3.44, 0.19, 1.57, 1.49, 0.07, 0.65, 0.23, 0.10, 0.66, 0.28, 0.19, 0.19},
  // Hatchback
  Style{0.26,  3.87, 0.21, 1.62, 1.49, 0.07, 0.66, 0.25, 0.11, 0.74, 0.37, 0.21, 0.19},
  // Saloon
  Style{0.11,  4.24, 0.26, 1.64, 1.44, 0.06, 0.68, 0.27, 0.52, 0.72, 0.66, 0.22, 0.18},
  // Coupe
  Style{0.02,  4.00, 0.26, 1.63, 1.36, 0.04, 0.69, 0.31, 0.55, 0.68, 0.75, 0.24, 0.16},
  // Estate
  Style{0.16,  4.30, 0.22, 1.64, 1.49, 0.07, 0.66, 0.26, 0.11, 0.74, 0.40, 0.21, 0.19},
  // People carrier
  Style{0.08,  4.02, 0.27, 1.66, 1.67, 0.08, 0.62, 0.21, 0.07, 0.85, 0.20, 0.18, 0.21},
  // Minibus
  Style{0.015, 4.45, 0.25, 1.77, 1.98, 0.10, 0.59, 0.19, 0.05, 0.70, 0.12, 0.15, 0.24},
  // SUV
  Style{0.055, 4.22, 0.28, 1.73, 1.78, 0.13, 0.65, 0.26, 0.10, 0.62, 0.28, 0.18, 0.28}};
constexpr std::array kVans{
  // Car-based
  Style{0.25,  4.20, 0.25, 1.75, 1.88, 0.08, 0.59, 0.22, 0.05, 0.68, 0.12, 0.15, 0.23},
  // Minibus
  Style{0.45,  4.90, 0.30, 1.87, 2.08, 0.12, 0.58, 0.17, 0.05, 0.70, 0.12, 0.14, 0.25},
  // High roof
  Style{0.30,  6.10, 0.45, 2.10, 2.60, 0.18, 0.52, 0.13, 0.04, 0.95, 0.06, 0.12, 0.30}};
// As their makers state them.
constexpr std::array kPickups{
  // Mid-size
  Style{0.45,  5.25, 0.22, 1.86, 1.80, 0.06, 0.66, 0.24, 1.60, 0.66, 0.12, 0.17, 0.33},
  // Full-size
  Style{0.55,  5.85, 0.30, 2.03, 1.96, 0.07, 0.67, 0.24, 1.90, 0.68, 0.12, 0.17, 0.36}};
constexpr Style kKeiCar
       {1,     3.38, 0.03, 1.47, 1.70, 0.09, 0.58, 0.15, 0.05, 0.45, 0.10, 0.10, 0.17};
constexpr Style kCrossover
       {1,     4.20, 0.22, 1.66, 1.68, 0.08, 0.66, 0.25, 0.11, 0.72, 0.36, 0.20, 0.25};
// clang-format on

// Of KITTI's styles, with a larger share for some, and grown to the sizes that their makers state.
Style DrawCarStyle(Country country, Random& random) {
  Style style = DrawByShare<Style>(kCars, random);
  if (country == Country::kKitti) return style;
  const bool is_american = country == Country::kAmerica;
  const double other = random.Uniform();
  if (country == Country::kJapan && other > 0.65) return kKeiCar;
  if (other < (is_american ? 0.35 : 0.25)) {
    style = kCrossover;
  } else if (is_american && other < 0.8) {
    style = other < 0.68 ? kCars[3] : kCars.back();  // A saloon or an SUV.
  }
  style.length *= is_american ? 1.12 : 1.08;
  style.width *= is_american ? 1.13 : country == Country::kJapan ? 1.06 : 1.11;
  return style;
}

VehicleShape DrawShape(const Style& style, Random& random) {
  const double length = DrawAbout(random, style.length, style.length_deviation);
  const double width = DrawAbout(random, style.width + 0.08 * (length - style.length), 0.08);
  const double height = DrawAbout(random, style.height, style.height_deviation);
  // The gaps from the label's faces in to the bodywork. KITTI's boxes often cut a bumper off.
  const double front = DrawAbout(random, 0.005, 0.05);
  const double rear = DrawAbout(random, -0.012, 0.062);
  const double sides = DrawAbout(random, 0.02, 0.02);
  const double top = DrawAbout(random, 0.025, 0.024);
  const double bottom = DrawAbout(random, -0.005, 0.04);

  VehicleShape shape{
      .length = length - front - rear, .width = width - 2 * sides, .height = height - top - bottom};
  const auto about = [&](double mean, double spread) {
    return mean * (1 + random.Symmetric(spread));
  };
  shape.floor = about(style.floor, 0.2);
  shape.waist = about(style.waist, 0.05) * shape.height;
  shape.nose = about(0.78, 0.08) * shape.waist;
  shape.bonnet = about(style.bonnet, 0.12) * shape.length;
  shape.boot = about(style.boot, 0.25);
  shape.front_rake = about(style.front_rake, 0.15);
  shape.rear_rake = about(style.rear_rake, 0.3);
  shape.side_rake = about(style.side_rake, 0.25);
  shape.roundness = about(1, 0.4);
  shape.wheel_radius = about(0.19 + 0.027 * shape.length, 0.06);
  shape.label = {Vector(-shape.length / 2 - rear, -bottom, -width / 2),
                 Vector(shape.length / 2 + front, shape.height + top, width / 2)};
  return shape;
}

}  // namespace

Material DrawPaint(Random& random) {
  // Most paint sends little of a beam back, and black next to nothing.
  const double kind = random.Uniform();
  Material paint{.gloss = random.Uniform(0.4, 1)};
  if (kind < 0.25) {
    paint.color = DrawColor(random, 0.02, 0.15, 0.03);
    paint.reflectivity = 0.002 * std::pow(25, random.Uniform());
    paint.gloss *= 0.6;
  } else if (kind < 0.75) {
    paint.color = DrawColor(random, 0.08, 0.7, random.Chance(0.3) ? 0.2 : 0.03);
    paint.reflectivity = random.Uniform(0.05, 0.14);
  } else {
    paint.color = DrawColor(random, 0.3, 0.95, random.Chance(0.35) ? 0.45 : 0.02);
    paint.reflectivity = random.Uniform(0.1, 0.45);
  }
  return paint;
}

VehicleShape DrawCarShape(Country country, Random& random) {
  return DrawShape(DrawCarStyle(country, random), random);
}

VehicleShape DrawPickupShape(Random& random) {
  VehicleShape shape = DrawShape(DrawByShare<Style>(kPickups, random), random);
  shape.roundness *= 0.6;
  shape.nose = 0.9 * shape.waist;
  shape.has_bed = true;
  return shape;
}

VehicleShape DrawVanShape(Random& random) {
  VehicleShape shape = DrawShape(DrawByShare<Style>(kVans, random), random);
  shape.roundness *= 0.7;
  shape.has_rear_windows = random.Chance(0.45);
  return shape;
}

}  // namespace frustum::sim
