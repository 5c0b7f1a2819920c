#include "sim/dataset.hpp"

#include "core/options.hpp"
#include "core/ordered_map.hpp"
#include "formats/cloud/scan_file.hpp"
#include "formats/image/image_file.hpp"
#include "formats/kitti/kitti_calibration.hpp"
#include "formats/kitti/kitti_labels.hpp"
#include "io/files.hpp"
#include "sim/moving_drive.hpp"
#include "sim/simulated_drive.hpp"
#include "sources/unfinished.hpp"

namespace frustum {
namespace {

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
                                  const SimulationOptions& options,
                                  const std::optional<sim::MovingStreet>& street,
                                  std::size_t index) {
  std::vector<std::string> classes;
  if (options.rig.IsDrive()) {
    const SimulatedFrame made =
        street ? SimulateMovingFrame(*street, options, index) : SimulateFrame(options, index);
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

void WriteKittiScene(const std::filesystem::path& root, const Frame& scene,
                     std::span<const KittiLabel> labels) {
  WriteKittiCalibration(root / "calib" / (scene.id + ".txt"), scene.views[0].calibration);
  WriteFile(root / "label_2" / (scene.id + ".txt"), FormatKittiLabels(labels, WithScores::kNo));
  if (!scene.views[0].image.IsEmpty())
    WritePng(root / "image_2" / (scene.id + ".png"), scene.views[0].image);
  // Last, because a scene exists once its scan does.
  WriteScan(root / "velodyne" / (scene.id + ".bin"), scene.cloud);
}

bool SimulatedDatasetOptions::IsForValidation(std::size_t index) const {
  return index + std::lround(val_share * static_cast<double>(scenes)) >= scenes;
}

void SimulatedDatasetOptions::Check() const {
  simulation.rig.Check();
  RequireInRange("--scenes", scenes, 1, is_moving ? 100'000 : 1'000'000);
  if (is_moving && !simulation.rig.IsDrive())
    throw OptionError("--moving needs a rig that names its cameras, such as --rig surround6");
  RequireInRange("--speed", simulation.speed.value_or(1), 1, 50);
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
  std::optional<sim::MovingStreet> street;
  if (options.is_moving) {
    WriteTrajectory(folder, street.emplace(options.simulation), options);
  } else {
    WriteImageSets(folder, options);
    if (options.simulation.rig.IsDrive()) WriteSimulatedTimes(folder / "times.txt", options.scenes);
  }
  std::map<std::string, std::size_t> counts;
  OrderedMap(
      "Simulating scenes", reporter, options.scenes,
      [&](std::size_t index) { return WriteOne(folder, options.simulation, street, index); },
      [&](const std::vector<std::string>& classes) {
        for (const std::string& name : classes) ++counts[name];
      });
  RemoveFile(folder / kUnfinishedMark);
  return counts;
}

}  // namespace frustum
