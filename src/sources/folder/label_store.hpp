#pragma once

#include <memory>
#include <optional>

#include "formats/labels/lidar_labels.hpp"
#include "sources/label_source.hpp"
#include "sources/source_options.hpp"
#include "sources/text_format.hpp"

namespace frustum {

/// One folder of labels, in whichever form: KITTI's lines, boxes in the LiDAR frame, or the
/// annotations of CVAT or Supervisely, which may be one file instead. A frame is known by its name
/// within the folder.
class LabelStore {
 public:
  /// Without `frame`, KITTI's lines that plainly are in the LiDAR frame are refused when read.
  LabelStore(const std::filesystem::path& folder, std::optional<LabelFrame> frame);

  /// Whether they are KITTI's lines, in a camera's frame.
  bool IsKitti() const { return format_ == TextFormat::kKitti && frame_ != LabelFrame::kLidar; }
  bool IsYolo() const { return format_ == TextFormat::kYolo; }
  /// Whether its labels are read all at once, as those of a zip file are.
  bool IsArchive() const { return all_frames_.has_value(); }
  bool Has(const std::string& name) const;
  const std::filesystem::path& Path() const { return files_.Folder(); }
  /// Where each frame has a file.
  std::filesystem::path FileOf(const std::string& name) const { return files_.PathOf(name); }

  // These two are only for KITTI's form.
  std::vector<std::string> KittiIds() const { return whole_->Ids(); }
  std::vector<KittiLabel> ReadKitti(const std::string& name, LabelFields fields) const;

  /// `views` are the frame's. KITTI's lines are in a camera's frame, so they need there to be one.
  std::vector<FrameObject> ReadInLidarFrame(const std::string& name, const Frame& frame) const;

 private:
  SceneFiles files_;
  TextFormat format_;
  std::optional<LabelFrame> frame_;
  bool seem_in_lidar_frame_ = false;
  AngleUnit unit_ = AngleUnit::kRadians;
  std::optional<LabelsByFrame> all_frames_;  // For a form that is read as a whole.
  std::unique_ptr<LabelSource> whole_;
  std::unique_ptr<LabelSource> boxes_2d_;
};

}  // namespace frustum
