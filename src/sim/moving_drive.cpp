#include "sim/moving_drive.hpp"

#include "geometry/boxes.hpp"
#include "io/files.hpp"

namespace frustum {
namespace {

double SecondsOfFrame(std::size_t index) { return static_cast<double>(index) / 10; }

Transform StreetFromLidar(const Eigen::Isometry3d& street_from_camera, const SimulatedRig& rig) {
  return Transform(street_from_camera.affine()) * rig.GetCalibration().camera_from_lidar *
         Transform(rig.lidar_from_vehicle.transpose());
}

// Each LiDAR turns once in a frame, clockwise from behind. Only the rig moves within that time.
std::vector<double> Skew(Scan& scan, const Transform& main_from_lidar, const SimulatedRig& rig,
                         const sim::MovingStreet& street, std::size_t index) {
  constexpr int kSteps = 1000;
  const auto pose_at = [&](double delay) {
    return StreetFromLidar(street.WorldFromCamera(SecondsOfFrame(index) + delay), rig) *
           main_from_lidar;
  };
  std::vector<Transform> later_from_now;
  for (int step = 0; step <= kSteps; ++step)
    later_from_now.push_back(pose_at(SecondsOfFrame(1) * step / kSteps).inverse() * pose_at(0));
  std::vector<double> times;
  for (Eigen::Vector3f& point : scan.points) {
    const Eigen::Vector3d seen = rig.lidar_from_vehicle.transpose() * point.cast<double>();
    const auto step = std::lround(kSteps * (kPi - std::atan2(seen.y(), seen.x())) / (2 * kPi));
    point = (later_from_now[step] * point.cast<double>()).cast<float>();
    times.push_back(SecondsOfFrame(1) * static_cast<double>(step) / kSteps);
  }
  return times;
}

}  // namespace

// The labels are exact, so that a parked car's stand still.
SimulatedFrame SimulateMovingFrame(const sim::MovingStreet& street,
                                   const SimulationOptions& options, std::size_t index) {
  const sim::StreetMoment moment = street.At(SecondsOfFrame(index));
  SimulatedFrame made = SenseFrame(moment.world, options, index, /*light_index=*/0);
  const Transform lidar_from_street =
      StreetFromLidar(moment.world.world_from_camera, options.rig).inverse();
  const Upright upright(made.frame);
  for (std::size_t k = 0; k < moment.tracks.size(); ++k) {
    const sim::Body& body = moment.world.bodies[k];
    if (body.ClassName().empty()) continue;
    const KittiBox drawn = body.LabelBox();
    const double yaw =
        upright.YawOf({.axes = lidar_from_street.linear() * TurnAboutY(drawn.heading)});
    const LidarBox box{lidar_from_street * drawn.Center(), drawn.Size(), upright.Axes(yaw)};
    if (BoxInterior(box).Select(made.frame.cloud.points).empty()) continue;
    made.labels.push_back({.class_name = body.ClassName(),
                           .box = box,
                           .track = moment.tracks[k],
                           .velocity = lidar_from_street.linear().col(2) * moment.speeds[k]});
  }
  if (!options.skews) return made;
  made.times = Skew(made.frame.cloud, Transform::Identity(), options.rig, street, index);
  for (auto& [mount, sweep] : made.further)
    sweep.times = Skew(sweep.scan, mount.main_from_lidar, options.rig, street, index);
  return made;
}

void WriteTrajectory(const std::filesystem::path& folder, const sim::MovingStreet& street,
                     const SimulatedDatasetOptions& options) {
  const Transform world_from_street(Eigen::Matrix3d{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}});
  std::string times;
  std::string poses;
  for (std::size_t index = 0; index < options.scenes; ++index) {
    const Transform pose =
        world_from_street *
        StreetFromLidar(street.WorldFromCamera(SecondsOfFrame(index)), options.simulation.rig);
    times += fmt::format("{}\n", SecondsOfFrame(index));
    poses += fmt::format("{:.8f}\n", fmt::join(pose.matrix().reshaped<Eigen::RowMajor>(), " "));
  }
  WriteFile(folder / "times.txt", times);
  WriteFile(folder / "poses.txt", poses);
}

}  // namespace frustum
