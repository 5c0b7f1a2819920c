#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/kitti_label.hpp"
#include "formats/yolo/box_classes.hpp"

namespace frustum {

/// Where a line of six numbers has its score. With none, the last is a track.
enum class YoloScore : std::uint8_t { kLast, kSecond, kNone };

/// What the lines hold that have more numbers than a box, a score and a track.
enum class YoloShape : bool { kPolygon, kPose };

/// How the lines of one detector's files are to be read.
struct YoloLayout {
  std::optional<YoloScore> score;  ///< If it is unset, it is last unless that plainly fails.
  int keypoint_width = 0;          ///< 2 or 3 for a box with keypoints; 0 for a polygon.
  bool has_tracks = false;
};

/// Tells from the first lines of `files` what is not given.
YoloLayout FindYoloLayout(std::span<const std::filesystem::path> files,
                          std::optional<YoloScore> score, std::optional<YoloShape> shape);

/// Reads one image's YOLO boxes, polygons or poses as boxes, in shares of the image's width and
/// height. A line that repeats an earlier one, as a second run of the detector appends it, is left
/// out.
std::vector<KittiLabel> ReadYoloBoxes(const std::filesystem::path& path, const BoxClasses& classes,
                                      const YoloLayout& layout);

}  // namespace frustum
