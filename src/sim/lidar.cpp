#include "sim/lidar.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/candidates.hpp"
#include "sim/echo.hpp"

namespace frustum::sim {
namespace {

// A beam is about as wide as a step. So beside an edge it often returns from the nearer surface,
// which fattens things, or from between two surfaces that are too close to tell apart.
Hit AtEdge(const Hit& own, const Hit& before, const Hit& after, Random& shot) {
  constexpr double kLeastGap = 0.3;
  constexpr double kMostMixedGap = 1.5;
  const Hit& beside = before.distance < after.distance ? before : after;
  const double gap = own.distance - beside.distance;
  if (!(gap > kLeastGap) || !shot.Chance(0.55)) return own;
  Hit hit = beside;
  if (gap < kMostMixedGap) hit.distance += gap * shot.Uniform();
  return hit;
}

// One turn, whose steps count from the azimuth -pi.
class Sweep {
 public:
  Sweep(const World& world, const SimulatedRig& rig, double half_view)
      : world_(world),
        lidar_(rig.lidar),
        sway_(rig.quirks.sway),
        world_from_lidar_(world.world_from_camera *
                          Eigen::Affine3d(rig.GetCalibration().camera_from_lidar)),
        // With room for the firings beside, which a return at an edge depends on.
        first_step_(std::max(0, StepOf(-half_view) - 3)),
        end_step_(std::min(lidar_.azimuth_steps, StepOf(half_view) + 3)),
        candidates_(lidar_.azimuth_steps) {
    for (int step = first_step_; step < end_step_; ++step) {
      bearings_.emplace_back(std::cos(AzimuthOf(step)), std::sin(AzimuthOf(step)));
    }
    double slack = 0;
    for (const double height : lidar_.beam_heights) slack = std::max(slack, std::abs(height));
    slack += world.travel.norm() / 2;
    for (const Candidate& body : SortByDistance(world, world_from_lidar_.translation(), slack)) {
      if (body.nearest < lidar_.max_range) AddCandidate(body);
    }
  }

  // Calls `keep` with the position and intensity of each of a laser's returns.
  template <typename Keep>
  void Fire(const Laser& laser, std::uint64_t seed, const Keep& keep) const {
    const Eigen::Matrix2d delay(Eigen::Rotation2Dd(2 * kPi * laser.phase / lidar_.azimuth_steps));
    const Eigen::Vector2d fired(std::cos(laser.true_elevation), std::sin(laser.true_elevation));
    const Eigen::Vector2d reported(std::cos(laser.elevation), std::sin(laser.elevation));
    const Vector start(0, 0, laser.height);
    const Vector origin = world_from_lidar_ * start;
    const auto direction = [&](int step, Eigen::Vector2d rise) -> Vector {
      if (sway_ > 0) {
        const double wave = (4 + 5 * laser.phase) * AzimuthOf(step) + 1000 * laser.phase;
        rise = Eigen::Rotation2Dd(sway_ * std::sin(wave)) * rise;
      }
      const Eigen::Vector2d bearing = delay * bearings_[step - first_step_];
      return {rise.x() * bearing.x(), rise.x() * bearing.y(), rise.y()};
    };
    const auto trace = [&](int step) -> Shot {
      if (step == end_step_) return {};
      Shot shot{.direction = world_from_lidar_.linear() * direction(step, fired),
                .random = Random({seed + step})};
      shot.hit = Trace({origin + world_.TravelAt(AzimuthOf(step)), shot.direction},
                       candidates_[step], shot.random);
      return shot;
    };

    Hit before;
    Shot next = trace(first_step_);
    for (int step = first_step_; step < end_step_; ++step) {
      Shot shot = std::exchange(next, trace(step + 1));
      const Hit hit = AtEdge(shot.hit, before, next.hit, shot.random);
      before = shot.hit;
      if (const auto echo = Measure(hit, shot.direction, lidar_, laser, shot.random)) {
        const Vector point = start + echo->range * direction(step, reported);
        keep(point.cast<float>(), echo->intensity);
      }
    }
  }

 private:
  struct Shot {
    Vector direction = Vector::Zero();
    Random random{0};
    Hit hit;
  };

