#include "io/dataset.hpp"

#include <algorithm>

#include "core/options.hpp"
#include "io/files.hpp"
#include "io/image_file.hpp"
#include "io/kitti_calibration.hpp"
#include "io/kitti_layout.hpp"

namespace frustum {
namespace {

namespace fs = std::filesystem;

struct Folders {
  Folders(const fs::path& root, const DatasetOptions& options)
      : scans(Subfolder(root, options.scan_dir, {"velodyne", "velodyne_reduced"})),
        images(Subfolder(root, options.image_dir, {"image_2", "image_02"})),
        calibrations(Subfolder(root, options.calib_dir, {"calib"})),
        labels(Subfolder(root, options.label_dir, {"label_2", "label_02"})) {}

  // The needed folders that are not there, each with the flag that names another.
  std::vector<std::string> Missing(Needs needs) const {
    std::vector<std::string> missing;
    const auto require = [&](const fs::path& folder, std::string_view flag) {
      std::error_code ignored;
      if (fs::is_directory(folder, ignored)) return;
      missing.push_back(fmt::format("{} (or {})", folder.filename().string(), flag));
    };
    if (needs != Needs::kLabels) {
      require(scans, "--scan-dir");
      require(calibrations, "--calib-dir");
    }
    if (needs != Needs::kScans) require(labels, "--label-dir");
    return missing;
  }

  fs::path scans;
  fs::path images;
  fs::path calibrations;
  fs::path labels;
};

// Empty when `folder` is no data set but may be a folder of label files.
fs::path FindRoot(const fs::path& folder, const DatasetOptions& options, Needs needs) {
  fs::path nearest = folder;
  const auto missing = [&](const fs::path& root) { return Folders(root, options).Missing(needs); };
  if (missing(folder).empty()) return folder;

  std::vector<std::string> roots;
  bool has_text_files = false;
  for (const fs::directory_entry& entry : ListFolder(folder)) {
    has_text_files = has_text_files || LowerExtension(entry) == ".txt";
    if (std::error_code ignored; !entry.is_directory(ignored)) continue;
    if (missing(entry).empty()) roots.push_back(entry.path().string());
    if (missing(entry).size() < missing(nearest).size()) nearest = entry;
  }
  if (roots.size() == 1) return roots[0];
  if (roots.size() > 1) {
    throw InputError(folder, fmt::format("holds several sets of scenes, so name one: {}",
                                         fmt::join(roots, ", ")));
  }
  if (needs == Needs::kLabels && has_text_files) return {};

  std::vector<std::string> found;
  for (const fs::directory_entry& entry : ListFolder(nearest)) {
    found.push_back(entry.path().filename().string());
  }
  if (found.size() > 8) {
    found.resize(8);
    found.emplace_back("...");
  }
  throw InputError(
      nearest,
      fmt::format("needs the folder {}, but holds {}", fmt::join(missing(nearest), " and "),
                  found.empty() ? "nothing" : fmt::to_string(fmt::join(found, ", "))));
}

}  // namespace

void DatasetOptions::Check() const {
  scan_format.Check();
  RequireInRange("--camera-height", camera_height, 0, 100);
}

Dataset::Dataset(const fs::path& folder, const DatasetOptions& options, Needs needs)
    : options_(options) {
  options_.Check();
  root_ = FindRoot(folder, options, needs);
  if (root_.empty()) {
    root_ = label_folder_ = folder;
    labels_ = OpenLabelFolder(label_folder_, LabelFields::kAll);
    return;
  }

  const Folders folders(root_, options);
  if (!options.image_dir.empty() && !fs::is_directory(folders.images)) {
    throw InputError(folders.images, "--image-dir names no folder");
  }
  label_folder_ = folders.labels;
  scans_ = SceneFiles(folders.scans, {".bin"});
  images_ = SceneFiles(folders.images, {".png", ".jpg", ".jpeg"});
  calibrations_ = SceneFiles(folders.calibrations, {".txt"});
  labels_ = OpenLabelFolder(label_folder_, LabelFields::kAll);
  if (needs != Needs::kLabels && scans_.Ids().empty()) {
    throw InputError(folders.scans, "holds no .bin scans");
  }

  image_sets_ = FindImageSets(folder, root_);
}

std::optional<fs::path> Dataset::ImageSet(const std::string& name) const {
  fs::path path = image_sets_ / (name + ".txt");
  if (image_sets_.empty() || !fs::exists(path)) return std::nullopt;
  return path;
}

std::optional<std::string> Dataset::Stamp(const std::string& id) const {
  return fmt::format("{} {} {} {} {} {} {}", FileStamp(scans_.PathOf(id)),
                     images_.Has(id) ? FileStamp(images_.PathOf(id)) : "",
                     FileStamp(CalibrationPath(id)), options_.scan_format.point_width,
                     options_.scan_format.intensity_max, options_.level, options_.camera_height);
}

fs::path Dataset::CalibrationPath(const std::string& id) const {
  const std::string sequence(SequenceOf(id));
  return calibrations_.PathOf(sequence.empty() || calibrations_.Has(id) ? id : sequence);
}

Calibration Dataset::ReadCalibration(const std::string& id) const {
  Calibration calibration = ReadKittiCalibration(CalibrationPath(id));
  if (options_.level) {
    calibration.level_from_camera = LevelFromCamera(calibration.camera_from_lidar);
  }
  calibration.level_from_camera.translation().y() = kKittiCameraHeight - options_.camera_height;
  return calibration;
}

Scene Dataset::ReadScene(const std::string& id) const {
  return {.id = id,
          .cloud = ReadScan(scans_.PathOf(id), options_.scan_format),
          .image = images_.Has(id) ? ReadImage(images_.PathOf(id)) : Image(),
          .calibration = ReadCalibration(id)};
}

std::vector<ObjectLabel> Dataset::ReadLabels(const std::string& id) const {
  return labels_->Read(id);
}

}  // namespace frustum
