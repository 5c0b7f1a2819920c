#include "sim/simulated_drive.hpp"

#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "sim/camera.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"

namespace frustum {
namespace {

void KeepPointsInView(Frame& frame) {
  std::vector<bool> is_seen(frame.cloud.points.size());
  for (const View& view : frame.views) {
    const CameraView seen(frame.cloud, view, 0);
    for (const ViewPoint& point : seen.Points()) is_seen[point.scan_index] = true;
  }
  Scan kept;
  for (std::size_t i = 0; i < is_seen.size(); ++i) {
    if (!is_seen[i]) continue;
    kept.points.push_back(frame.cloud.points[i]);
    kept.intensities.push_back(frame.cloud.intensities[i]);
  }
  frame.cloud = std::move(kept);
}

std::vector<FrameObject> LabelFrame(const sim::World& world, const SimulatedRig& rig,
                                    const Frame& frame, Random random) {
  const Upright upright(frame);
  std::vector<FrameObject> labels;
  for (const sim::Body& body : world.bodies) {
    if (body.ClassName().empty()) continue;
    LidarBox box = ToLidarFrame(sim::DrawBox3d(body, world, random), rig.GetCalibration());
    box.center = rig.lidar_from_vehicle * box.center;
    box.axes = upright.Axes(upright.YawOf({.axes = rig.lidar_from_vehicle * box.axes}));
    if (!BoxInterior(box).Select(frame.cloud.points).empty())
      labels.push_back({.class_name = body.ClassName(), .box = box});
  }
  return labels;
}

Scan CastInLidarFrame(const sim::World& world, const SimulatedRig& rig, Random& beams) {
  Scan scan = sim::CastBeams(world, rig, sim::Coverage::kFullTurn, beams);
  for (Eigen::Vector3f& point : scan.points) point = rig.lidar_from_vehicle.cast<float>() * point;
  return scan;
}

// The world is moved, so that the main LiDAR stands where this one does.
Scan CastFrom(const LidarMount& mount, sim::World world, const SimulatedRig& rig, Random& beams) {
  const Transform camera_from_vehicle = rig.GetCalibration().camera_from_lidar;
  const Transform lidar_from_vehicle(rig.lidar_from_vehicle);
  const Transform moved = camera_from_vehicle * lidar_from_vehicle.inverse() *
                          mount.main_from_lidar * lidar_from_vehicle *
                          camera_from_vehicle.inverse();
  world.world_from_camera.affine() = (Transform(world.world_from_camera.affine()) * moved).matrix();
  return CastInLidarFrame(world, rig, beams);
}

}  // namespace

SimulatedFrame SenseFrame(const sim::World& world, const SimulationOptions& options,
                          std::size_t index, std::size_t light_index) {
  const SimulatedRig& rig = options.rig;
  Random beams = options.Stream(index, SimulationStage::kLidar);
  Frame frame{SimulatedSceneId(index), CastInLidarFrame(world, rig, beams)};
  for (const MountedCamera& mounted : rig.cameras) {
    // The same stream for each camera, so that all have the same sun.
    Random light = options.Stream(light_index, SimulationStage::kCamera);
    sim::Camera camera(world, rig, mounted, light);
    frame.views.push_back({mounted.name, camera.PaintAll(), mounted.calibration});
  }
  if (options.camera_view_only) KeepPointsInView(frame);
  SimulatedFrame made{std::move(frame)};
  for (const LidarMount& mount : rig.lidars)
    made.further.push_back({mount, {CastFrom(mount, world, rig, beams)}});
  return made;
}

SimulatedFrame SimulateFrame(const SimulationOptions& options, std::size_t index) {
  const SimulatedRig& rig = options.rig;
  Random layout = options.Stream(index, SimulationStage::kLayout);
  const sim::World world = sim::MakeStreet(rig, layout, options.world);
  SimulatedFrame made = SenseFrame(world, options, index, index);
  made.labels = LabelFrame(world, rig, made.frame, options.Stream(index, SimulationStage::kLabels));
  return made;
}

void WriteDriveFrame(const std::filesystem::path& root, const SimulatedFrame& made) {
  const Frame& frame = made.frame;
  WriteLidarLabels(root / "labels" / (frame.id + ".json"), frame, made.labels);
  for (const View& view : frame.views) {
    WritePng(root / "images" / view.camera / (frame.id + ".png"), view.image);
  }
  for (const auto& [mount, sweep] : made.further)
    WriteScan(root / "lidars" / mount.name / (frame.id + ".pcd"), sweep.scan, sweep.times);
  // Last, because a frame exists once its scan does.
  WriteScan(root / "lidar" / (frame.id + ".pcd"), frame.cloud, made.times);
}

}  // namespace frustum
