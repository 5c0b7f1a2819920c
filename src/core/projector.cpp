#include "frustum/projector.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include <Eigen/Eigenvalues>

#include "core/angles.hpp"

namespace frustum {
namespace {

constexpr double kMostAngle = Radians(85);
constexpr double kNearPlane = 0.05;

// How far from the centre a lens draws a ray whose angle to the axis has this tangent.
double DrawnRadius(const Lens& lens, double tangent) {
  const std::array<double, 8>& k = lens.distortion;
  if (lens.model == Lens::Model::kFisheye) {
    const double angle = std::atan(tangent);
    const double a2 = angle * angle;
    return angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3]))));
  }
  const double r2 = tangent * tangent;
  return tangent * (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) /
         (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
}

// What a lens that is not parallel to the sensor adds.
Eigen::Vector2d Tangential(const Lens& lens, const Eigen::Vector2d& ray) {
  if (lens.model == Lens::Model::kFisheye) return Eigen::Vector2d::Zero();
  const Eigen::Vector2d p(lens.distortion[3], lens.distortion[2]);
  const std::array<double, 4>& s = lens.thin_prism;
  const double r2 = ray.squaredNorm();
  return 2 * p.dot(ray) * ray + r2 * (p + Eigen::Vector2d(s[0] + r2 * s[1], s[2] + r2 * s[3]));
}

// The u of 1 + a x + b x² + c x³ = (1 - u₁ x)(1 - u₂ x)(1 - u₃ x).
Eigen::Vector3cd Factors(double a, double b, double c) {
  return Eigen::Matrix3d{{-a, -b, -c}, {1, 0, 0}, {0, 1, 0}}.eigenvalues();
}

std::array<double, 3> Multiplied(const Eigen::Vector3cd& u) {
  return {-u.sum().real(), (u[0] * u[1] + u[0] * u[2] + u[1] * u[2]).real(), -u.prod().real()};
}

// A fit of the rational model often puts a zero of the denominator within the image, beside one of
// the numerator. The pair changes nothing but in a thin ring, where the lens would seem to end.
Lens WithoutCancellingPoles(Lens lens) {
  std::array<double, 8>& k = lens.distortion;
  if (lens.model == Lens::Model::kFisheye || (k[5] == 0 && k[6] == 0 && k[7] == 0)) return lens;
  Eigen::Vector3cd above = Factors(k[0], k[1], k[4]);
  Eigen::Vector3cd below = Factors(k[5], k[6], k[7]);
  bool has_pair = false;
  for (std::complex<double>& pole : below) {
    if (!(std::abs(pole.imag()) < 0.05 * pole.real())) continue;
    Eigen::Index nearest = 0;
    if ((above.array() - pole).abs().minCoeff(&nearest) > 2e-3 * pole.real()) continue;
    above[nearest] = pole = 0;
    has_pair = true;
  }
  if (!has_pair) return lens;
  const auto [k1, k2, k3] = Multiplied(above);
  const auto [k4, k5, k6] = Multiplied(below);
  k = {k1, k2, k[2], k[3], k3, k4, k5, k6};
  return lens;
}

// A calibration is fitted within the image. Further out its polynomial may turn back.
double FindReach(const Lens& lens) {
  constexpr int kSteps = 850;
  const double tangential = Tangential(lens, {1, 0}).norm() + Tangential(lens, {0, 1}).norm();
  double reach = 0;
  double radius = 0;
  for (int step = 1; step <= kSteps; ++step) {
    const double tangent = std::tan(kMostAngle * step / kSteps);
    const double next = DrawnRadius(lens, tangent) - tangential * tangent * tangent;
    if (!(next > radius)) break;
    reach = tangent;
    radius = next;
  }
  return reach;
}

// The tangent, up to `reach`, that is drawn at `radius`.
double FindTangent(const Lens& lens, double radius, double reach) {
  double low = 0;
  double high = reach;
  for (int step = 0; step < 48; ++step) {
    const double middle = (low + high) / 2;
    (DrawnRadius(lens, middle) < radius ? low : high) = middle;
  }
  return low;
}

}  // namespace

Projector::Projector(const Calibration& calibration)
    : image_from_camera_(calibration.image_from_camera),
      ray_from_pixel_(calibration.image_from_camera.leftCols<3>().inverse()),
      lens_(WithoutCancellingPoles(calibration.lens)),
      is_ideal_(lens_.IsIdeal()) {
  if (!is_ideal_) reach_ = FindReach(lens_);
}

Eigen::Vector2d Projector::Distort(const Eigen::Vector2d& ray) const {
  const double tangent = ray.norm();
  return tangent == 0 ? ray
                      : ray * (DrawnRadius(lens_, tangent) / tangent) + Tangential(lens_, ray);
}

std::optional<Eigen::Vector2d> Projector::Pixel(const Eigen::Vector3d& in_camera) const {
  const Eigen::Vector3d ideal = image_from_camera_ * in_camera.homogeneous();
  if (!(ideal.z() > 0)) return std::nullopt;
  if (is_ideal_) return ideal.hnormalized();
  const Eigen::Vector2d ray = (ray_from_pixel_ * ideal).hnormalized();
  if (!(ray.squaredNorm() <= reach_ * reach_)) return std::nullopt;
  return (image_from_camera_.leftCols<3>() * Distort(ray).homogeneous()).hnormalized();
}

Eigen::Vector2d Projector::Undistort(const Eigen::Vector2d& pixel) const {
  if (is_ideal_) return pixel;
  const Eigen::Vector2d drawn = (ray_from_pixel_ * pixel.homogeneous()).hnormalized();
  // The tangential part is small, so taking it from the last estimate converges quickly.
  Eigen::Vector2d ray = Eigen::Vector2d::Zero();
  for (int step = 0; step < 12; ++step) {
    const Eigen::Vector2d radial = drawn - Tangential(lens_, ray);
    ray = radial.normalized() * FindTangent(lens_, radial.norm(), reach_);
  }
  return (image_from_camera_.leftCols<3>() * ray.homogeneous()).hnormalized();
}

Eigen::Vector3d Projector::PointAt(const Eigen::Vector2d& pixel, double depth) const {
  const Eigen::Vector3d ray = ray_from_pixel_ * Undistort(pixel).homogeneous();
  return ray * (depth / ray.z()) - ray_from_pixel_ * image_from_camera_.col(3);
}

Box2d Projector::Outline(const std::array<Eigen::Vector3d, 8>& corners) const {
  Eigen::AlignedBox2d outline;
  // A lens bends an edge, so points along it are needed too.
  const int pieces = is_ideal_ ? 1 : 32;
  const auto add_edge = [&](Eigen::Vector3d a, Eigen::Vector3d b) {
    if (a.z() < b.z()) std::swap(a, b);
    if (!(a.z() > kNearPlane)) return;
    if (b.z() < kNearPlane) b = a + (b - a) * (a.z() - kNearPlane) / (a.z() - b.z());
    for (int i = 0; i <= pieces; ++i) {
      if (const auto pixel = Pixel(a + (b - a) * i / pieces)) outline.extend(*pixel);
    }
  };
  for (int i = 0; i < 4; ++i) {
    add_edge(corners[i], corners[(i + 1) % 4]);
    add_edge(corners[i + 4], corners[(i + 1) % 4 + 4]);
    add_edge(corners[i], corners[i + 4]);
  }
  if (outline.isEmpty()) return {};
  return {outline.min().x(), outline.min().y(), outline.max().x(), outline.max().y()};
}

}  // namespace frustum
