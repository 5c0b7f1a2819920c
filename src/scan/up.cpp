#include "scan/up.hpp"

#include <algorithm>
#include <utility>

#include "core/frames.hpp"
#include "core/random.hpp"
#include "core/upright.hpp"
#include "scan/ground.hpp"
#include "scan/ground_map.hpp"

namespace frustum {
namespace {

// A road's camber and a vehicle's sway tilt the near ground by less.
constexpr double kLeastMountingTilt = Radians(4);

// Quicker than SampleReturns() on a large scan.
std::vector<Eigen::Vector3d> DrawReturns(const Scan& scan) {
  constexpr std::size_t kDraws = 12'000;
  if (scan.points.size() <= kDraws) return SampleReturns(scan, kDraws);
  Scan drawn;
  Random random({0});
  while (drawn.points.size() < kDraws)
    drawn.points.push_back(scan.points[random.Index(scan.points.size())]);
  return SampleReturns(drawn, kDraws);
}

bool IsNearly(const Eigen::Vector3d& a, const Eigen::Vector3d& b) {
  return a.dot(b) > std::cos(kLeastMountingTilt);
}

Eigen::Vector3d ChooseUp(const Scan& scan, std::span<const View> views) {
  std::vector<View> sure;
  for (const View& view : views) {
    if (!view.calibration.guesses_up) sure.push_back({.calibration = view.calibration});
  }
  if (!sure.empty()) return UpOf(sure);
  const std::vector<Eigen::Vector3d> returns = SampleReturns(scan, 10'000);
  Eigen::Vector3d up = Eigen::Vector3d::UnitZ();
  // A wall may have more points than the road has, and few LiDARs have another up than z.
  double most = 1.5 * FloorShare(returns, up);
  for (const View& view : views) {
    const Eigen::Vector3d guess = GuessUp(view.calibration.camera_from_lidar);
    if (const double share = FloorShare(returns, guess); share >= most) {
      most = share;
      up = guess;
    }
  }
  return up;
}

// It keeps the LiDAR's height.
void Relevel(const Eigen::Vector3d& old_up, const Eigen::Vector3d& up, Calibration& camera) {
  const double above_lidar = old_up.dot(camera.camera_from_lidar.inverse().translation());
  Level(up, kKittiCameraHeight - camera.level_from_camera.translation().y() - above_lidar, camera);
}

}  // namespace

Eigen::Vector3d MeasureUp(std::span<const Scan> scans, const Eigen::Vector3d& usual) {
  std::vector<Eigen::Vector3d> ups;
  for (const Scan& scan : scans) {
    if (const std::optional<Ground> ground = FindGround(DrawReturns(scan), usual))
      ups.push_back(ground->up);
  }
  for (const Eigen::Vector3d& one : ups) {
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    std::size_t agreeing = 0;
    for (const Eigen::Vector3d& other : ups) {
      if (!IsNearly(one, other)) continue;
      sum += other;
      ++agreeing;
    }
    if (2 * agreeing <= scans.size()) continue;
    Eigen::Vector3d up = sum.normalized();
    if (IsNearly(up, usual)) break;
    const Eigen::Vector3d axis = up.array().round() + 0.0;
    return IsNearly(up, axis) && axis.norm() == 1 ? axis : up;
  }
  return usual;
}

Eigen::Vector3d SettledUp(const Frame& frame) {
  if (frame.up) return *frame.up;
  if (frame.views.empty()) return MeasureUp({&frame.cloud, 1}, Eigen::Vector3d::UnitZ());
  return ChooseUp(frame.cloud, frame.views);
}

std::vector<Eigen::Vector3f> UprightPoints(const Frame& frame) {
  const Eigen::Matrix3f turn = Upright(frame).Axes(0).transpose().cast<float>();
  std::vector<Eigen::Vector3f> points(frame.cloud.points.size());
  std::ranges::transform(frame.cloud.points, points.begin(), [&](const Eigen::Vector3f& point) {
    return point.isZero(0) ? Eigen::Vector3f::Constant(NAN) : Eigen::Vector3f(turn * point);
  });
  return points;
}

void SettleUp(Frame& frame) {
  const Eigen::Vector3d up = SettledUp(frame);
  frame.up = up;
  for (View& view : frame.views) {
    Calibration& camera = view.calibration;
    if (std::exchange(camera.guesses_up, false))
      Relevel(GuessUp(camera.camera_from_lidar), up, camera);
  }
}

void SettleUp(Rig& rig, std::span<const Scan> scans) {
  if (!rig.cameras.empty() && rig.cameras[0].calibration.guesses_up) {
    Frame frame{.cloud = scans[0], .views = rig.cameras};
    SettleUp(frame);
    rig = {std::move(frame.views), frame.up.value_or(rig.up)};
  }
  const Eigen::Vector3d up = MeasureUp(scans, rig.up);
  // Where the images and the ground differ by more, the calibration is wrong.
  if (up == rig.up || (!rig.cameras.empty() && up.dot(rig.up) < std::cos(Radians(30)))) return;
  for (View& view : rig.cameras) Relevel(rig.up, up, view.calibration);
  rig.up = up;
}

Calibration MainCamera(const Frame& frame) {
  if (!frame.views.empty()) return frame.views[MainView(frame.views)].calibration;
  constexpr double kNearGround = 30;
  Calibration camera;
  camera.camera_from_lidar.linear() = Upright(frame).CameraFromLidar(0);
  camera.level_from_camera.translation().y() =
      kKittiCameraHeight + GroundMap(UprightPoints(frame), kNearGround).HeightAt(0, 0);
  return camera;
}

}  // namespace frustum
