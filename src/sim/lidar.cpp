#include "sim/lidar.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "geometry/boxes.hpp"

namespace frustum::sim {
namespace {

using Candidates = std::vector<std::vector<const Body*>>;

// For each firing of a turn, the bodies that its beams can meet.
Candidates SortByAzimuth(const World& world, const Eigen::Affine3d& lidar_from_world, int steps) {
  Candidates candidates(steps);
  const auto azimuth_of = [&](const Vector& in_world) {
    const Vector in_lidar = lidar_from_world * in_world;
    return std::atan2(in_lidar.y(), in_lidar.x());
  };
  for (const Body& body : world.bodies) {
    const Box3d box = body.Box();
    const double middle = azimuth_of(box.Center());
    double low = 0;
    double high = 0;
    for (const Vector& corner : Corners(box)) {
      const double offset = WrapAngle(azimuth_of(corner) - middle);
      low = std::min(low, offset);
      high = std::max(high, offset);
    }
    // Corners that span half a turn surround the LiDAR's axis.
    const int first = static_cast<int>(std::floor((middle + low) / (2 * kPi) * steps)) - 1;
    const int count =
        high - low >= kPi ? steps : static_cast<int>((high - low) / (2 * kPi) * steps) + 4;
    for (int i = 0; i < count; ++i) candidates[(first + i + 2 * steps) % steps].push_back(&body);
  }
  return candidates;
}

struct Return {
  double range = 0;
  double intensity = 0;
};

std::optional<Return> Fire(const World& world, const std::vector<const Body*>& bodies,
                           const Ray& ray, const LidarModel& lidar, Random& beam) {
  Hit hit = world.IntersectRoad(ray);
  for (const Body* body : bodies) body->Intersect(ray, &beam, hit);
  if (hit.distance > lidar.max_range || beam.Chance(lidar.dropout)) return std::nullopt;

  const double incidence = std::abs(hit.normal.dot(ray.direction));
  const double brightness = hit.material->reflectivity * (0.7 + 0.3 * incidence);
  // A dark surface is lost well before the full range.
  const double reach = lidar.max_range * std::min(1.0, 0.4 + 2.5 * brightness);
  if (hit.distance > reach * beam.Uniform(0.7, 1.3)) return std::nullopt;
  return Return{beam.Normal(hit.distance, lidar.range_noise),
                std::clamp(beam.Normal(brightness, 0.05), 0.0, 1.0)};
}

}  // namespace

PointCloud Scan(const World& world, const Rig& rig, Coverage coverage, Random& random) {
  const LidarModel& lidar = rig.lidar;
  const Calibration calibration = rig.GetCalibration();
  const Eigen::Affine3d world_from_lidar =
      world.world_from_camera * Eigen::Affine3d(calibration.camera_from_lidar);
  const Candidates candidates =
      SortByAzimuth(world, world_from_lidar.inverse(), lidar.azimuth_steps);
  const Box2d image{0, 0, static_cast<double>(rig.camera.width),
                    static_cast<double>(rig.camera.height)};
  const auto is_wanted = [&](const Eigen::Vector3f& point) {
    if (coverage == Coverage::kFullTurn) return true;
    const Vector pixel = calibration.image_from_camera *
                         (calibration.camera_from_lidar * point.cast<double>()).homogeneous();
    return pixel.z() > 0 && image.Contains(pixel.x() / pixel.z(), pixel.y() / pixel.z());
  };
  const bool skips_rear = coverage == Coverage::kCameraView && rig.camera.position[0] >= 0;

  PointCloud cloud;
  const std::uint64_t seed = random.Bits();
  for (int beam = 0; beam < lidar.beams; ++beam) {
    const double elevation = lidar.Elevation(beam);
    const double phase = random.Uniform();  // The beams do not fire at the same azimuths.
    for (int step = 0; step < lidar.azimuth_steps; ++step) {
      const double azimuth = 2 * kPi * (step + phase) / lidar.azimuth_steps;
      if (skips_rear && azimuth > kPi / 2 && azimuth < 3 * kPi / 2) continue;
      const Vector direction(std::cos(elevation) * std::cos(azimuth),
                             std::cos(elevation) * std::sin(azimuth), std::sin(elevation));
      Random shot({seed, static_cast<std::uint64_t>(beam) * lidar.azimuth_steps + step});
      const std::optional<Return> echo = Fire(
          world, candidates[step],
          {world_from_lidar.translation(), world_from_lidar.linear() * direction}, lidar, shot);
      if (!echo) continue;
      const Eigen::Vector3f point = (echo->range * direction).cast<float>();
      if (!is_wanted(point)) continue;
      cloud.points.push_back(point);
      cloud.intensities.push_back(static_cast<float>(echo->intensity));
    }
  }
  return cloud;
}

}  // namespace frustum::sim
