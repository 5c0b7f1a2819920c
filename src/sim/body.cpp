#include "sim/body.hpp"

#include "geometry/boxes.hpp"

namespace frustum::sim {

void Body::Add(Part part) {
  bounds_.extend(part.bounds);
  parts_.push_back(std::move(part));
}

void Body::AddBlock(const Vector& low, const Vector& high, const Material& material,
                    std::vector<HalfSpace> cuts) {
  Add({Part::Shape::kBlock, material, {low.cwiseMin(high), low.cwiseMax(high)}, std::move(cuts)});
}

void Body::AddEllipsoid(const Vector& center, const Vector& radii, const Material& material) {
  Part part{Part::Shape::kSphere, material, {center - radii, center + radii}};
  part.unit_from_body.scale(radii.cwiseInverse()).translate(-center);
  Add(std::move(part));
}

void Body::AddCylinder(const Vector& from, const Vector& to, double radius,
                       const Material& material) {
  const Vector axis = (to - from).normalized();
  const Vector reach = radius * (1 - axis.array().square()).max(0).sqrt();
  Part part{
      Part::Shape::kCylinder, material, {from.cwiseMin(to) - reach, from.cwiseMax(to) + reach}};
  Eigen::Matrix3d rows;
  rows.row(0) = axis.unitOrthogonal() / radius;
  rows.row(1) = axis.cross(axis.unitOrthogonal()) / radius;
  rows.row(2) = 2 * axis / (to - from).norm();
  part.unit_from_body.linear() = rows;
  part.unit_from_body.translation() = -rows * (from + to) / 2;
  Add(std::move(part));
}

void Body::Place(const Vector& bottom_center, double heading, double pitch, double roll) {
  position_ = bottom_center;
  heading_ = heading;
  const Eigen::Matrix3d untilt(Eigen::AngleAxisd(roll, Vector::UnitX()) *
                               Eigen::AngleAxisd(-pitch, Vector::UnitZ()));
  body_from_world_ = untilt * Vector(1, -1, 1).asDiagonal() * TurnAboutY(-heading);
}

void Body::Move(const Vector& shift, double turn) {
  position_ += shift;
  heading_ += turn;
  body_from_world_ *= TurnAboutY(-turn);
}

KittiBox Body::InWorld(const Eigen::AlignedBox3d& box) const {
  const Vector center = position_ + body_from_world_.transpose() * box.center();
  const Vector size = box.sizes();
  return {center + Vector(0, size.y() / 2, 0), size.x(), size.z(), size.y(), heading_};
}

std::array<Vector, 8> Body::Corners() const {
  std::array<Vector, 8> corners;
  for (int i = 0; i < 8; ++i) {
    const Vector corner = bounds_.corner(static_cast<Eigen::AlignedBox3d::CornerType>(i));
    corners.at(i) = position_ + body_from_world_.transpose() * corner;
  }
  return corners;
}

double Body::DistanceFrom(const Vector& point) const {
  return bounds_.exteriorDistance(Vector(body_from_world_ * (point - position_)));
}

bool Body::Intersect(const Ray& ray, Random* beam, Hit& hit) const {
  const Ray local{body_from_world_ * (ray.origin - position_), body_from_world_ * ray.direction};
  const Vector inverse_direction = local.direction.cwiseInverse();
  const Stretch whole = StretchInBox(bounds_, local.origin, inverse_direction);
  if (whole.IsEmpty() || whole.enter >= hit.distance) return false;

  bool is_nearer = false;
  for (const Part& part : parts_) {
    const Stretch in_bounds = StretchInBox(part.bounds, local.origin, inverse_direction);
    if (in_bounds.IsEmpty() || in_bounds.enter >= hit.distance) continue;
    const Hit candidate = part.Intersect(local, in_bounds, beam);
    if (candidate.distance >= hit.distance) continue;
    hit = candidate;
    is_nearer = true;
  }
  if (is_nearer) hit.normal = (body_from_world_.transpose() * hit.normal).normalized();
  return is_nearer;
}

}  // namespace frustum::sim
