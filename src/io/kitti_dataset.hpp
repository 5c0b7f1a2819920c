#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "io/label_source.hpp"
#include "io/scan_file.hpp"
#include "io/scene_files.hpp"

namespace frustum {

struct DatasetOptions {
  /// Folder names, within the data set or absolute. Empty stands for KITTI's usual names.
  std::string scan_dir;
  std::string image_dir;
  std::string calib_dir;
  std::string label_dir;

  ScanFormat scan_format;
  bool level = true;  ///< Whether to level a tilted camera: see LevelFromCamera().
  double camera_height = kKittiCameraHeight;

  void Check() const;
};

/// What a job cannot do without.
enum class Needs : std::uint8_t { kScans, kLabels, kScansAndLabels };

/// A folder of scenes in KITTI's object or tracking layout.
class KittiDataset : public SceneSource {
 public:
  /// Opens `folder`, or its only subfolder that has what is needed. Where only labels are needed,
  /// it may be a folder of label files.
  KittiDataset(const std::filesystem::path& folder, const DatasetOptions& options, Needs needs);

  const std::filesystem::path& Root() const { return root_; }
  const std::filesystem::path& LabelFolder() const { return label_folder_; }
  /// The scenes that have a scan, sorted.
  std::vector<std::string> ScanIds() const { return scans_.Ids(); }
  bool HasScan(const std::string& id) const { return scans_.Has(id); }
  const LabelSource& Labels() const { return *labels_; }
  /// The data set's own `ImageSets/NAME.txt`, if it has one.
  std::optional<std::filesystem::path> ImageSet(const std::string& name) const;

  Scene ReadScene(const std::string& id) const override;
  std::vector<ObjectLabel> ReadLabels(const std::string& id) const override;
  std::optional<std::string> Stamp(const std::string& id) const override;

 private:
  std::filesystem::path CalibrationPath(const std::string& id) const;
  Calibration ReadCalibration(const std::string& id) const;

  DatasetOptions options_;
  std::filesystem::path root_;
  std::filesystem::path image_sets_;
  std::filesystem::path label_folder_;
  SceneFiles scans_;
  SceneFiles images_;
  SceneFiles calibrations_;
  std::unique_ptr<LabelSource> labels_;
};

/// Writes a labelled scene into `root` in the object layout.
void WriteKittiScene(const std::filesystem::path& root, const Scene& scene,
                     std::span<const ObjectLabel> labels);

}  // namespace frustum
