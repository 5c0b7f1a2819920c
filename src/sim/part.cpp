#include "sim/part.hpp"

#include <algorithm>
#include <cmath>

namespace frustum::sim {
namespace {

// The camera ignores what is more transparent than this, such as spokes and wire fences.
constexpr double kInvisible = 0.7;
constexpr double kFar = 1e12;

Stretch StretchInCuts(const std::vector<HalfSpace>& cuts, const Ray& ray, Stretch stretch) {
  for (const HalfSpace& cut : cuts) {
    const double approach = cut.normal.dot(ray.direction);
    const double room = cut.offset - cut.normal.dot(ray.origin);
    if (approach < 0) {
      stretch.enter = std::max(stretch.enter, room / approach);
    } else if (approach > 0) {
      stretch.leave = std::min(stretch.leave, room / approach);
    } else if (room < 0) {
      return {};
    }
    if (stretch.enter > stretch.leave) break;
  }
  return stretch;
}

Stretch StretchInRoundShape(const Part& part, const Ray& ray) {
  Vector origin = part.unit_from_body * ray.origin;
  Vector direction = part.unit_from_body.linear() * ray.direction;
  Stretch stretch{-kFar, kFar};
  if (part.shape == Part::Shape::kCylinder) {
    const double low = (-1 - origin.z()) / direction.z();
    const double high = (1 - origin.z()) / direction.z();
    stretch = {std::min(low, high), std::max(low, high)};
    origin.z() = direction.z() = 0;
  }
  // Where |origin + t direction| = 1.
  const double a = direction.squaredNorm();
  const double b = origin.dot(direction);
  const double c = origin.squaredNorm() - 1;
  if (a == 0) return c > 0 ? Stretch{} : stretch;
  if (b * b < a * c) return {};
  const double root = std::sqrt(b * b - a * c);
  return {std::max(stretch.enter, (-b - root) / a), std::min(stretch.leave, (-b + root) / a)};
}

// Of the face that a point of the surface is on.
Vector NormalAt(const Part& part, const Vector& point) {
  constexpr double kOnFace = 1e-9;
  if (part.shape == Part::Shape::kBlock) {
    for (const HalfSpace& cut : part.cuts) {
      if (cut.normal.dot(point) > cut.offset - kOnFace) return cut.normal;
    }
    const Vector offset = point - part.bounds.center();
    int axis = 0;
    (offset.cwiseAbs() - part.bounds.sizes() / 2).maxCoeff(&axis);
    return std::copysign(1, offset[axis]) * Vector::Unit(axis);
  }
  Vector unit = part.unit_from_body * point;
  if (part.shape == Part::Shape::kCylinder) {
    const bool on_cap = std::abs(unit.z()) > 1 - kOnFace;
    unit = unit.cwiseProduct(on_cap ? Vector(0, 0, 1) : Vector(1, 1, 0));
  }
  return part.unit_from_body.linear().transpose() * unit;
}

const Material& MaterialAt(const Part& part, Vector point, Vector normal) {
  point.z() = std::abs(point.z());
  normal.z() = std::abs(normal.z());
  for (const Patch& patch : part.patches) {
    if (!patch.zone.contains(point)) continue;
    if (patch.facing && patch.facing->dot(normal) < 1 - 1e-6) continue;
    const Vector offset = (point - patch.zone.center()).cwiseQuotient(patch.zone.sizes());
    if (!patch.is_round || offset.head<2>().squaredNorm() < 0.25) return patch.material;
  }
  return part.material;
}

}  // namespace

Hit Part::Intersect(const Ray& ray, Stretch in_bounds, Random* beam) const {
  const Stretch stretch = shape == Shape::kBlock ? StretchInCuts(cuts, ray, in_bounds)
                                                 : StretchInRoundShape(*this, ray);
  if (stretch.IsEmpty() || stretch.enter <= 0) return {};
  if (beam != nullptr && material.depth > 0) {
    const double distance = stretch.enter - material.depth * std::log(1 - beam->Uniform());
    return distance < stretch.leave ? Hit{distance, -ray.direction, &material} : Hit{};
  }
  for (const double distance : {stretch.enter, stretch.leave}) {
    const Vector normal = NormalAt(*this, ray.At(distance));
    const Material& surface = MaterialAt(*this, ray.At(distance), normal);
    const bool passes = beam == nullptr
                            ? surface.transparency > kInvisible
                            : surface.transparency > 0 && beam->Chance(surface.transparency);
    if (!passes) return {distance, normal, &surface};
    if (patches.empty()) break;  // A sheet, such as a fence, is passed once.
  }
  return {};
}

}  // namespace frustum::sim
