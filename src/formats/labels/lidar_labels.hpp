#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "core/frames.hpp"
#include "core/upright.hpp"
#include "frustum/object.hpp"

// 3D boxes in the LiDAR frame: a frame's labels, and the files of `lidar_boxes`.

namespace frustum {

inline constexpr std::size_t kMaxLabelBytes = std::size_t{16} << 20;

enum class AngleUnit : bool { kRadians, kDegrees };

/// The labels of each frame, by the stem of its scan.
using LabelsByFrame = std::map<std::string, std::vector<FrameObject>>;

/// An entry of a file of boxes.
struct StoredObject {
  FrameObject object;
  std::optional<int> instance{};   ///< Its number in the points' labels.
  std::optional<double> points{};  ///< How many points have that number.
};

struct StoredBoxes {
  std::vector<StoredObject> entries;
  std::optional<std::string> scan_checksum;  ///< Of the scan that a result was made from.
};

/// Reads what FormatLidarBoxes() gives, of which each object needs `class`, `center`, `size`, and
/// `rotation` or `yaw`; or lines of x, y, z, length, width, height, yaw and class, as OpenPCDet has
/// them; or one of the forms of label_forms.hpp, for which `unit` is that of the file's folder.
/// The frame gives the cameras' names and the way up.
StoredBoxes ReadLidarBoxes(const std::filesystem::path& path, const Frame& frame,
                           AngleUnit unit = AngleUnit::kRadians);

/// The objects of ReadLidarBoxes() without the results that are not kept, so that results serve as
/// labels.
std::vector<FrameObject> ReadLidarLabels(const std::filesystem::path& path, const Frame& frame,
                                         AngleUnit unit = AngleUnit::kRadians);

/// The frame needs no images.
std::string FormatLidarBoxes(const Frame& frame, const FrameObjects& found);

/// Writes each label's class and box, and its track and velocity if it has them.
void WriteLidarLabels(const std::filesystem::path& path, const Frame& frame,
                      std::span<const FrameObject> labels);

}  // namespace frustum
