#include "sim/landscape.hpp"

#include <cmath>

#include "core/upright.hpp"
#include "sim/models.hpp"

namespace frustum::sim {

Landscape::Landscape(Random& random)
    : curvature_(random.Chance(0.3) ? random.Symmetric(1.0 / 200) : 0) {
  const double steepness = random.Chance(0.5) ? 0.01 : random.Uniform(0.01, 0.06);
  for (Wave& wave : waves_) {
    const double rate = 2 * kPi / LogUniform(random, 40, 300);
    const Eigen::Rotation2Dd turn(random.Symmetric(kPi));
    wave = {turn * Eigen::Vector2d(rate, 0), random.Symmetric(kPi), steepness / rate};
  }
}

Vector Landscape::Moved(Vector at) const {
  for (const Wave& wave : waves_) {
    at.z() += wave.height * std::sin(static_cast<float>(wave.rate.dot(at.head<2>()) + wave.phase));
  }
  if (curvature_ == 0) return at;
  const double radius = 1 / curvature_ - at.y();
  const double turn = curvature_ * at.x();
  return {radius * std::sin(turn), 1 / curvature_ - radius * std::cos(turn), at.z()};
}

void Landscape::Apply(LabelledScan& scan) const {
  const Vector origin = Moved(Vector::Zero());
  for (Eigen::Vector3f& point : scan.points)
    point = (Moved(point.cast<double>()) - origin).cast<float>();
  for (FrameObject& object : scan.objects) {
    LidarBox& box = object.box;
    const Vector half = box.axes.col(0) * box.size.x() / 2;
    const Vector along = Moved(box.center + half) - Moved(box.center - half);
    box.center = Moved(box.center) - origin;
    box.size.x() = along.head<2>().norm();
    box.axes = YawAxes(std::atan2(along.y(), along.x()));
  }
}

Transform Landscape::Carried(const Transform& street_from_sensor) const {
  const Vector at = street_from_sensor.translation();
  const auto step = [&](const Vector& way) -> Vector { return Moved(at + way) - Moved(at - way); };
  Eigen::Matrix3d turn;
  turn.col(0) = step(Vector::UnitX()).normalized();
  turn.col(2) = turn.col(0).cross(step(Vector::UnitY())).normalized();
  turn.col(1) = turn.col(2).cross(turn.col(0));
  Transform carried(turn * street_from_sensor.linear());
  carried.translation() = Moved(at) - Moved(Vector::Zero());
  return carried;
}

}  // namespace frustum::sim
