#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/frames.hpp"
#include "core/kitti_label.hpp"

namespace frustum {

/// How much of each line is read, and so checked.
enum class LabelFields : std::uint8_t {
  kAll,
  kDetection,  ///< Class, 2D box and score.
  kClassAndBox2d,
};

/// Reads a KITTI object label or result file.
std::vector<KittiLabel> ReadKittiLabels(const std::filesystem::path& path,
                                        LabelFields fields = LabelFields::kAll);

/// Reads a KITTI tracking label or result file, by frame number.
std::map<int, std::vector<KittiLabel>> ReadTrackingLabels(const std::filesystem::path& path,
                                                          LabelFields fields = LabelFields::kAll);

/// Reads Frustum-PointNet's `rgb_detection_*.txt`, by scene id. An image in a folder named with
/// digits alone belongs to that sequence.
std::map<std::string, std::vector<KittiLabel>> ReadRgbDetections(const std::filesystem::path& path);

enum class WithScores : bool { kNo, kYes };

/// Writes labels, or with scores results. The 2D boxes and scores read back exactly.
std::string FormatKittiLabels(std::span<const KittiLabel> labels, WithScores with_scores);

/// A line of a KITTI tracking result, with its newline.
std::string FormatTrackingLine(int frame, const KittiLabel& label);

}  // namespace frustum
