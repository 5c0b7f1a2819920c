#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/interfaces.hpp"
#include "io/dataset_options.hpp"
#include "io/label_source.hpp"
#include "io/scene_files.hpp"

namespace frustum {

/// A folder of scenes in KITTI's object or tracking layout.
class Dataset : public SceneSource {
 public:
  /// Opens `folder`, or its only subfolder that has what is needed. Where only labels are needed,
  /// it may be a folder of label files.
  Dataset(const std::filesystem::path& folder, const DatasetOptions& options, Needs needs);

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

}  // namespace frustum
