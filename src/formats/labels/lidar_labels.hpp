#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/upright.hpp"
#include "frustum/object.hpp"

// 3D boxes in the LiDAR frame: a frame's labels, and the files of `lidar_boxes`.

namespace frustum {

inline constexpr std::size_t kMaxLabelBytes = std::size_t{16} << 20;

enum class AngleUnit : bool { kRadians, kDegrees };

/// A labelled or a found object, as its file has it.
struct LidarLabel {
  std::string class_name;
  LidarBox box;
  /// Its 2D boxes by camera. The file's `box2d` is under the empty name.
  std::map<std::string, Box2d> boxes_2d;
  // A result has these too.
  double score = 1;
  ObjectStatus status = ObjectStatus::kKept;
  std::optional<int> instance;
  std::optional<double> points;
  // As in FrameObject.
  std::optional<int> track;
  std::optional<Eigen::Vector3d> velocity;
  bool is_filled = false;
  std::map<std::string, int> input_tracks;  ///< The ids of its 2D boxes, by camera.
};

/// Reads what WriteLidarBoxes() writes, of which each object needs `class`, `center`, `size`, and
/// `rotation` or `yaw`; or lines of x, y, z, length, width, height, yaw and class, as OpenPCDet has
/// them; or one of the forms of label_forms.hpp, for which `unit` is that of the file's folder.
std::vector<LidarLabel> ReadLidarBoxes(const std::filesystem::path& path, const Upright& upright,
                                       AngleUnit unit = AngleUnit::kRadians);

/// The same without the results that are not kept or have 0 `points`, so that results serve as
/// labels.
std::vector<LidarLabel> ReadLidarLabels(const std::filesystem::path& path, const Upright& upright,
                                        AngleUnit unit = AngleUnit::kRadians);

/// The frame needs neither points nor images.
void WriteLidarBoxes(const std::filesystem::path& path, const Frame& frame,
                     const std::optional<Moment>& moment, const FrameObjects& found);

/// Writes each label's class and box, and its track and velocity if it has them.
void WriteLidarLabels(const std::filesystem::path& path, const std::string& id,
                      std::span<const LidarLabel> labels, const Upright& upright);

}  // namespace frustum