  double AzimuthOf(int step) const { return 2 * kPi * step / lidar_.azimuth_steps - kPi; }
  int StepOf(double azimuth) const {
    return static_cast<int>(std::floor((azimuth + kPi) / (2 * kPi) * lidar_.azimuth_steps));
  }

  // To the steps whose beams can meet it, from anywhere on the rig's way.
  void AddCandidate(const Candidate& candidate) {
    const auto azimuth_of = [&](const Vector& in_world) {
      const Vector in_lidar =
          world_from_lidar_.linear().transpose() * (in_world - world_from_lidar_.translation());
      return std::atan2(in_lidar.y(), in_lidar.x());
    };
    const std::array<Vector, 8> corners = world_.bodies[candidate.index].Corners();
    const double middle = azimuth_of((corners.front() + corners.back()) / 2);
    double low = 0;
    double high = 0;
    for (const Vector& corner : corners) {
      for (const double end : {-kPi, kPi}) {
        const double offset = WrapAngle(azimuth_of(corner - world_.TravelAt(end)) - middle);
        low = std::min(low, offset);
        high = std::max(high, offset);
      }
    }
    const int steps = lidar_.azimuth_steps;
    const int first = StepOf(middle + low) - 1;
    // Corners that span half a turn surround the LiDAR's axis.
    const int count = high - low >= kPi ? steps : StepOf(middle + high) - first + 1;
    for (int i = 0; i < count; ++i) {
      const int step = (first + i + 2 * steps) % steps;
      if (step >= first_step_ && step < end_step_) candidates_[step].push_back(candidate);
    }
  }

  Hit Trace(const Ray& ray, const std::vector<Candidate>& candidates, Random& shot) const {
    Hit hit = world_.IntersectRoad(ray);
    if (hit.material != nullptr && hit.material->depth > 0) {  // Grass stands above the ground.
      const double steepness = std::max(0.1, -hit.normal.dot(ray.direction));
      hit.distance -= std::min(hit.distance / 2, hit.material->depth / steepness) * shot.Uniform();
      hit.normal = (hit.normal - 0.4 * ray.direction).normalized();
    }
    IntersectCandidates(world_, candidates, ray, &shot, hit);
    return hit;
  }

  const World& world_;
  const LidarModel& lidar_;
  double sway_;
  Eigen::Affine3d world_from_lidar_;
  int first_step_;
  int end_step_;
  std::vector<std::vector<Candidate>> candidates_;  // For each step.
  std::vector<Eigen::Vector2d> bearings_;           // From the first step on.
};

}  // namespace

double HalfView(const CameraModel& camera) {
  const double center = camera.principal_point[0];
  const double tangent = std::max(center, camera.width - center) / camera.focal_length[0];
  return camera.position[0] * tangent >= std::abs(camera.position[1]) ? std::atan(tangent) : kPi;
}

Scan CastBeams(const World& world, const SimulatedRig& rig, Coverage coverage, Random& random) {
  const Calibration calibration = rig.GetCalibration();
  const Box2d image{0, 0, static_cast<double>(rig.camera.width),
                    static_cast<double>(rig.camera.height)};
  const auto is_wanted = [&](const Eigen::Vector3f& point) {
    if (coverage != Coverage::kCameraView) return true;
    const Vector pixel = calibration.image_from_camera *
                         (calibration.camera_from_lidar * point.cast<double>()).homogeneous();
    return pixel.z() > 0 && image.Contains(pixel.x() / pixel.z(), pixel.y() / pixel.z());
  };

  const double half_view =
      coverage == Coverage::kHalfView ? rig.quirks.half_view : HalfView(rig.camera);
  const Sweep sweep(world, rig, coverage == Coverage::kFullTurn ? kPi : half_view);
  Scan cloud;
  for (int beam = 0; beam < rig.lidar.beams; ++beam) {
    const Laser laser = DrawLaser(rig.lidar, beam, random);
    sweep.Fire(laser, random.Bits(), [&](const Eigen::Vector3f& point, double intensity) {
      if (!is_wanted(point)) return;
      cloud.points.push_back(point);
      cloud.intensities.push_back(static_cast<float>(intensity));
    });
  }
  return cloud;
}

}  // namespace frustum::sim
