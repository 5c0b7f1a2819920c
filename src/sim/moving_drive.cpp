#include "sim/moving_drive.hpp"

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "geometry/boxes.hpp"
#include "io/files.hpp"
#include "sim/moving_street.hpp"
#include "sim/simulated_drive.hpp"
#include "sources/unfinished.hpp"

namespace frustum {
namespace {

double SecondsOfFrame(std::size_t index) { return static_cast<double>(index) / 10; }

Transform StreetFromLidar(const Eigen::Isometry3d& street_from_camera, const SimulatedRig& rig) {
  return Transform(street_from_camera.affine()) * rig.GetCalibration().camera_from_lidar *
         Transform(rig.lidar_from_vehicle.transpose());
}

// The labels are exact, so that a parked car's stand still.
SimulatedFrame SimulateMovingFrame(const sim::MovingStreet& street,
                                   const SimulationOptions& options, std::size_t index) {
  const sim::StreetMoment moment = street.At(SecondsOfFrame(index));
  SimulatedFrame made{SenseFrame(moment.world, options, index, /*light_index=*/0)};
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
  return made;
}

// The world of the poses has x along the street, and z up.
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

}  // namespace

std::map<std::string, std::size_t> WriteMovingDrive(const std::filesystem::path& folder,
                                                    const SimulatedDatasetOptions& options,
                                                    Reporter& reporter) {
  options.Check();
  RequireInRange("--scenes", options.scenes, 1, kMaxMovingFrames);
  if (!options.simulation.rig.IsDrive()) {
    throw OptionError("--moving needs a rig that names its cameras, such as --rig surround6");
  }
  if (std::filesystem::exists(folder) && !ListFolder(folder).empty()) {
    throw Error(folder.string() + " is not empty: a simulated drive needs a folder of its own");
  }
  WriteFile(folder / kUnfinishedMark, "frustum simulate removes this file when it has finished.\n");
  WriteRig(folder / "rig.toml", options.simulation.rig);
  const sim::MovingStreet street(options.simulation);
  WriteTrajectory(folder, street, options);

  constexpr std::string_view kTask = "Simulating a drive";
  std::map<std::string, std::size_t> counts;
  std::size_t frames = 0;
  reporter.Progress(kTask, 0, options.scenes, "");
  const auto write = [&](std::size_t index) {
    SimulatedFrame made = SimulateMovingFrame(street, options.simulation, index);
    WriteDriveFrame(folder, made);
    return std::move(made.labels);
  };
  OrderedMap(options.scenes, write, [&](const std::vector<FrameObject>& labels) {
    for (const FrameObject& label : labels) ++counts[label.class_name];
    reporter.Progress(kTask, ++frames, options.scenes, "");
  });
  RemoveFile(folder / kUnfinishedMark);
  return counts;
}

}  // namespace frustum
