#include "sim/simulator.hpp"

#include <cmath>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "io/files.hpp"
#include "io/kitti_dataset.hpp"
#include "sim/camera.hpp"
#include "sim/lidar.hpp"

namespace frustum {
namespace {

// Lets a box keep the returns that range noise moves off its faces.
constexpr double kLabelPadding = 0.03;

std::string SceneId(std::size_t index) { return fmt::format("{:06}", index); }

Box3d LabelBox(const sim::Body& body, const Eigen::Isometry3d& camera_from_world) {
  Box3d box = body.Box();
  const Eigen::Vector3d forward = camera_from_world.linear() *
                                  Eigen::Vector3d(std::cos(box.heading), 0, -std::sin(box.heading));
  const Eigen::Vector3d center = camera_from_world * box.Center();
  box.length += 2 * kLabelPadding;
  box.width += 2 * kLabelPadding;
  box.bottom_center = center + Eigen::Vector3d(0, box.height / 2 - kLabelPadding, 0);
  box.heading = std::atan2(-forward.z(), forward.x());
  return box;
}

std::vector<ObjectLabel> MakeLabels(const sim::World& world, const sim::Photo& photo) {
  std::vector<ObjectLabel> labels;
  for (std::size_t i = 0; i < world.bodies.size(); ++i) {
    const sim::Body& body = world.bodies[i];
    const sim::Appearance& seen = photo.appearances[i];
    if (body.ClassName().empty() || seen.visible_pixels == 0) continue;

    const double visible =
        static_cast<double>(seen.visible_pixels) / static_cast<double>(seen.pixels);
    if (visible < 0.15 || seen.outline.Height() < 15) {
      labels.push_back({.detection = {std::string(kDontCare), seen.outline}});
      continue;
    }
    const Box3d box = LabelBox(body, world.world_from_camera.inverse());
    labels.push_back({.detection = {body.ClassName(), seen.outline},
                      .truncation = seen.truncation,
                      .occlusion = visible > 0.9   ? 0
                                   : visible > 0.5 ? 1
                                                   : 2,
                      .alpha = ObservationAngle(box),
                      .box = box});
  }
  return labels;
}

void WriteImageSets(const std::filesystem::path& folder, const SimulatedDatasetOptions& options) {
  const auto val_count = static_cast<std::size_t>(
      std::lround(options.val_share * static_cast<double>(options.scenes)));
  std::string train;
  std::string val;
  for (std::size_t i = 0; i < options.scenes; ++i) {
    (i + val_count < options.scenes ? train : val) += SceneId(i) + '\n';
  }
  WriteFile(folder / "ImageSets" / "train.txt", train);
  WriteFile(folder / "ImageSets" / "val.txt", val);
}

}  // namespace

LabeledScene SimulateScene(const SimulationOptions& options, std::size_t index) {
  // A stream for each stage, so that another sensor sees the same street.
  Random layout({options.seed, index, 0});
  Random lidar({options.seed, index, 1});
  Random camera({options.seed, index, 2});
  const sim::World world = sim::MakeStreet(options.rig, layout);
  sim::Photo photo = sim::TakePhoto(world, options.rig, camera);
  const auto coverage =
      options.camera_view_only ? sim::Coverage::kCameraView : sim::Coverage::kFullTurn;
  return {.scene = {.id = SceneId(index),
                    .cloud = sim::Scan(world, options.rig, coverage, lidar),
                    .image = std::move(photo.image),
                    .calibration = options.rig.GetCalibration()},
          .labels = MakeLabels(world, photo)};
}

void SimulatedDatasetOptions::Check() const {
  simulation.rig.Check();
  RequireInRange("--scenes", scenes, 1, 1'000'000);
  RequireInRange("--val-share", val_share, 0, 1);
}

std::map<std::string, std::size_t> WriteSimulatedDataset(const std::filesystem::path& folder,
                                                         const SimulatedDatasetOptions& options,
                                                         Reporter& reporter) {
  options.Check();
  if (std::filesystem::exists(folder) && !ListFolder(folder).empty()) {
    throw Error(folder.string() +
                " is not empty: simulated scenes would replace or mix with what is there");
  }
  // First, so that an interrupted run leaves a smaller data set that is still split.
  WriteRig(folder / "rig.toml", options.simulation.rig);
  WriteImageSets(folder, options);

  constexpr std::string_view kTask = "Simulating scenes";
  std::map<std::string, std::size_t> counts;
  std::size_t done = 0;
  reporter.Progress(kTask, done, options.scenes, "");
  OrderedMap(
      options.scenes,
      [&](std::size_t index) {
        LabeledScene made = SimulateScene(options.simulation, index);
        WriteKittiScene(folder / "training", made.scene, made.labels);
        return std::move(made.labels);
      },
      [&](const std::vector<ObjectLabel>& labels) {
        for (const ObjectLabel& label : labels) {
          if (label.box) ++counts[label.detection.class_name];
        }
        reporter.Progress(kTask, ++done, options.scenes, "");
      });
  return counts;
}

}  // namespace frustum
