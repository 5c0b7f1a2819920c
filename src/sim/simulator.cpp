#include "sim/simulator.hpp"

#include <algorithm>
#include <cmath>

#include "core/classes.hpp"
#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "geometry/boxes.hpp"
#include "geometry/camera_view.hpp"
#include "io/files.hpp"
#include "sim/camera.hpp"
#include "sim/kitti_dataset.hpp"
#include "sim/labels.hpp"
#include "sim/lidar.hpp"
#include "sim/simulated_drive.hpp"
#include "sources/unfinished.hpp"

namespace frustum {
namespace {

// The stages of one scene.
class Simulation {
 public:
  Simulation(const SimulationOptions& options, std::size_t index)
      : options_(options), index_(index) {
    Random random = Stream(SimulationStage::kLayout);
    world_ = sim::MakeStreet(options.rig, random, options.world);
  }

  LabeledScene InFull(InstanceMask* mask) const {
    Random random = Stream(SimulationStage::kCamera);
    sim::Photo photo = sim::TakePhoto(world_, options_.rig, random);
    sim::Annotation annotation = Annotate(photo.appearances);
    if (mask != nullptr) *mask = sim::MakeInstanceMask(photo, annotation);
    return {Record(options_.camera_view_only, std::move(photo.image)),
            std::move(annotation.labels)};
  }

  // With colour only under the points within `margin` of a 2D box.
  LabeledScene ForFrustums(double margin) const {
    Random random = Stream(SimulationStage::kCamera);
    sim::Camera camera(world_, options_.rig, random);
    LabeledScene made{Record(true, camera.BlankImage()), Annotate(camera.Survey()).labels};
    std::vector<Box2d> regions;
    for (const KittiLabel& label : made.labels) {
      if (label.box) regions.push_back(Grown(label.detection.box, margin));
    }
    const CameraView view(made.scene.cloud, made.scene.views[0], 0);
    for (const ViewPoint& point : view.Points()) {
      const auto holds = [&](const Box2d& region) { return region.Contains(point.u, point.v); };
      if (std::ranges::any_of(regions, holds)) {
        camera.Paint(static_cast<int>(point.u), static_cast<int>(point.v),
                     made.scene.views[0].image);
      }
    }
    return made;
  }

 private:
  Random Stream(SimulationStage stage) const { return options_.Stream(index_, stage); }

  sim::Annotation Annotate(std::span<const sim::Appearance> appearances) const {
    Random random = Stream(SimulationStage::kLabels);
    return sim::Annotate(world_, options_.rig, appearances, random);
  }

  Frame Record(bool camera_view_only, Image image) const {
    Random random = Stream(SimulationStage::kLidar);
    const auto coverage = camera_view_only ? sim::Coverage::kCameraView : sim::Coverage::kFullTurn;
    return {
        .id = SimulatedSceneId(index_),
        .cloud = sim::CastBeams(world_, options_.rig, coverage, random),
        .views = {{std::string(kUnnamedCamera), std::move(image), options_.rig.GetCalibration()}},
        .protocol = Protocol::kKitti};
  }

  const SimulationOptions& options_;
  std::size_t index_;
  sim::World world_;
};

void WriteImageSets(const std::filesystem::path& folder, const SimulatedDatasetOptions& options) {
  std::string train;
  std::string val;
  for (std::size_t i = 0; i < options.scenes; ++i) {
    (options.IsForValidation(i) ? val : train) += SimulatedSceneId(i) + '\n';
  }
  WriteFile(folder / "ImageSets" / "train.txt", train);
  WriteFile(folder / "ImageSets" / "val.txt", val);
}

// Returns the class of each labelled object.
std::vector<std::string> WriteOne(const std::filesystem::path& folder,
                                  const SimulationOptions& options, std::size_t index) {
  std::vector<std::string> classes;
  if (options.rig.IsDrive()) {
    const SimulatedFrame made = SimulateFrame(options, index);
    WriteDriveFrame(folder, made);
    for (const FrameObject& label : made.labels) classes.push_back(label.class_name);
    return classes;
  }
  InstanceMask mask;
  const LabeledScene made = SimulateScene(options, index, &mask);
  WriteInstanceMask(folder / "training" / "instance_2" / (made.scene.id + ".png"), mask);
  WriteKittiScene(folder / "training", made.scene, made.labels);
  for (const KittiLabel& label : made.labels) {
    if (label.box) classes.push_back(label.detection.class_name);
  }
  return classes;
}

// A minute apart, since no frame follows on from the one before.
void WriteSimulatedTimes(const std::filesystem::path& path, std::size_t count) {
  std::string lines;
  for (std::size_t i = 0; i < count; ++i) lines += fmt::format("{}\n", 60 * i);
  WriteFile(path, lines);
}

}  // namespace

std::string SimulatedSceneId(std::size_t index) { return fmt::format("{:06}", index); }

LabeledScene SimulateScene(const SimulationOptions& options, std::size_t index,
                           InstanceMask* mask) {
  return Simulation(options, index).InFull(mask);
}

LabeledScene SimulateForFrustums(const SimulationOptions& options, std::size_t index,
                                 double margin) {
  return Simulation(options, index).ForFrustums(margin);
}

bool SimulatedDatasetOptions::IsForValidation(std::size_t index) const {
  return index + std::lround(val_share * static_cast<double>(scenes)) >= scenes;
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
  WriteFile(folder / kUnfinishedMark, "frustum simulate removes this file when it has finished.\n");
  WriteRig(folder / "rig.toml", options.simulation.rig);
  WriteImageSets(folder, options);

  constexpr std::string_view kTask = "Simulating scenes";
  std::map<std::string, std::size_t> counts;
  std::size_t done = 0;
  reporter.Progress(kTask, done, options.scenes, "");
  OrderedMap(
      options.scenes,
      [&](std::size_t index) { return WriteOne(folder, options.simulation, index); },
      [&](const std::vector<std::string>& classes) {
        for (const std::string& name : classes) ++counts[name];
        reporter.Progress(kTask, ++done, options.scenes, "");
      });

  if (options.simulation.rig.IsDrive()) WriteSimulatedTimes(folder / "times.txt", options.scenes);
  RemoveFile(folder / kUnfinishedMark);
  return counts;
}

}  // namespace frustum
