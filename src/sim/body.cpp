#include "sim/body.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

// The stretch of a ray that lies inside a convex shape, narrowed by one surface after another.
struct Stretch {
  double enter = -std::numeric_limits<double>::infinity();
  double leave = std::numeric_limits<double>::infinity();
  Vector normal = Vector::UnitY();  // At `enter`.

  bool IsEmpty() const { return !(enter <= leave && leave > 0); }

  void Narrow(double from, double to, const Vector& normal_at_from) {
    if (from > enter) {
      enter = from;
      normal = normal_at_from;
    }
    leave = std::min(leave, to);
  }

  void NarrowToBox(const Eigen::AlignedBox3d& box, const Vector& origin,
                   const Vector& inverse_direction) {
    for (int axis = 0; axis < 3; ++axis) {
      const double low = (box.min()[axis] - origin[axis]) * inverse_direction[axis];
      const double high = (box.max()[axis] - origin[axis]) * inverse_direction[axis];
      Narrow(std::min(low, high), std::max(low, high), Vector::Unit(axis) * (low < high ? -1 : 1));
    }
  }

  void NarrowToHalfSpace(const HalfSpace& half, const Vector& origin, const Vector& direction) {
    const double approach = half.normal.dot(direction);
    const double room = half.offset - half.normal.dot(origin);
    if (approach < 0) {
      Narrow(room / approach, leave, half.normal);
    } else if (approach > 0) {
      Narrow(enter, room / approach, normal);
    } else if (room < 0) {
      leave = -1;
    }
  }

  // To |origin + t direction| <= 1.
  void NarrowToUnitBall(const Vector& origin, const Vector& direction) {
    const double a = direction.squaredNorm();
    const double b = origin.dot(direction);
    const double c = origin.squaredNorm() - 1;
    if (b * b - a * c < 0 || (a == 0 && c > 0)) {
      leave = -1;
    } else if (a > 0) {
      const double root = std::sqrt(b * b - a * c);
      Narrow((-b - root) / a, (-b + root) / a, origin + (-b - root) / a * direction);
    }
  }
};

}  // namespace

void Body::Add(Part part) {
  bounds_.extend(part.bounds);
  parts_.push_back(std::move(part));
}

void Body::AddBlock(const Vector& low, const Vector& high, const Material& material,
                    std::vector<HalfSpace> cuts) {
  Add({Shape::kBlock, material, {low.cwiseMin(high), low.cwiseMax(high)}, std::move(cuts)});
}

void Body::AddEllipsoid(const Vector& center, const Vector& radii, const Material& material) {
  Part part{Shape::kSphere, material, {center - radii, center + radii}};
  part.unit_from_body.scale(radii.cwiseInverse()).translate(-center);
  Add(std::move(part));
}

void Body::AddCylinder(const Vector& from, const Vector& to, double radius,
                       const Material& material) {
  const Vector axis = (to - from).normalized();
  const Vector reach = radius * (1 - axis.array().square()).max(0).sqrt();
  Part part{Shape::kCylinder, material, {from.cwiseMin(to) - reach, from.cwiseMax(to) + reach}};
  Eigen::Matrix3d rows;
  rows.row(0) = axis.unitOrthogonal() / radius;
  rows.row(1) = axis.cross(axis.unitOrthogonal()) / radius;
  rows.row(2) = 2 * axis / (to - from).norm();
  part.unit_from_body.linear() = rows;
  part.unit_from_body.translation() = -rows * (from + to) / 2;
  Add(std::move(part));
}

void Body::Place(const Vector& bottom_center, double heading) {
  position_ = bottom_center;
  heading_ = heading;
  body_from_world_ = Vector(1, -1, 1).asDiagonal() * TurnAboutY(-heading);
}

Box3d Body::Box() const {
  const Vector base(bounds_.center().x(), bounds_.min().y(), bounds_.center().z());
  return {position_ + body_from_world_.transpose() * base, bounds_.sizes().x(), bounds_.sizes().z(),
          bounds_.sizes().y(), heading_};
}

Hit Body::IntersectPart(const Part& part, const Ray& ray, const Vector& inverse_direction) {
  Stretch stretch;
  stretch.NarrowToBox(part.bounds, ray.origin, inverse_direction);
  if (stretch.IsEmpty()) return {};
  if (part.shape == Shape::kBlock) {
    for (const HalfSpace& cut : part.cuts) {
      stretch.NarrowToHalfSpace(cut, ray.origin, ray.direction);
    }
  } else {
    Vector origin = part.unit_from_body * ray.origin;
    Vector direction = part.unit_from_body.linear() * ray.direction;
    stretch = {};
    if (part.shape == Shape::kCylinder) {
      for (const double side : {-1, 1}) {
        stretch.NarrowToHalfSpace({side * Vector::UnitZ(), 1}, origin, direction);
      }
      origin.z() = direction.z() = 0;
    }
    stretch.NarrowToUnitBall(origin, direction);
    stretch.normal = part.unit_from_body.linear().transpose() * stretch.normal;
  }
  if (stretch.IsEmpty() || stretch.enter <= 0) return {};
  return {stretch.enter, stretch.normal, &part.material};
}

bool Body::Intersect(const Ray& ray, Random* beam, Hit& hit) const {
  const Ray local{body_from_world_ * (ray.origin - position_), body_from_world_ * ray.direction};
  const Vector inverse_direction = local.direction.cwiseInverse();
  Stretch whole;
  whole.NarrowToBox(bounds_, local.origin, inverse_direction);
  if (whole.IsEmpty() || whole.enter >= hit.distance) return false;

  bool is_nearer = false;
  for (const Part& part : parts_) {
    const Hit candidate = IntersectPart(part, local, inverse_direction);
    if (candidate.distance >= hit.distance) continue;
    if (beam != nullptr && part.material.transparency > 0 &&
        beam->Chance(part.material.transparency))
      continue;
    hit = candidate;
    is_nearer = true;
  }
  if (is_nearer) hit.normal = (body_from_world_.transpose() * hit.normal).normalized();
  return is_nearer;
}

}  // namespace frustum::sim
