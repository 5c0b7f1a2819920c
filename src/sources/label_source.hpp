#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/kitti/kitti_labels.hpp"

namespace frustum {

/// Labels, results or 2D boxes by scene id. Safe to use from several threads.
class LabelSource {
 public:
  virtual ~LabelSource() = default;
  virtual bool Has(const std::string& id) const = 0;
  /// Throws an InputError for a scene whose file is bad or missing.
  virtual std::vector<KittiLabel> Read(const std::string& id) const = 0;
  /// The scenes that it speaks of, sorted.
  virtual std::vector<std::string> Ids() const = 0;
};

/// Whether the file's first line starts with a frame and a track number, and then has the class.
bool IsTrackingFile(const std::filesystem::path& path);

/// A folder with `ID.txt` for each scene, or with `SEQUENCE.txt` in the tracking format.
std::unique_ptr<LabelSource> OpenLabelFolder(const std::filesystem::path& folder,
                                             LabelFields fields);

/// Such a folder, or an `rgb_detection` file.
std::unique_ptr<LabelSource> OpenResults(const std::filesystem::path& path, LabelFields fields);

/// The 2D boxes of labels, without the DontCare regions.
std::vector<Detection> DetectionsOf(std::vector<KittiLabel> labels);

/// A text that changes whenever the boxes do.
std::string StampOf(std::span<const Detection> detections);

}  // namespace frustum
